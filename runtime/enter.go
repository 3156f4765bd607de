package runtime

import (
	"context"
	"errors"
	"fmt"

	"github.com/dop251/goja"
)

// enter is the one way into the engine. A Go function that a script called may come
// in again, and then stays under the outer context.
func (vm *VM) enter(ctx context.Context, work func() error) (err error) {
	if vm.closed {
		return ErrClosed
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	outermost := vm.current == nil
	if outermost {
		vm.current = ctx
		vm.follow(ctx)
	}
	defer func() {
		if failure := recover(); failure != nil {
			err = recovered(failure)
		}
		if outermost {
			vm.current = nil
			err = vm.leave(ctx, err)
		} else if err != nil {
			err = vm.explain(err)
		}
	}()
	if thrown := vm.js.Try(func() { err = work() }); thrown != nil {
		return thrown
	}
	return err
}

func recovered(failure any) error {
	switch failure := failure.(type) {
	case *goja.InterruptedError:
		return failure
	case *goja.StackOverflowError:
		return failure
	}
	return fmt.Errorf("internal error: %v", failure)
}

// leave turns the outcome of the outermost call into what the caller sees.
func (vm *VM) leave(ctx context.Context, err error) error {
	if err == nil {
		err = vm.loop.failure(vm)
	}
	if err == nil {
		return nil
	}
	vm.js.ClearInterrupt()
	err = vm.explain(err)
	vm.loop.forgetFailures()
	// A script may have caught the error of a wait that the context cut short.
	if cause := context.Cause(ctx); cause != nil && !errors.Is(err, cause) {
		err = cause
	}
	_, exited := errors.AsType[*ExitError](err)
	vm.interrupted = !exited && (ctx.Err() != nil || ExitCode(err) == ExitTimeLimit || ExitCode(err) == ExitInterrupt)
	if exited {
		vm.clearLoop()
	}
	return err
}

// produce is enter for work that has a result.
func (vm *VM) produce(ctx context.Context, work func() (goja.Value, error)) (Value, error) {
	var result goja.Value
	err := vm.enter(ctx, func() (err error) {
		result, err = work()
		return err
	})
	if err != nil {
		return vm.undefined, err
	}
	return vm.value(result), nil
}

// contextWatch interrupts the engine when a context ends. It stays in place
// between calls, so that many calls under one context pay for it once.
type contextWatch struct {
	done  <-chan struct{}
	stop  func() bool
	fired chan struct{}
}

func (vm *VM) follow(ctx context.Context) {
	if ctx.Done() == vm.watch.done {
		return
	}
	vm.watch.end()
	vm.js.ClearInterrupt()
	vm.workspace.Session.Context = ctx
	if ctx.Done() == nil {
		return
	}
	fired := make(chan struct{})
	stop := context.AfterFunc(ctx, func() {
		vm.js.Interrupt(context.Cause(ctx))
		close(fired)
	})
	vm.watch = contextWatch{done: ctx.Done(), stop: stop, fired: fired}
}

// end returns once the watch can no longer interrupt anything.
func (w *contextWatch) end() {
	if w.stop != nil && !w.stop() {
		<-w.fired
	}
	*w = contextWatch{}
}
