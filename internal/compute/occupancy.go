package compute

import (
	"errors"
	"fmt"

	"kiln/internal/driver"
	"kiln/lws"
)

// Occupancy says how full a launch keeps the device.
type Occupancy struct {
	Range  Range
	Choice lws.Choice
	Groups int
	// LocalBytes is the size of the local arguments.
	LocalBytes int
	// Residency is nil where the back end cannot say. It allows for a range with too few groups.
	Residency *driver.Residency
	// Waves is Groups over those that the device holds at once.
	Waves float64
}

// Released reports whether the program has been freed.
func (p *Program) Released() bool { return p.code.Freed() }

// Ask runs a question about the kernel's code, which may overlap a running replay.
func (k *Kernel) Ask(question func() error) error {
	if k.program.code.Freed() {
		return fmt.Errorf("%s: its program has been released", k.Name)
	}
	return k.device.Queue.Alongside(question)
}

// Occupancy describes the call's launch, and runs nothing.
func (c *Call) Occupancy() (*Occupancy, error) {
	if c.Range.Empty() {
		return nil, errors.New("the range has no work-items")
	}
	// Choose would remember the answer, which may rest on a bare call's arguments.
	var choice lws.Choice
	if err := c.Kernel.Ask(func() (err error) { choice, err = c.resolve(c.sizeKey()); return err }); err != nil {
		return nil, err
	}
	return c.occupancyWith(&choice)
}

func (c *Call) occupancyWith(choice *lws.Choice) (*Occupancy, error) {
	k, found := c.Kernel, &Occupancy{Range: c.Range, Choice: *choice}
	for i, p := range k.Params {
		if p.Class == driver.LocalPointer {
			found.LocalBytes += c.args[i].Size
		}
	}
	if choice.Local[0] == 0 {
		return found, nil
	}
	found.Groups = 1
	for axis, local := range choice.Local {
		found.Groups *= (c.Range.Global[axis] + local - 1) / local
	}
	code, tells := k.Code.(driver.Resident)
	if !tells {
		return found, nil
	}
	// One group shows as much as all of them.
	group := c.appendLaunches(nil, []lws.Part{{Global: choice.Local, Local: choice.Local}}, c.args)
	if err := k.Ask(func() (err error) { found.Residency, err = code.Residency(&group[0]); return err }); err != nil {
		return nil, err
	}
	if r := found.Residency; r != nil && r.Groups > 0 {
		if found.Waves = float64(found.Groups) / float64(r.Groups*k.device.info.ComputeUnits); found.Waves < 1 {
			r.Fraction, r.Limit = r.Fraction*found.Waves, driver.ByRange
		}
	}
	return found, nil
}

// BareCall returns a call for asking about a range. Its pointers are null, its values 0,
// and its local arguments take localBytes between them.
func (k *Kernel) BareCall(r Range, localBytes int) *Call {
	k.spare = nil // which has the arguments of the last launch
	c := k.NewCall()
	c.Range = r
	for i, p := range k.Params {
		if p.Class == driver.LocalPointer {
			c.args[i].Size, localBytes = localBytes, 0
		}
	}
	return c
}

// TakesLocal reports whether the kernel has a parameter that is a local pointer.
func (k *Kernel) TakesLocal() bool {
	for _, p := range k.Params {
		if p.Class == driver.LocalPointer {
			return true
		}
	}
	return false
}

// LargestLaunch describes the largest range for which the kernel remembers a local size, or returns nil.
func (k *Kernel) LargestLaunch() (*Occupancy, error) {
	var largest sizeKey
	var choice *lws.Choice
	items := func(size [3]int) int { return size[0] * size[1] * size[2] }
	for key, chosen := range k.sizes.all {
		if more := items(key.Global) - items(largest.Global); more > 0 || more == 0 && choice != nil && items(chosen.Local) > items(choice.Local) {
			largest, choice = key, chosen
		}
	}
	if choice == nil {
		return nil, nil
	}
	return k.BareCall(largest.Range, largest.localBytes).occupancyWith(choice)
}
