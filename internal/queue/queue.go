// Package queue hands work to a back end in program order. It bounds how much the driver
// holds, feeds long replays, times work, and lets a wait be given up.
//
// A queue is used by one goroutine at a time.
package queue

import (
	"context"
	"errors"
	"sync"
	"time"

	"kiln/internal/driver"
	"kiln/internal/platform"
)

const (
	// window is the number of tasks between fences. At most two windows are
	// in flight, which bounds the driver's memory and keeps the device busy.
	window = 2048
	// maxWaitingJobs bounds the feeder's list, and the work that Time holds back.
	maxWaitingJobs = 4096
)

// Queue is a device's one stream of work.
type Queue struct {
	// OnIdle is called when a wait has seen the end of all work.
	OnIdle []func()
	// OnWait is called, on the goroutine that has the driver, before it waits for the device.
	OnWait func()
	// Unmetered, unless nil, runs work that is aside, so that a profile can leave it out.
	Unmetered func(work func() error) error

	context *context.Context
	driver  driver.Device
	crashed <-chan struct{}
	feeder  feeder
	broken  error
	// exclusive is full while work is aside, or an object is being made.
	exclusive chan struct{}
	busy      busyClock

	// inFlight holds the kernels issued since the device was last idle.
	inFlight []driver.Kernel
	launched bool // before that
	issued   int  // tasks, ever
	// idle says that nothing has been given to the queue since a wait saw the end of all work.
	idle bool

	// owing is the flow that ran last, if it may have left buffers swapped.
	owing *Flow
	// readings holds those that may not have ended, and readers the goroutines that wait for them.
	readings []*Reading
	readers  sync.WaitGroup

	timers   int   // calls of time in progress
	deferred []job // work held back for them

	// While the feeder runs, it alone touches these.
	sinceFence int
	fence      driver.Fence
	timed      time.Duration // by the driver's clock, ever
	waited     time.Duration // for the device, ever
}

// New returns a back end's queue. Waits end when the context that ctx then points to does,
// which also drops the replays not yet queued.
func New(backend driver.Device, ctx *context.Context) *Queue {
	return &Queue{OnWait: func() {}, exclusive: make(chan struct{}, 1), context: ctx, driver: backend, crashed: backend.Crashed()}
}

// Err says why the device can no longer be used, if so.
func (q *Queue) Err() error { return q.broken }

// Issued counts the tasks so far, replayed ones included.
func (q *Queue) Issued() int { return q.issued }

// Launched reports whether any kernel has been submitted or replayed.
func (q *Queue) Launched() bool { return q.launched || len(q.inFlight) > 0 }

// Close drops the replays not yet queued, waits for the rest and calls free.
// After a fault, or if the context ends first, it does not call free.
func (q *Queue) Close(free func()) {
	q.owing = nil
	q.feeder.abandon()
	if q.Finish() == nil {
		q.readers.Wait()
		free()
	}
	q.broken = errors.New("the device is closed")
}

// Submit queues tasks, which it does not keep.
func (q *Queue) Submit(tasks ...driver.Task) error {
	if q.owing != nil {
		q.Repay()
	}
	waits := false
	for i := range tasks {
		q.inFlight, waits = withKernel(q.inFlight, tasks[i].Kernel), waits || q.mayWait(&tasks[i])
	}
	q.issued, q.idle = q.issued+len(tasks), false
	if q.timers > 0 || waits {
		return q.submitLater(tasks)
	}
	if q.feeder.idle != nil || q.broken != nil {
		if err := q.Settle(); err != nil {
			return err
		}
	}
	if err := q.send(tasks); err != nil {
		return q.explain(err)
	}
	if q.sinceFence >= window {
		return q.call(q.throttle)
	}
	return nil
}

// mayWait reports whether a task must be left to the feeder, where a wait can be given up.
func (q *Queue) mayWait(task *driver.Task) bool {
	return task.Fetches() && !q.driver.Info().FetchesValues || task.Prints()
}

func (q *Queue) send(tasks []driver.Task) error {
	for i := range tasks {
		if err := q.driver.Submit(&tasks[i]); err != nil {
			return err
		}
	}
	q.sinceFence += len(tasks)
	return nil
}

// throttle closes the current window and waits for the one before it.
func (q *Queue) throttle() error {
	next, err := q.driver.Fence()
	if err != nil {
		return err
	}
	err = q.waitFence()
	q.fence, q.sinceFence = next, 0
	return err
}

func (q *Queue) waitFence() error {
	fence := q.fence
	if fence == nil {
		return nil
	}
	q.fence = nil
	return q.wait(fence.Wait)
}

func (q *Queue) wait(forDevice func() error) error {
	start := platform.Now()
	err := q.whileBusy(forDevice)
	q.waited += platform.Since(start)
	return err
}

// drain waits for all that the driver has been given.
func (q *Queue) drain() error {
	if err := q.waitFence(); err != nil {
		return err
	}
	return q.wait(q.driver.Finish)
}

// Finish waits for all work issued so far.
func (q *Queue) Finish() error { return q.callUntilIdle(q.drain) }

// Idle is Finish for a caller that will touch the device's memory itself. It skips a wait that is known to be needless.
func (q *Queue) Idle() error {
	if q.idle && q.owing == nil && q.feeder.idle == nil && q.timers == 0 {
		return q.broken
	}
	q.Repay()
	return q.Finish()
}

// Write stores data after all earlier work.
func (q *Queue) Write(to driver.Region, data []byte) error {
	q.Repay()
	return q.call(func() error { return q.driver.Write(to, data) })
}

// Read waits for all earlier work and fills into.
func (q *Queue) Read(from driver.Region, into []byte) error {
	q.Repay()
	read := func() error { return q.whileBusy(func() error { return q.driver.Read(from, into) }) }
	if (*q.context).Done() == nil {
		return q.callUntilIdle(read)
	}
	// Waiting as a step of its own keeps an interrupted read from filling the array later.
	return q.callUntilIdle(q.drain, read)
}

func (q *Queue) callUntilIdle(steps ...func() error) error {
	if err := q.call(steps...); err != nil {
		return err
	}
	q.launched, q.inFlight, q.sinceFence, q.idle = q.Launched(), q.inFlight[:0], 0, true
	for _, notify := range q.OnIdle {
		notify()
	}
	return nil
}

// call runs driver calls that may block, after all earlier work has been queued.
func (q *Queue) call(steps ...func() error) error {
	if q.broken != nil {
		return q.broken
	}
	q.idle = false
	direct := q.timers == 0 && q.feeder.idle == nil && q.crashed == nil && (*q.context).Done() == nil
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
	return q.Settle()
}

// Settle returns when the driver has been given all work issued so far.
func (q *Queue) Settle() error {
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
	case <-(*q.context).Done():
		q.feeder.abandon()
		return context.Cause(*q.context)
	}
}

func (q *Queue) execute(j job, generation int64) error {
	switch {
	case j.flow != nil:
		return q.follow(j, generation)
	case j.replay != nil:
		return q.feed(j, generation)
	}
	return j.run()
}
