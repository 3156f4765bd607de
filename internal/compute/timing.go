package compute

import (
	"cmp"
	"time"

	"kiln/internal/driver"
)

// Time returns how long the device takes over the work that issue issues.
// That work is held back until issue returns or waits, so host time is left out.
func (d *Device) Time(issue func() error) (time.Duration, error) {
	if err := d.mayWait("time()"); err != nil {
		return 0, err
	}
	return d.queue.time(issue)
}

// Issued counts the launches, copies and fills so far, replayed ones included.
func (d *Device) Issued() int { return d.queue.issued }

// SubmissionTime returns how long the host takes to run issue and hand its work to
// the idle device. Waits for the device to make room or to finish are left out.
func (d *Device) SubmissionTime(issue func() error) (time.Duration, error) {
	if err := d.Sync(); err != nil {
		return 0, err
	}
	start, waitedBefore := time.Now(), d.queue.waited
	failure := issue()
	// A long replay reaches the driver from the feeder, after issue has returned.
	if err := d.queue.settle(); err != nil {
		return 0, cmp.Or(failure, err)
	}
	elapsed := time.Since(start) - (d.queue.waited - waitedBefore)
	return elapsed, cmp.Or(failure, d.finish())
}

// time holds back what issue issues and then runs it under the driver's clock.
// A wait inside issue ends a stretch, and the stretches add up.
func (q *queue) time(issue func() error) (time.Duration, error) {
	if err := q.settle(); err != nil {
		return 0, err
	}
	before := q.timed
	if err := q.holdBack(issue); err != nil {
		return 0, err
	}
	return q.timed - before, nil
}

func (q *queue) holdBack(issue func() error) (err error) {
	q.timers++
	// What was issued takes effect even if issue then fails or panics. It is waited
	// for too, since the driver must not be submitting while the script goes on.
	defer func() {
		q.timers--
		err = cmp.Or(err, q.settle())
	}()
	return issue()
}

func (q *queue) submitLater(commands []driver.Command) error {
	kept := cloneCommands(commands)
	return q.later(job{lasting: true, run: func() error {
		if err := q.send(kept); err != nil || q.sinceFence < window {
			return err
		}
		return q.throttle()
	}})
}

func (q *queue) later(j job) error {
	q.deferred = append(q.deferred, j)
	if len(q.deferred) >= maxWaitingJobs {
		return q.settle()
	}
	return nil
}

// startTimed gives the work held back to the feeder as one timed stretch.
func (q *queue) startTimed() {
	jobs, generation := q.deferred, q.feeder.generation.Load()
	q.deferred = nil
	q.feeder.push(job{lasting: true, run: func() error {
		elapsed, err := q.driver.Time(func() error {
			for _, j := range jobs {
				if !j.lasting && q.feeder.generation.Load() != generation {
					continue
				}
				if err := q.execute(j, generation); err != nil {
					return err
				}
			}
			return nil
		})
		q.timed += elapsed
		q.sinceFence = 0
		return err
	}}, q.execute)
}

func cloneCommands(commands []driver.Command) []driver.Command {
	clones := make([]driver.Command, len(commands))
	for i := range commands {
		clones[i] = commands[i].Clone()
	}
	return clones
}
