package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/spf13/cobra"

	"kiln/internal/files"
	"kiln/runtime"
)

// stopGrace is how long a script gets to stop and say where it was, before the
// process exits from under it. A script that is waiting for a kernel never does.
const stopGrace = 150 * time.Millisecond

// stopped is the reason for ending a run from outside.
type stopped struct {
	reason string
	code   int
}

func (s *stopped) Error() string { return s.reason }
func (s *stopped) ExitCode() int { return s.code }

// supervisor ends a run on Ctrl-C or at its time limit.
type supervisor struct {
	vm       atomic.Pointer[runtime.VM] // the one running
	cause    atomic.Pointer[stopped]
	reported atomic.Bool
}

// timeLimit is a flag that takes seconds or a duration with its unit.
type timeLimit time.Duration

func (t *timeLimit) Type() string { return "duration" }

func (t *timeLimit) String() string {
	if *t == 0 {
		return ""
	}
	return time.Duration(*t).String()
}

func (t *timeLimit) Set(text string) error {
	if _, err := strconv.ParseFloat(text, 64); err == nil {
		text += "s"
	}
	limit, err := time.ParseDuration(text)
	if err != nil || limit < 0 {
		return errors.New("expected seconds, or a duration such as 500ms or 2m")
	}
	*t = timeLimit(limit)
	return nil
}

// supervised adds --timeout, --watch, --check and --trace to a command that runs scripts, and returns its RunE.
func (a *app) supervised(command *cobra.Command, run func(*cobra.Command, []string) error) func(*cobra.Command, []string) error {
	flags := command.Flags()
	flags.Var(&a.timeout, "timeout", "end with code 124 after this `TIME`: seconds, or such as 500ms or 2m")
	flags.BoolVar(&a.watch, "watch", false, "run again whenever a file that was read changes")
	flags.BoolVar(&a.check, "check", false, "run on Oclgrind, and report bad accesses and races")
	flags.StringVar(&a.trace, "trace", "", "write a timeline of device work to `FILE`, for Perfetto")
	return func(command *cobra.Command, args []string) error {
		if err := checkNotSource("--trace", a.trace); err != nil {
			return err
		}
		if os.Getenv(childVariable) != "" {
			a.becomeChild()
		} else if a.watch || a.check {
			return a.runChildren()
		}
		if a.timeout > 0 {
			limit := &stopped{"time limit of " + a.timeout.String() + " reached", runtime.ExitTimeLimit}
			defer time.AfterFunc(time.Duration(a.timeout), func() { a.stop(limit) }).Stop()
		}
		signal.Notify(a.interrupts, os.Interrupt)
		go func() {
			<-a.interrupts
			a.stop(&stopped{"interrupted", runtime.ExitInterrupt})
		}()
		err := run(command, args)
		if cause := a.cause.Load(); cause != nil && !errors.Is(err, cause) {
			return cause
		}
		return err
	}
}

func (a *app) stop(cause *stopped) {
	if !a.cause.CompareAndSwap(nil, cause) {
		return
	}
	time.AfterFunc(4*stopGrace, func() { os.Exit(cause.code) }) // even if standard error is a full pipe
	vm := a.vm.Load()
	if vm != nil {
		vm.Runtime().Interrupt(cause)
	}
	time.Sleep(stopGrace)
	if a.reported.CompareAndSwap(false, true) {
		report(os.Stderr, errors.Join(cause, a.writeTrace(vm)))
		os.Exit(cause.code)
	}
}

// withVM gives work a new VM whose scripts see args, then waits for the device
// work that is left. A built-in script's path is runtime.ScriptsDir + "/bench/NAME.js".
func (a *app) withVM(args []string, work func(context.Context, *runtime.VM) error) error {
	return a.useVM(args, true, work)
}

// useVM is withVM that may leave releasing the devices to the end of the process, which is quicker.
func (a *app) useVM(args []string, release bool, work func(context.Context, *runtime.VM) error) error {
	vm, err := runtime.New(a.options(args))
	if err != nil {
		return err
	}
	a.vm.Store(vm)
	if cause := a.cause.Load(); cause != nil {
		return cause
	}
	// A context that cannot end makes waits cheaper. stop ends the process instead.
	ctx := context.Background()
	err = vm.Finish(ctx, work(ctx, vm))
	if failure := a.writeTrace(vm); failure != nil {
		err = errors.Join(failure, err)
	}
	if release && a.cause.Load() == nil && runtime.ExitCode(err) != runtime.ExitFault {
		vm.Close()
	}
	return err
}

func (a *app) writeTrace(vm *runtime.VM) error {
	if a.trace == "" || vm == nil {
		return nil
	}
	if err := new(files.Access).WriteAtomic(a.trace, vm.WriteTrace); err != nil {
		return fmt.Errorf("cannot write the trace: %w", err)
	}
	return nil
}
