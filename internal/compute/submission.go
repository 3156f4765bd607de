package compute

import (
	"cmp"
	"time"

	"kiln/internal/driver"
)

// Issued counts the launches, copies and fills so far, replayed ones included.
func (d *Device) Issued() int { return d.queue.issued }

// SubmissionTime returns how long the host takes to run issue and hand its work to
// the idle device. Waits for the device to make room or to finish are left out.
func (d *Device) SubmissionTime(issue func() error) (time.Duration, error) {
	if err := d.Sync(); err != nil {
		return 0, err
	}
	clock := &waitClock{Device: d.queue.driver}
	d.queue.driver = clock

	start := time.Now()
	failure := issue()
	// A long replay reaches the driver from the feeder, after issue has returned.
	if err := d.queue.settle(); err != nil {
		return 0, cmp.Or(failure, err) // the feeder may still be using the clock
	}
	elapsed := time.Since(start) - clock.waited

	d.queue.driver = clock.Device
	return elapsed, cmp.Or(failure, d.finish())
}

// waitClock is a driver that adds up the time spent in its waits.
type waitClock struct {
	driver.Device
	waited time.Duration
}

func (c *waitClock) wait(wait func() error) error {
	start := time.Now()
	err := wait()
	c.waited += time.Since(start)
	return err
}

func (c *waitClock) Finish() error { return c.wait(c.Device.Finish) }

func (c *waitClock) Read(from driver.Region, into []byte) error {
	if err := c.Finish(); err != nil {
		return err
	}
	return c.Device.Read(from, into)
}

func (c *waitClock) Fence() (driver.Fence, error) {
	fence, err := c.Device.Fence()
	return clockedFence{fence, c}, err
}

type clockedFence struct {
	driver.Fence
	clock *waitClock
}

func (f clockedFence) Wait() error { return f.clock.wait(f.Fence.Wait) }
