package cuda

import (
	"sort"

	"kiln/internal/driver"
)

// mixedLoop replays a schedule with tasks on the OpenCL side, as stretches that each stay on one side.
type mixedLoop struct {
	device    *device
	stretches []stretch
}

type stretch struct {
	driver.Replay
	side  side
	first int // task
}

func (d *device) newMixedLoop(tasks []driver.Task) (driver.Replay, error) {
	// Copies and fills at the start follow the end of the run before, hence two rounds.
	sides, current := make([]side, len(tasks)), cudaSide
	for range 2 {
		for i := range tasks {
			current = sideOf(&tasks[i], current)
			sides[i] = current
		}
	}
	l := &mixedLoop{device: d}
	for first, end := 0, 0; first < len(tasks); first = end {
		for end < len(tasks) && sides[end] == sides[first] {
			end++
		}
		prepare := d.newLoop
		if sides[first] == openCLSide {
			prepare = d.newOpenCLLoop
		}
		replay, err := prepare(tasks[first:end])
		if err != nil {
			l.Release()
			return nil, err
		}
		l.stretches = append(l.stretches, stretch{replay, sides[first], first})
	}
	return l, nil
}

func (d *device) newOpenCLLoop(tasks []driver.Task) (_ driver.Replay, err error) {
	twins := make([]driver.Task, len(tasks))
	for i := range tasks {
		if twins[i], err = d.forOpenCL(&tasks[i], nil); err != nil {
			return nil, err
		}
	}
	return d.opencl.Prepare(driver.Schedule{Mode: driver.Loop, Tasks: twins})
}

// Run queues the stretches, and waits wherever they change sides.
func (l *mixedLoop) Run(times int) error {
	rounds, each := times, 1
	if len(l.stretches) == 1 {
		rounds, each = 1, times
	}
	for range rounds {
		for _, s := range l.stretches {
			if err := l.device.enter(s.side); err != nil {
				return err
			}
			if err := s.Run(each); err != nil {
				return err
			}
		}
	}
	return nil
}

// Update swaps a launch for one on the same side.
func (l *mixedLoop) Update(index int, launch *driver.Task) error {
	s := l.stretches[sort.Search(len(l.stretches), func(i int) bool { return l.stretches[i].first > index })-1]
	if sideOf(launch, s.side) != s.side || l.device.fetchesOnHost(launch) {
		return driver.ErrUnsupported
	}
	if s.side == openCLSide {
		twin, err := l.device.forOpenCL(launch, nil)
		if err != nil {
			return err
		}
		launch = &twin
	}
	return s.Update(index-s.first, launch)
}

// Release frees the stretches.
func (l *mixedLoop) Release() {
	for _, s := range l.stretches {
		s.Release()
	}
}
