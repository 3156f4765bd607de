package tune

import (
	"errors"
	"fmt"

	"kiln/cmdbuf"
	"kiln/internal/compute"
	"kiln/internal/driver"
	"kiln/internal/plan"
	"kiln/internal/sandbox"
	"kiln/lws"
)

// Recording tunes each launch whose size was Kiln's or the driver's guess, on
// the data that the commands before it leave, and updates the command buffer.
func Recording(buffer *cmdbuf.CommandBuffer, options Options) error {
	r := &rehearsal{device: buffer.Device(), commands: buffer.Commands(), options: options, seen: map[lws.Key]bool{}, last: -1}
	for i, launch := range r.commands {
		if isGuessed(launch) {
			r.last = i
		}
	}
	if r.last < 0 {
		return nil
	}
	if err := r.run(); err != nil {
		return err
	}
	for i, launch := range r.commands {
		if isGuessed(launch) {
			if err := buffer.Update(i, launch.Call.Clone(), true); err != nil {
				return err
			}
		}
	}
	return nil
}

func isGuessed(launch *compute.Command) bool {
	return launch.Call != nil && len(launch.Node.Tasks) > 0 && (launch.Choice.Source == lws.Heuristic || launch.Choice.Source == lws.Suggested)
}

// rehearsal runs commands in a sandbox, and tunes each distinct launch when it is reached.
type rehearsal struct {
	device   *compute.Device
	commands []*compute.Command
	last     int // that is to be tuned
	options  Options
	state    *sandbox.Sandbox
	seen     map[lws.Key]bool
}

// errUnknown ends a rehearsal where the data is no longer what a run would have, so that what follows could run wild.
var errUnknown = errors.New("the data is unknown")

func (r *rehearsal) run() (err error) {
	var all plan.Node
	for _, command := range r.commands[:r.last+1] {
		all.Children = append(all.Children, firstWork(command))
	}
	if r.state, err = newSandbox(r.device, nil, &all, 1); err != nil {
		return err
	}
	defer r.state.Release()
	if err = r.sequence(0, len(r.commands)); errors.Is(err, errUnknown) {
		return nil
	}
	return err
}

// firstWork returns a command's work. That of a loop is to zero its counter.
func firstWork(command *compute.Command) *plan.Node {
	if c := command.Node.Control; c != nil && c.Counter.Memory != nil {
		return &plan.Node{Tasks: []driver.Task{{Kind: driver.Fill, Dst: c.Counter, Pattern: []byte{0}}}}
	}
	return &command.Node
}

func (r *rehearsal) sequence(first, end int) error {
	for i := first; i < end && i <= r.last; i++ {
		launch := r.commands[i]
		if launch.Call != nil && launch.Call.Kernel.Facts.SideEffects.May() {
			r.options.Warn(fmt.Errorf("launches from %s on were not tuned: %s", launch.Call.Kernel.Name, sideEffects))
			return errUnknown
		}
		if isGuessed(launch) && !r.seen[launch.Call.TuningKey()] {
			r.seen[launch.Call.TuningKey()] = true
			if _, err := tune(r.state, launch, r.options); err != nil {
				return err
			}
		}
		if err := r.state.Run(firstWork(launch)); err != nil {
			return err
		}
		if c := launch.Node.Control; c != nil {
			if err := r.control(c, i+1); err != nil {
				return err
			}
			i += c.Body + c.Otherwise
		}
	}
	return nil
}

// control takes a branch, or a loop's first pass.
func (r *rehearsal) control(c *plan.Control, first int) error {
	enters, middle := c.IsBranch || c.Most > 0, first+c.Body
	if c.Test != nil {
		value := make([]byte, c.Test.Size)
		if err := r.device.Queue.Read(r.state.Translate(c.Test.Region), value); err != nil {
			return err
		}
		enters = enters && c.Test.Holds(value)
	}
	if !enters {
		if !c.IsBranch && c.Most > 0 {
			r.options.Warn(errors.New("the launches in a loop were not tuned: its condition does not hold now"))
		}
		return r.sequence(middle, middle+c.Otherwise)
	}
	if err := r.sequence(first, middle); err != nil || c.IsBranch {
		return err
	}
	if r.last >= middle {
		r.options.Warn(errors.New("the launches after a loop were not tuned: their data is known only once it has run"))
	}
	return errUnknown
}
