package compute

import (
	"context"
	"time"

	"kiln/internal/driver"
)

const (
	// window is the number of commands between fences. At most two windows are
	// in flight, which bounds the driver's memory and keeps the device busy.
	window = 2048
	// maxWaitingJobs bounds the feeder's list, and the work that Time holds back.
	maxWaitingJobs = 4096
)

// queue hands work to the driver in program order.
type queue struct {
	session *Session
	driver  driver.Device
	crashed <-chan struct{}
	feeder  feeder
	broken  error

	// inFlight names the kernels issued since the device was last idle; epoch counts those times.
	inFlight []string
	epoch    int
	issued   int // commands, ever

	timers   int   // calls of time in progress
	deferred []job // work held back for them

	// While the feeder runs, it alone touches these.
	sinceFence int
	fence      driver.Fence
	timed      time.Duration // by the driver's clock, ever
	waited     time.Duration // for the device, ever
}

// submit queues commands, which it does not keep.
func (q *queue) submit(commands []driver.Command) error {
	q.issued += len(commands)
	if q.timers > 0 {
		return q.submitLater(commands)
	}
	if q.feeder.idle != nil || q.broken != nil {
		if err := q.settle(); err != nil {
			return err
		}
	}
	if err := q.send(commands); err != nil {
		return q.explain(err)
	}
	if q.sinceFence >= window {
		return q.call(q.throttle)
	}
	return nil
}

func (q *queue) send(commands []driver.Command) error {
	for i := range commands {
		if err := q.driver.Submit(&commands[i]); err != nil {
			return err
		}
	}
	q.sinceFence += len(commands)
	return nil
}

// throttle closes the current window and waits for the one before it.
func (q *queue) throttle() error {
	next, err := q.driver.Fence()
	if err != nil {
		return err
	}
	err = q.waitFence()
	q.fence, q.sinceFence = next, 0
	return err
}

func (q *queue) waitFence() error {
	fence := q.fence
	if fence == nil {
		return nil
	}
	q.fence = nil
	return q.wait(fence.Wait)
}

func (q *queue) wait(forDevice func() error) error {
	start := time.Now()
	err := forDevice()
	q.waited += time.Since(start)
	return err
}

// drain waits for all that the driver has been given.
func (q *queue) drain() error {
	if err := q.waitFence(); err != nil {
		return err
	}
	return q.wait(q.driver.Finish)
}

func (q *queue) finish() error {
	err := q.call(q.drain)
	if err == nil {
		q.nowIdle()
	}
	return err
}

// nowIdle notes that a wait has seen the end of all work.
func (q *queue) nowIdle() {
	q.inFlight, q.sinceFence = q.inFlight[:0], 0
	q.epoch++
}

// call runs driver calls that may block, after all earlier work has been queued.
func (q *queue) call(steps ...func() error) error {
	if q.broken != nil {
		return q.broken
	}
	direct := q.timers == 0 && q.feeder.idle == nil && q.crashed == nil && q.session.Context.Done() == nil
	for _, step := range steps {
		switch {
		case direct:
			if err := step(); err != nil {
				return q.explain(err)
			}
		case q.timers > 0:
			q.deferred = append(q.deferred, job{run: step})
		default:
			q.feeder.push(job{run: step}, q.execute)
		}
	}
	return q.settle()
}

// settle returns when the driver has been given all work issued so far.
func (q *queue) settle() error {
	if q.broken != nil {
		q.deferred = nil
		return q.broken
	}
	if len(q.deferred) > 0 {
		q.startTimed()
	}
	if q.feeder.idle == nil {
		return nil
	}
	select {
	case <-q.feeder.idle:
		return q.explain(q.feeder.collect())
	case <-q.crashed:
		q.feeder.abandon()
		return q.explain(&driver.Fault{Reason: q.driver.CrashReason()})
	case <-q.session.Context.Done():
		q.feeder.abandon()
		return context.Cause(q.session.Context)
	}
}

func (q *queue) execute(j job, generation int64) error {
	if j.replay != nil {
		return q.feed(j.replay, j.times, generation)
	}
	return j.run()
}
