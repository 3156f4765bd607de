package variant

import (
	"errors"
	"fmt"
	"slices"

	"kiln/internal/driver"
)

// Limits on one variant.
const (
	MaxSteps = 128
	maxCost  = 8192
	// maxParamBytes is what every device takes, less room for a back end's own.
	maxParamBytes = 1024 - 64
)

// Spec describes a variant. Each of its work-items goes through the steps in order, skipping
// those whose range lacks it. A spec of several steps has known ranges and no cooperation, and
// whatever any step writes is Private.
type Spec struct {
	Steps  []Step
	Params []Param
	// Tile, unless 0, makes the last step a tail: a kernel of Kiln's own that may cooperate, and
	// whose group g reads only what the work-items from g*Tile to (g+1)*Tile-1 of the other steps
	// wrote. Those are counted along rows of Box. Each group runs them, meets at a barrier,
	// and goes on to the tail.
	Tile int
	// Repeats adds a last parameter, a uint, and has each work-item go through the steps that often.
	Repeats bool
}

// Step is a launch in a variant.
type Step struct {
	Launch
	Footprint
	// Params holds the variant's parameter for each argument, or -1 for a frozen integer or a null pointer.
	Params []int
}

// Param is a parameter of the variant. Pointers to the same place share one.
type Param struct {
	// Arg is the widest of the arguments that it stands for, which is argument Index of step Step.
	Arg
	Step, Index int
	// Use covers every step but a tail. Its Cell, if Private, may be kept in registers.
	Use
	// Aliased says that bytes which one of them writes may be reached through another parameter too.
	Aliased bool
}

// Body returns the steps without any tail.
func (s *Spec) Body() []Step {
	if s.Tile > 0 {
		return s.Steps[:len(s.Steps)-1]
	}
	return s.Steps
}

// Box holds the work-items of the body's steps.
func (s *Spec) Box() Box {
	box := s.Steps[0].Range.Box()
	for i := range s.Body() {
		box = box.Hull(s.Steps[i].Range.Box())
	}
	return box
}

// Regroupable reports whether the variant is free to choose its Shape.
func (s *Spec) Regroupable() bool {
	return s.Tile == 0 && s.Steps[0].Range.Dims > 0 && s.Steps[0].Cooperation == ""
}

// Range returns the range over which the variant is launched. That of a regroupable spec starts at 0.
func (s *Spec) Range(shape Shape) Range {
	if !s.Regroupable() {
		return s.Steps[len(s.Steps)-1].Range
	}
	r := Range{Dims: 1, Local: shape.Local}
	for axis, ids := range s.Box() {
		tile := shape.Local[axis] * shape.Items[axis]
		if r.Global[axis] = (int(ids.Hi-ids.Lo) + tile) / tile * shape.Local[axis]; r.Global[axis] > 1 {
			r.Dims = axis + 1
		}
	}
	return r
}

// Of returns the spec that specialises one launch.
func Of(launch Launch, footprint Footprint) (*Spec, error) {
	if footprint.Obstacle != "" {
		return nil, errors.New(footprint.Obstacle)
	}
	return new(Spec).with(launch, footprint, true), nil
}

// Then returns the spec that also runs a further launch, or says why the two cannot share a kernel.
// As with append, extending s again spoils an earlier result.
func (s *Spec) Then(launch Launch, footprint Footprint) (*Spec, error) {
	if footprint.Cooperation != "" {
		return nil, errors.New(footprint.Cooperation)
	}
	if err := s.admits(launch, footprint); err != nil {
		return nil, err
	}
	if !similar(s.Box(), launch.Range.Box()) {
		return nil, errors.New("their ranges differ")
	}
	longer := s.with(launch, footprint, true)
	return longer, longer.checkFused()
}

// ThenTail is Then for a tail, whose groups each read tile elements of the pointers in tiled.
// elementSizes gives the size of those elements by argument, and is 0 for any other.
func (s *Spec) ThenTail(launch Launch, footprint Footprint, tile int, elementSizes []int) (*Spec, error) {
	if err := s.admits(launch, footprint); err != nil {
		return nil, err
	}
	box, longer := s.Box(), s.with(launch, footprint, false)
	longer.Tile = tile
	if groups := launch.Range.Global[0] / launch.Range.Local[0]; (box.count()+int64(tile)-1)/int64(tile) != int64(groups) {
		return nil, errors.New("their ranges differ")
	}
	for i, at := range longer.Steps[len(s.Steps)].Params {
		if at < 0 || at >= len(s.Params) {
			continue
		}
		if use := s.Params[at].Use; footprint.Uses[i].Writes && use.Touches() || use.Writes && !use.alongRows(box, int64(elementSizes[i])) {
			return nil, errShared
		}
	}
	return longer, longer.checkFused()
}

// Repeating returns the spec with Repeats, if successive passes can share a kernel.
func (s *Spec) Repeating() (*Spec, bool) {
	repeating := *s
	repeating.Repeats = true
	return &repeating, s.Regroupable() && s.checkFused() == nil
}

var errShared = errors.New("a work-item may touch elements that another one writes")

func (s *Spec) admits(launch Launch, footprint Footprint) error {
	switch first := &s.Steps[0]; {
	case footprint.Obstacle != "":
		return errors.New(footprint.Obstacle)
	case first.Cooperation != "":
		return errors.New(first.Cooperation)
	case s.Tile > 0:
		return errors.New("a reduction must end first")
	case first.Range.Dims == 0 || launch.Range.Dims == 0:
		return errors.New("their ranges keep changing")
	case first.Family != footprint.Family:
		return errors.New("they were built with different options")
	}
	return nil
}

func (s *Spec) checkFused() error {
	cost, bytes := 0, 0
	for i := range s.Steps {
		cost += s.Steps[i].Cost
	}
	for _, p := range s.Params {
		switch {
		case p.Aliased:
			return errors.New("one writes bytes that a different view reaches too")
		case p.Writes && !p.Private():
			return errShared
		case p.Class == driver.ByValue:
			bytes += 2 * len(p.Value) // padding is less than the size
		default:
			bytes += 8
		}
	}
	if len(s.Steps) > MaxSteps || cost > maxCost || bytes > maxParamBytes {
		return fmt.Errorf("one kernel holds at most %d commands, %d instructions and %d bytes of arguments", MaxSteps, maxCost, maxParamBytes)
	}
	return nil
}

func (b Box) count() int64 {
	return product(product(b[0].Hi-b[0].Lo+1, b[1].Hi-b[1].Lo+1), b[2].Hi-b[2].Lo+1)
}

// similar allows for a range that was rounded up beside one that was not, and for one work-item beside any number.
func similar(a, b Box) bool {
	const slack = 1024
	hull, fewer := a.Hull(b).count(), min(a.count(), b.count())
	return hull <= 2*fewer+slack || fewer == 1 && hull == max(a.count(), b.count())
}

// alongRows reports whether the nth work-item of box, counted along rows, keeps to element n.
func (u Use) alongRows(box Box, size int64) bool {
	want := Cell{Bytes: Interval{0, size - 1}, Box: box}
	for axis, ids := range box {
		shift := product(size, ids.Lo)
		want.Stride[axis], want.Bytes = size, Interval{want.Bytes.Lo - shift, want.Bytes.Hi - shift}
		size = product(size, ids.Hi-ids.Lo+1)
	}
	return size > 0 && u.Join(Use{Reads: true, Cell: &want}).Private()
}

// with returns the spec with one more step.
func (s *Spec) with(launch Launch, footprint Footprint, inBody bool) *Spec {
	step := Step{launch, footprint, make([]int, len(launch.Args))}
	params := slices.Clone(s.Params)
	written := make([]bool, len(params)+len(launch.Args))
	for i, arg := range launch.Args {
		at := slices.IndexFunc(params, func(p Param) bool {
			return arg.Class != driver.ByValue && arg.Memory != nil && p.Memory == arg.Memory && p.Offset == arg.Offset && p.Class == arg.Class
		})
		switch {
		case arg.Class == driver.ByValue && arg.Frozen, arg.Class != driver.ByValue && arg.Size == 0:
			step.Params[i] = -1
			continue
		case at < 0:
			at, params = len(params), append(params, Param{Arg: arg})
		}
		p := &params[at]
		// A size that is not frozen may be the widest in another launch.
		frozen, align := p.Frozen && arg.Frozen, min(p.Align, arg.Align)
		if step.Params[i] = at; arg.Size >= p.Size {
			p.Arg, p.Step, p.Index = arg, len(s.Steps), i
		}
		p.Frozen, p.Align = frozen, align
		if written[at] = written[at] || footprint.Uses[i].Writes; inBody {
			p.Use = p.Join(footprint.Uses[i])
		}
	}
	for _, at := range step.Params {
		for other := range params {
			if at >= 0 && at != other && params[at].Overlaps(params[other].Region) && params[at].Memory != nil &&
				(written[at] || written[other] || params[at].Writes || params[other].Writes) {
				params[at].Aliased, params[other].Aliased = true, true
			}
		}
	}
	return &Spec{Steps: append(s.Steps, step), Params: params}
}
