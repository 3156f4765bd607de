package runtime

import "context"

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
	vm.host.SetContext(ctx)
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
