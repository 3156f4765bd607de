package queue

import (
	"context"

	"kiln/internal/driver"
)

// Aside gives work of Kiln's own the driver once all earlier work has been queued or, if
// it needs an idle device, has ended. It waits for that work, which no timer counts. A fault in it names the kernels.
func (q *Queue) Aside(idle bool, work func(driver.Device) error, kernels ...driver.Kernel) error {
	q.Repay()
	if err := q.Settle(); err != nil {
		return err
	}
	for _, k := range kernels {
		q.inFlight = withKernel(q.inFlight, k)
	}
	defer func(timers int) { q.timers = timers }(q.timers)
	q.timers = 0
	return q.call(func() error { return q.aside(idle, work) })
}

func (q *Queue) aside(idle bool, work func(driver.Device) error) error {
	if idle {
		if err := q.drain(); err != nil {
			return err
		}
	}
	exclusively := func() error { return q.Exclusively(func() error { return work(q.driver) }) }
	if q.Unmetered != nil {
		return q.Unmetered(exclusively)
	}
	return exclusively()
}

// Busily is Exclusively for work that waits for the device.
func (q *Queue) Busily(work func() error) error {
	return q.whileBusy(func() error { return q.Exclusively(work) })
}

// Exclusively is for the goroutine that has the driver. It keeps Alongside from overlapping work.
func (q *Queue) Exclusively(work func() error) error {
	q.exclusive <- struct{}{}
	defer func() { <-q.exclusive }()
	return work()
}

// Alongside makes a driver call that may overlap a running replay, such as an allocation.
// A fault that it reports breaks the queue.
func (q *Queue) Alongside(call func() error) error {
	if q.broken != nil {
		return q.broken
	}
	select {
	case q.exclusive <- struct{}{}:
	default:
		select {
		case q.exclusive <- struct{}{}:
		case <-q.crashed:
			return q.Settle()
		case <-(*q.context).Done():
			return context.Cause(*q.context)
		}
	}
	defer func() { <-q.exclusive }()
	if q.feeder.idle != nil {
		// The driver may hold the call up until a loop on the device has ended.
		defer context.AfterFunc(*q.context, q.feeder.abandon)()
	}
	return q.NoteFault(call())
}
