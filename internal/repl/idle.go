package repl

import (
	"context"
	"os"
	"sync"
	"time"
)

// patience is how long a Ctrl-C may go unanswered before another ends the process.
const patience = time.Second

// interrupts hands out the context that Ctrl-C ends.
type interrupts struct {
	mutex   sync.Mutex
	ctx     context.Context //nolint:containedctx // it lasts from one Ctrl-C to the next
	stop    context.CancelFunc
	pressed time.Time
}

// context returns the same context until it is cancelled.
func (i *interrupts) context() context.Context {
	i.mutex.Lock()
	defer i.mutex.Unlock()
	if i.ctx == nil {
		i.ctx, i.stop = context.WithCancel(context.Background())
		i.pressed = time.Time{}
	}
	return i.ctx
}

// press cancels the context, and reports whether an earlier press has been ignored for too long.
func (i *interrupts) press() (ignored bool) {
	i.mutex.Lock()
	defer i.mutex.Unlock()
	if i.ctx != nil {
		i.stop()
		i.ctx = nil
	}
	if i.pressed.IsZero() {
		i.pressed = time.Now()
	}
	return time.Since(i.pressed) > patience
}

// idler is the goroutine that has the VM while the prompt waits for keys.
type idler struct {
	stop, done chan struct{}
	// first runs once, before any timer.
	first func()
}

// pause asks for the VM back. It is free once the returned channel is closed.
func (i *idler) pause() <-chan struct{} {
	if i.stop != nil {
		close(i.stop)
		i.stop = nil
	}
	return i.done
}

// resume lends the VM to its timers, as soon as an earlier loan has ended.
func (s *session) resume() {
	stop, done, earlier, first := make(chan struct{}), make(chan struct{}), s.idle.done, s.idle.first
	s.idle = idler{stop: stop, done: done}
	ctx := s.keys.context()
	go func() {
		if earlier != nil {
			<-earlier
		}
		if first != nil {
			first()
		}
		if err := s.runTimers(ctx, stop); err != nil {
			s.end(s.leave(err))
			return // the VM is never handed back
		}
		close(done)
	}()
}

// runTimers returns only an error that ends the session.
func (s *session) runTimers(ctx context.Context, stop <-chan struct{}) error {
	for {
		err := s.vm.RunTimers(ctx, stop)
		if err == nil || ctx.Err() != nil {
			return nil //nolint:nilerr // Ctrl-C has stopped a timer, as asked
		}
		say(os.Stderr, "")
		if err := s.handle(err); err != nil {
			return err
		}
	}
}
