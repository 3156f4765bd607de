package table

import "runtime"

const maxWorkers = 16

// inOrder works on several jobs at once. It starts and finishes them in order, on the caller's goroutine,
// until start has no more or finish fails. A finished job is used again, with its memory.
func inOrder[Job any](start func(*Job) bool, work func(*Job), finish func(*Job) error) (err error) {
	type running struct {
		job  *Job
		done chan struct{}
	}
	var queue []running
	finishFirst := func() *Job {
		first := queue[0]
		queue = queue[1:]
		if <-first.done; err == nil {
			err = finish(first.job)
		}
		return first.job
	}
	for limit := 2 * min(maxWorkers, runtime.GOMAXPROCS(0)); ; {
		next := running{new(Job), make(chan struct{})}
		if len(queue) == limit {
			next.job = finishFirst()
		}
		if err != nil || !start(next.job) {
			break
		}
		queue = append(queue, next)
		go func() {
			defer close(next.done)
			work(next.job)
		}()
	}
	for len(queue) > 0 {
		finishFirst()
	}
	return err
}
