package opencl

import (
	"fmt"

	"kiln/internal/driver"
)

// substitute returns the tasks that NVIDIA's driver needs in place of one, or nil if it takes that as it is.
func (d *Device) substitute(task *driver.Task) ([]driver.Task, error) {
	switch {
	case !d.pointViews:
	case task.Kind == driver.Launch:
		return d.copyConstants(task)
	case isFar(task):
		launch, err := d.far.launchFor(d, task)
		return []driver.Task{launch}, err
	}
	return nil, nil
}

// substitutedReplay is a replay on a device with pointViews.
type substitutedReplay struct {
	driver.Replay
	device      *Device
	substituted bool // copies have been added, so the schedule's indices no longer hold
}

func (d *Device) prepareSubstitutes(schedule driver.Schedule) (driver.Replay, error) {
	tasks := make([]driver.Task, 0, len(schedule.Tasks))
	for i := range schedule.Tasks {
		substituted, err := d.substitute(&schedule.Tasks[i])
		if err != nil {
			return nil, err
		}
		if substituted == nil {
			substituted = schedule.Tasks[i : i+1]
		}
		tasks = append(tasks, substituted...)
	}
	replay, err := d.lower(schedule.Mode, tasks)
	if err != nil {
		return nil, err
	}
	return &substitutedReplay{replay, d, len(tasks) > len(schedule.Tasks)}, nil
}

// Update asks for a new schedule where constants are copied.
func (r *substitutedReplay) Update(index int, launch *driver.Task) error {
	substituted, err := r.device.copyConstants(launch)
	if err != nil {
		return err
	}
	if r.substituted || substituted != nil {
		return fmt.Errorf("updating a replay with constant views is %w", driver.ErrUnsupported)
	}
	return r.Replay.Update(index, launch)
}
