// Package repl is Kiln's interactive prompt.
package repl

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/dop251/goja"

	"kiln/internal/reference"
	"kiln/runtime"
	"kiln/stdlib"
)

// drainTime is how long the device gets, after Ctrl-C, to end the work it already has.
const drainTime = 700 * time.Millisecond

// Config is what a session needs beside its VM.
type Config struct {
	HistoryPath string // empty keeps no history
	Color       bool
}

type session struct {
	Config
	vm        *runtime.VM
	terminal  *terminal
	reference *reference.Entry
	keys      interrupts
	// ended receives the session's outcome from whichever goroutine learns it first.
	ended chan error

	idle    idler
	pending []string        // the lines of an unfinished input
	inputs  []runtime.Input // those that ran, for .save
	saved   map[string]bool // the files that .save may replace
	last    goja.Value      // what _ was last set to
	promise *goja.Promise   // the result of the last of inputs, if it is one
	// borrowed holds the kiln/* exports that have been used without an import.
	borrowed []export
	// givenNames holds the globals that were there at the start, in order, and taken the exports that the user has replaced.
	givenNames []string
	taken      map[string]bool
	// stuck is set once a kernel has outlived Ctrl-C. Nothing then waits for the device unasked.
	stuck bool
}

// Run holds a session on the process's terminal. When it returns, the terminal is
// restored, but the VM may still be in use: the process should exit.
func Run(vm *runtime.VM, config Config) error {
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT, syscall.SIGPIPE)
	defer signal.Stop(signals)
	terminal, err := openTerminal()
	if err != nil {
		return err
	}
	defer terminal.close()
	s := &session{
		Config: config, vm: vm, terminal: terminal, reference: reference.Parse(stdlib.Declarations()),
		ended: make(chan error, 1), saved: map[string]bool{}, taken: map[string]bool{},
	}
	go func() { s.end(s.converse()) }()
	for {
		select {
		case err := <-s.ended:
			return err
		case received := <-signals:
			if number, _ := received.(syscall.Signal); received != os.Interrupt || s.keys.press() {
				return &runtime.ExitError{Code: 128 + int(number)}
			}
		}
	}
}

func (s *session) end(outcome error) {
	select {
	case s.ended <- outcome:
	default:
	}
}

func (s *session) converse() error {
	if err := s.lendExports(); err != nil {
		return err
	}
	s.givenNames = s.vm.Members(context.Background(), nil)
	for _, entry := range (history{s.HistoryPath}).load() {
		s.terminal.editor.AppendHistory(entry)
	}
	s.terminal.editor.SetWordCompleter(s.complete)
	s.greet()
	for {
		input, err := s.read()
		if errors.Is(err, io.EOF) {
			say(os.Stdout, "")
			return s.leave(nil)
		}
		if err != nil {
			return err
		}
		if err := s.handle(s.run(input)); err != nil {
			return s.leave(err)
		}
	}
}

// leave finishes pending device work, unless a kernel is known never to end.
func (s *session) leave(outcome error) error {
	if s.stuck {
		return outcome
	}
	return s.vm.Finish(s.keys.context(), outcome)
}

func (s *session) run(input string) error {
	if name, argument, ok := splitCommand(input); ok {
		return s.command(name, argument)
	}
	if isWord, err := s.runPlainWord(input); isWord {
		return err
	}
	ctx := s.keys.context()
	value, err := s.eval(ctx, input)
	if err != nil {
		return err
	}
	return s.show(ctx, value)
}

func (s *session) eval(ctx context.Context, code string) (runtime.Value, error) {
	return s.remembered(runtime.Input{Code: code}, func() (runtime.Value, error) { return s.vm.Eval(ctx, code) })
}

// show waits for the device, which brings out kernels' output and errors, and prints a result.
func (s *session) show(ctx context.Context, value runtime.Value) error {
	if err := s.sync(ctx); err != nil || value.IsUndefined() {
		return err
	}
	if err := s.setLast(value); err != nil {
		return err
	}
	text, err := s.vm.Inspect(ctx, value, s.Color)
	if err == nil {
		say(os.Stdout, text)
	}
	return err
}

// setLast keeps a result in _, unless the user has taken that name.
func (s *session) setLast(value runtime.Value) error {
	if current, err := s.vm.Get("_"); err == nil && !current.IsUndefined() && (s.last == nil || !current.Raw().SameAs(s.last)) {
		return nil
	}
	s.last, s.inputs[len(s.inputs)-1].Last = value.Raw(), true
	return s.vm.Set("_", value)
}

func (s *session) sync(ctx context.Context) error {
	if s.stuck {
		return nil
	}
	return s.vm.Sync(ctx)
}

// handle prints an error, or returns it if it ends the session. A fault does: the
// device is lost, and on a CPU the kernel may have written anywhere in this process.
func (s *session) handle(err error) error {
	_, exited := errors.AsType[*runtime.ExitError](err)
	switch {
	case err == nil || exited || runtime.ExitCode(err) == runtime.ExitFault:
		return err
	case errors.Is(err, context.Canceled):
		say(os.Stderr, "\nInterrupted")
		return s.drain()
	}
	say(os.Stderr, err.Error())
	return nil
}

// drain drops the replays that an interrupted input left waiting, and finds out
// whether it left a kernel running.
func (s *session) drain() error {
	for _, wait := range []time.Duration{10 * time.Millisecond, drainTime} {
		ctx, cancel := context.WithTimeout(context.Background(), wait)
		err := s.sync(ctx)
		cancel()
		if !errors.Is(err, context.DeadlineExceeded) {
			return s.handle(err)
		}
	}
	s.stuck = true
	say(os.Stderr, "The device is still running a kernel, which cannot be stopped. If it is endless, .save and start Kiln again.")
	return nil
}

// say prints a line. If that fails, the terminal has gone and a signal ends the session.
func say(to *os.File, text string) { _, _ = fmt.Fprintln(to, text) }
