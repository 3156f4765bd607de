package runtime

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"kiln/internal/usage"

	"github.com/dop251/goja"
)

// The exit codes of the kiln command.
const (
	ExitFailure   = 1
	ExitUsage     = usage.ExitCode
	ExitNoDevice  = 3
	ExitFault     = 70
	ExitTimeLimit = 124
	ExitInterrupt = 130
)

const (
	shownFrames = 12
	shownCauses = 4
	// excerptRadius is how much of a long source line is shown on each side of the place.
	excerptRadius = 80
)

// ExitCode returns the code with which the kiln command would end after err.
func ExitCode(err error) int {
	var coded interface{ ExitCode() int }
	switch {
	case err == nil:
		return 0
	case errors.As(err, &coded):
		return coded.ExitCode()
	case errors.Is(err, context.DeadlineExceeded):
		return ExitTimeLimit
	case errors.Is(err, context.Canceled):
		return ExitInterrupt
	}
	return ExitFailure
}

// ExitError reports that a script called kiln.exit. The process goes on.
type ExitError struct{ Code int }

func (e *ExitError) Error() string { return fmt.Sprintf("the script exited with code %d", e.Code) }

// ExitCode returns the script's code.
func (e *ExitError) ExitCode() int { return e.Code }

// Error is a script's syntax error, uncaught exception or interruption.
type Error struct {
	Message string  // such as "TypeError: x is not a function"
	Stack   []Frame // the user's frames, innermost first
	Source  string  // the line of Stack[0]

	cause  error  // the Go error behind the exception
	reason *Error // the exception's own cause property
}

// Frame is a place in a script. Lines and columns count from 1.
type Frame struct {
	Function     string
	File         string
	Line, Column int
}

func (f Frame) String() string {
	place := fmt.Sprintf("%s:%d:%d", f.File, f.Line, f.Column)
	if f.Function == "" {
		return place
	}
	return f.Function + " (" + place + ")"
}

// Unwrap returns the Go error that the script met, if that is what it threw.
func (e *Error) Unwrap() error { return e.cause }

func (e *Error) Error() string { return e.render(true) }

func (e *Error) brief() string { return e.render(false) }

func (e *Error) render(withSource bool) string {
	var out strings.Builder
	out.WriteString(e.Message)
	frames := slices.Compact(slices.Clone(e.Stack))
	for i, frame := range frames {
		if i == shownFrames {
			fmt.Fprintf(&out, "\n    ... %d more", len(frames)-i)
			break
		}
		out.WriteString("\n    at " + frame.String())
		if i == 0 && withSource && strings.TrimSpace(e.Source) != "" {
			out.WriteString(excerpt(e.Source, frame))
		}
	}
	if e.reason != nil {
		out.WriteString("\nCaused by " + e.reason.render(withSource))
	}
	return out.String()
}

func excerpt(source string, at Frame) string {
	line := []rune(strings.ReplaceAll(source, "\t", " "))
	column := min(max(at.Column-1, 0), len(line))
	start := max(column-excerptRadius, 0)
	shown := string(line[start:min(column+excerptRadius, len(line))])
	return fmt.Sprintf("\n%7d | %s\n%7s | %*s", at.Line, shown, "", column-start+1, "^")
}

// explain turns the engine's errors into this package's.
func (vm *VM) explain(err error) error {
	if _, explained := errors.AsType[*Error](err); explained {
		return err
	}
	if stopped, ok := errors.AsType[*goja.InterruptedError](err); ok {
		if exit, ok := errors.AsType[*ExitError](stopped); ok {
			return exit
		}
		return vm.located(&Error{Message: fmt.Sprint(stopped.Value()), cause: stopped.Unwrap()}, stopped.Stack())
	}
	if overflow, ok := errors.AsType[*goja.StackOverflowError](err); ok {
		message := fmt.Sprintf("RangeError: calls are nested more than %d deep; is a recursion endless?", MaxCallDepth)
		return vm.located(&Error{Message: message}, overflow.Stack())
	}
	if thrown, ok := errors.AsType[*goja.Exception](err); ok {
		return vm.thrownError(thrown.Value(), thrown.Stack())
	}
	return err
}

// thrownError describes a thrown value without running script code. An Error
// object knows where it was made; for other values, stack says where they were thrown.
func (vm *VM) thrownError(value goja.Value, stack []goja.StackFrame) *Error {
	first := vm.oneError(value, stack)
	for last, shown := first, 0; shown < shownCauses && isError(value); shown++ {
		object := value.ToObject(vm.js)
		if value = vm.inspector.Data(object, "cause"); value == nil || goja.IsUndefined(value) {
			// A failed disposal hides the error that left the block.
			if value = vm.inspector.Data(object, "suppressed"); value == nil {
				break
			}
		}
		last.reason = vm.oneError(value, nil)
		last = last.reason
	}
	return first
}

func isError(value goja.Value) bool {
	object, ok := value.(*goja.Object)
	return ok && object.ClassName() == "Error"
}

func (vm *VM) oneError(value goja.Value, stack []goja.StackFrame) *Error {
	if !isError(value) {
		return vm.located(&Error{Message: "Uncaught " + vm.inspector.Inspect(value, false)}, stack)
	}
	object := value.ToObject(vm.js)
	failure := &Error{Message: vm.inspector.Headline(object), cause: vm.host.Cause(value)}
	if nested, ok := errors.AsType[*Error](failure.cause); ok {
		copied := *nested
		return &copied
	}
	// Throwing is the only way that goja offers to the frames of an Error object.
	return vm.located(failure, vm.js.Try(func() { panic(object) }).Stack())
}

// check throws err, if there is one, from a Go function that a script called.
func (vm *VM) check(err error) { vm.host.Throw(err) }
