package compute

import (
	"time"

	"kiln/internal/driver"
)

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
	if err := q.settle(); err != nil {
		return 0, err
	}
	return q.timed - before, nil
}

func (q *queue) holdBack(issue func() error) error {
	q.timers++
	// What was issued takes effect even if issue then fails or panics.
	defer func() {
		q.timers--
		if len(q.deferred) > 0 && q.broken == nil {
			q.startTimed()
		}
	}()
	return issue()
}

func (q *queue) submitLater(commands []driver.Command) error {
	kept := cloneCommands(commands)
	return q.later(job{run: func() error {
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
	q.feeder.push(job{run: func() error {
		elapsed, err := q.driver.Time(func() error {
			for _, j := range jobs {
				if q.feeder.generation.Load() != generation {
					break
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
