package meter

import (
	"slices"
	"time"

	"kiln/internal/driver"
)

// replay is a prepared schedule with its tasks, so that a pass can also be made call by call.
type replay struct {
	driver.Replay
	device *Device
	mode   driver.Mode
	tasks  []driver.Task

	// These are found at the first run after a change.
	calls   []call
	parts   []part
	indices []*driver.Index
	// wait is the nanoseconds that passes are to take before the next is made call by call.
	wait float64
}

// part is the calls of one site in a pass.
type part struct {
	*site
	count int
}

// Prepare lowers a schedule.
func (d *Device) Prepare(schedule driver.Schedule) (driver.Replay, error) {
	tasks := slices.Clone(schedule.Tasks)
	prepared, err := d.Device.Prepare(schedule)
	if err != nil {
		return nil, err
	}
	return &replay{Replay: prepared, device: d, mode: schedule.Mode, tasks: tasks}, nil
}

// Run holds the passes back.
func (r *replay) Run(times int) error {
	d := r.device
	if d.aside {
		return r.Replay.Run(times)
	}
	if r.calls == nil {
		r.findCalls()
	}
	if last := len(d.held) - 1; last >= 0 && d.held[last].replay == r && r.indices == nil {
		d.held[last].times += times
		d.expect(d.held[last], times)
	} else {
		d.hold(&step{replay: r, times: times, indices: valuesOf(r.indices)})
	}
	return nil
}

func (r *replay) findCalls() {
	r.parts, r.indices = nil, nil
	index := map[*site]int{}
	for rest := r.tasks; len(rest) > 0; {
		end := 1
		for end < len(rest) && rest[end].Continues {
			end++
		}
		s := r.device.siteOf(&rest[0])
		if _, found := index[s]; !found {
			index[s], r.parts = len(r.parts), append(r.parts, part{site: s})
		}
		r.parts[index[s]].count++
		r.indices = appendIndices(r.indices, &rest[0])
		r.calls, rest = append(r.calls, call{rest[:end], s}), rest[end:]
	}
}

// interval is the time between passes that are made call by call, each of which costs about a fiftieth of it.
func (r *replay) interval() float64 {
	const perTask = 100 * time.Microsecond
	return float64(len(r.parts))*float64(sampleEvery) + float64(len(r.tasks))*float64(perTask)
}

// Update swaps a launch once the passes held back have been made.
func (r *replay) Update(index int, launch *driver.Task) error {
	if d := r.device; len(d.held) > 0 {
		// The caller answers an error with a new replay, so the next wait reports it again.
		d.keepsFailure = true
		if err := d.Await(); err != nil {
			return err
		}
	}
	r.tasks[index], r.calls = launch.Clone(), nil
	return r.Replay.Update(index, launch)
}
