package opencl

import (
	"fmt"

	"kiln/internal/driver"
)

// stage returns the commands that NVIDIA's driver needs in place of one, or nil if it takes that as it is.
func (d *Device) stage(command *driver.Command) ([]driver.Command, error) {
	switch {
	case !d.pointViews:
	case command.Kind == driver.Launch:
		return d.stageConstants(command)
	case isFar(command):
		launch, err := d.far.launchFor(d, command)
		return []driver.Command{launch}, err
	}
	return nil, nil
}

// stagingReplay is a replay on a device with pointViews.
type stagingReplay struct {
	driver.Replay
	device *Device
	staged bool // copies have been added, so the plan's indices no longer hold
}

func (d *Device) prepareStaging(plan driver.Plan) (driver.Replay, error) {
	commands := make([]driver.Command, 0, len(plan.Commands))
	for i := range plan.Commands {
		staged, err := d.stage(&plan.Commands[i])
		if err != nil {
			return nil, err
		}
		if staged == nil {
			staged = plan.Commands[i : i+1]
		}
		commands = append(commands, staged...)
	}
	replay, err := d.lower(plan.Mode, commands)
	if err != nil {
		return nil, err
	}
	return &stagingReplay{replay, d, len(commands) > len(plan.Commands)}, nil
}

// Update asks for a new plan where constants are staged.
func (r *stagingReplay) Update(index int, launch *driver.Command) error {
	staged, err := r.device.stageConstants(launch)
	if err != nil {
		return err
	}
	if r.staged || staged != nil {
		return fmt.Errorf("updating a replay with constant views is %w", driver.ErrUnsupported)
	}
	return r.Replay.Update(index, launch)
}
