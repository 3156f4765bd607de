package runtime

import (
	"container/heap"
	"context"
	"errors"
	"math"
	"slices"
	"time"

	"github.com/dop251/goja"
)

// maxDelay is the longest timer, in milliseconds, as in browsers.
const maxDelay = math.MaxInt32

var errNeverSettles = errors.New("a promise is awaited that nothing is left to settle")

// loop holds what a script has left to do once its current call returns.
type loop struct {
	queue     timerQueue
	timers    map[int64]*timer
	lastID    int64
	unhandled []*goja.Promise
	exit      *ExitError
}

type timer struct {
	id       int64
	due      time.Time
	period   time.Duration // zero unless it repeats
	callback goja.Callable
	args     []goja.Value
	index    int // in the queue
}

func (vm *VM) installLoop() {
	vm.loop.timers = map[int64]*timer{}
	vm.js.SetPromiseRejectionTracker(func(promise *goja.Promise, operation goja.PromiseRejectionOperation) {
		if operation == goja.PromiseRejectionReject {
			vm.loop.unhandled = append(vm.loop.unhandled, promise)
		} else {
			vm.loop.handled(promise)
		}
	})
	global := vm.js.GlobalObject()
	vm.method(global, "setTimeout", func(call goja.FunctionCall) goja.Value { return vm.addTimer("setTimeout", call, false) })
	vm.method(global, "setInterval", func(call goja.FunctionCall) goja.Value { return vm.addTimer("setInterval", call, true) })
	for _, name := range []string{"clearTimeout", "clearInterval"} {
		vm.method(global, name, func(call goja.FunctionCall) goja.Value {
			vm.loop.remove(call.Argument(0).ToInteger())
			return goja.Undefined()
		})
	}
	vm.method(global, "queueMicrotask", func(call goja.FunctionCall) goja.Value {
		vm.callback("queueMicrotask", call.Argument(0))
		promise, resolve, _ := vm.js.NewPromise()
		vm.check(resolve(goja.Undefined()))
		object := vm.js.ToValue(promise).ToObject(vm.js)
		_, err := vm.callback("queueMicrotask", object.Get("then"))(object, call.Argument(0))
		vm.check(err)
		return goja.Undefined()
	})
}

func (vm *VM) callback(function string, value goja.Value) goja.Callable {
	callback, ok := goja.AssertFunction(value)
	if !ok {
		panic(vm.js.NewTypeError("%s: expected a function, got %s", function, vm.inspector.Inspect(value, false)))
	}
	return callback
}

func (vm *VM) addTimer(function string, call goja.FunctionCall, repeats bool) goja.Value {
	added := &timer{callback: vm.callback(function, call.Argument(0))}
	var delay time.Duration
	if milliseconds := call.Argument(1).ToFloat(); milliseconds > 0 {
		delay = time.Duration(min(milliseconds, maxDelay) * float64(time.Millisecond))
	}
	if repeats {
		added.period = max(delay, time.Millisecond)
	}
	if len(call.Arguments) > 2 {
		added.args = slices.Clone(call.Arguments[2:])
	}
	vm.loop.lastID++
	added.id, added.due = vm.loop.lastID, time.Now().Add(delay)
	vm.loop.timers[added.id] = added
	heap.Push(&vm.loop.queue, added)
	return vm.js.ToValue(added.id)
}

func (l *loop) remove(id int64) {
	if removed := l.timers[id]; removed != nil {
		delete(l.timers, id)
		heap.Remove(&l.queue, removed.index)
	}
}

// clearLoop drops the timers and the reads that a script has left.
func (vm *VM) clearLoop() {
	clear(vm.loop.timers)
	vm.loop.queue = nil
	vm.host.ForgetReadings()
}

// handled looks from the end, since a handler is usually attached soon after the rejection.
func (l *loop) handled(promise *goja.Promise) {
	for i, candidate := range slices.Backward(l.unhandled) {
		if candidate == promise {
			l.unhandled = slices.Delete(l.unhandled, i, i+1)
			return
		}
	}
}

// failure returns what has ended the script between two turns of the loop.
func (l *loop) failure(vm *VM) error {
	if l.exit != nil {
		return l.exit
	}
	if len(l.unhandled) == 0 {
		return nil
	}
	failure := vm.thrownError(l.unhandled[0].Result(), nil)
	failure.Message = "Unhandled rejection: " + failure.Message
	return failure
}

func (l *loop) forgetFailures() { l.unhandled, l.exit = nil, nil }

// RunTimers runs timers as they come due, until none is left or stop is closed.
// Unlike the end of ctx, stop lets a running callback finish. It may be nil.
func (vm *VM) RunTimers(ctx context.Context, stop <-chan struct{}) error {
	return vm.enter(ctx, func() error { return vm.runTimers(ctx, stop, func() bool { return false }) })
}

func (vm *VM) runTimers(ctx context.Context, stop <-chan struct{}, done func() bool) error {
	for !done() {
		if err := vm.loop.failure(vm); err != nil {
			return err
		}
		if vm.host.Reading() {
			var due <-chan time.Time
			if len(vm.loop.queue) > 0 {
				due = time.After(time.Until(vm.loop.queue[0].due))
			}
			if err := vm.host.SettleReading(stop, due); err != nil || isClosed(stop) {
				return err
			}
			if done() || len(vm.loop.queue) == 0 || time.Now().Before(vm.loop.queue[0].due) {
				continue
			}
		}
		if len(vm.loop.queue) == 0 {
			callback := vm.host.TakeIdleCallback()
			if callback == nil {
				return nil
			}
			if _, err := callback(goja.Undefined()); err != nil {
				return err
			}
			continue
		}
		next := vm.loop.queue[0]
		if isClosed(stop) {
			return nil
		}
		if wait := time.Until(next.due); wait > 0 {
			select {
			case <-time.After(wait):
			case <-stop:
				return nil
			case <-ctx.Done():
				return context.Cause(ctx)
			}
		}
		if next.period > 0 {
			next.due = time.Now().Add(next.period)
			heap.Fix(&vm.loop.queue, next.index)
		} else {
			vm.loop.remove(next.id)
		}
		if _, err := next.callback(goja.Undefined(), next.args...); err != nil {
			vm.loop.remove(next.id) // or it would fail at the prompt for ever
			return err
		}
	}
	return nil
}

func isClosed(stop <-chan struct{}) bool {
	select {
	case <-stop:
		return true
	default:
		return false
	}
}

// await runs timers until value, if it is a promise, has settled.
func (vm *VM) await(ctx context.Context, value goja.Value) (goja.Value, error) {
	promise := asPromise(value)
	if promise == nil {
		return value, nil
	}
	if promise.State() == goja.PromiseStatePending && len(vm.js.CaptureCallStack(2, nil)) > 0 {
		return nil, errors.New("a Go function that a script has called cannot wait for a promise")
	}
	if err := vm.runTimers(ctx, nil, func() bool { return promise.State() != goja.PromiseStatePending }); err != nil {
		return nil, err
	}
	switch promise.State() {
	case goja.PromiseStateFulfilled:
		return promise.Result(), nil
	case goja.PromiseStateRejected:
		vm.loop.handled(promise)
		return nil, vm.thrownError(promise.Result(), nil)
	default:
		return nil, errNeverSettles
	}
}

// timerQueue is a heap of timers, earliest first and then in order of creation.
type timerQueue []*timer

func (q timerQueue) Len() int { return len(q) }

func (q timerQueue) Less(i, j int) bool {
	if q[i].due.Equal(q[j].due) {
		return q[i].id < q[j].id
	}
	return q[i].due.Before(q[j].due)
}

func (q timerQueue) Swap(i, j int) {
	q[i], q[j] = q[j], q[i]
	q[i].index, q[j].index = i, j
}

func (q *timerQueue) Push(item any) {
	added, _ := item.(*timer)
	added.index = len(*q)
	*q = append(*q, added)
}

func (q *timerQueue) Pop() any {
	last := len(*q) - 1
	removed := (*q)[last]
	*q = slices.Delete(*q, last, last+1)
	return removed
}
