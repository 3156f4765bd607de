package queue

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"time"

	"kiln/internal/driver"
)

// mostReadings bounds the reads in flight, each of which holds a thread and some of the driver's memory.
const mostReadings = 64

// Reading is a read that nothing has waited for yet.
type Reading struct {
	queue *Queue
	done  chan struct{}
	err   error
	// started stays false if the read is dropped, with the rest of the work behind a failure.
	started atomic.Bool
}

var errDropped = errors.New("the read was dropped, because work before it failed")

// ReadLater queues a read after all earlier work, and does not wait. The caller leaves into alone until the reading has ended.
func (q *Queue) ReadLater(from driver.Region, into []byte) (*Reading, error) {
	q.Repay()
	if q.readings = slices.DeleteFunc(q.readings, (*Reading).Ended); len(q.readings) == mostReadings {
		if _, err := q.readings[0].Wait(nil, nil); err != nil {
			return nil, err
		}
	}
	if err := q.begin(nil, 0); err != nil {
		return nil, err
	}
	r := &Reading{queue: q, done: make(chan struct{})}
	q.readings = append(q.readings, r)
	return r, q.enqueue(job{lasting: true, run: func() error {
		r.started.Store(true)
		start := q.driver.Fence
		if len(into) > 0 {
			start = func() (driver.Fence, error) { return q.driver.ReadLater(from, into) }
		}
		fence, err := start()
		q.readers.Go(func() {
			defer close(r.done)
			if r.err = err; err == nil {
				r.err = q.whileBusy(fence.Wait)
			}
		})
		return nil
	}})
}

// Ended reports whether Wait would return at once.
func (r *Reading) Ended() bool {
	select {
	case <-r.done:
		return true
	default:
		q := r.queue
		return q.broken != nil || q.feeder.idle == nil && len(q.deferred) == 0 && !r.started.Load()
	}
}

// Wait reports whether the reading ended before stop was closed or the time was due.
// If the queue's context ends first, that is the error.
func (r *Reading) Wait(stop <-chan struct{}, due <-chan time.Time) (ended bool, err error) {
	q := r.queue
	if len(q.deferred) > 0 {
		q.startTimed()
	}
	for err == nil && !r.Ended() {
		select {
		case <-r.done:
		case <-q.feeder.idle:
			if err = q.Settle(); err != nil {
				return true, err // the read may have been dropped with the work that failed
			}
		case <-q.crashed:
			q.feeder.abandon()
			err = q.explain(&driver.Fault{Reason: q.driver.CrashReason()})
		case <-(*q.context).Done():
			q.feeder.abandon()
			return false, context.Cause(*q.context)
		case <-due:
			return false, nil
		case <-stop:
			return false, nil
		}
	}
	select {
	case <-r.done:
		return true, q.explain(r.err)
	default:
		return true, cmp.Or(q.broken, errDropped)
	}
}
