package plan

import (
	"encoding/binary"
	"errors"
	"fmt"
	"slices"

	"kiln/internal/compile"
	"kiln/internal/driver"
	"kiln/internal/variant"
)

// Reader reads kernels for analysis. An error says why one must run as written.
type Reader interface {
	Read(*compile.Kernel) (variant.Kernel, error)
	ReadText(source string) (variant.Kernel, error)
}

// step is a leaf as a variant would hold it.
type step struct {
	variant.Launch
	variant.Footprint
}

// analyser finds the footprints of leaves, once for each distinct launch.
type analyser struct {
	reader     Reader
	known      func(*Launch) Known
	footprints map[string]variant.Footprint
}

// steps analyses the leaves. Elements come second, since they take the shape of a neighbour.
func (a *analyser) steps(leaves []Entry) []step {
	steps := make([]step, len(leaves))
	for i, leaf := range leaves {
		if leaf.Element == nil {
			steps[i] = a.launch(leaf.Node)
		}
	}
	extents := make([][3]int, len(leaves)) // of the next launch
	for i := len(leaves) - 2; i >= 0; i-- {
		if extents[i] = extents[i+1]; leaves[i+1].Element == nil {
			extents[i] = steps[i+1].extent()
		}
	}
	var previous [3]int
	for i, leaf := range leaves {
		if leaf.Element == nil {
			previous = steps[i].extent()
		} else {
			steps[i] = a.element(leaf.Element, previous, extents[i])
		}
	}
	return steps
}

func obstructed(reason error) step {
	return step{Footprint: variant.Footprint{Obstacle: reason.Error()}}
}

func (a *analyser) launch(leaf *Node) step {
	if err := leaf.obstacle(); err != nil {
		return obstructed(err)
	}
	l := leaf.Launch
	kernel, err := a.reader.Read(l.Kernel)
	if err != nil {
		return obstructed(err)
	}
	known := a.known(l)
	launch := variant.Launch{Kernel: kernel, Range: known.Range, Args: make([]variant.Arg, len(l.Args))}
	for i, arg := range l.Args {
		launch.Args[i] = variant.Arg{Arg: arg, Class: l.Kernel.Params[i].Class, Frozen: known.Args[i].Frozen, Align: known.Args[i].Align}
	}
	s := a.analyse(launch)
	if s.Cooperation != "" && len(leaf.Tasks) > 1 {
		// Its variant is launched in the same parts, none of which has the whole range.
		launch.Range = variant.Range{}
		s = a.analyse(launch)
	}
	return s
}

// obstacle says why a leaf with no plain form must run as written, whatever its code does.
func (n *Node) obstacle() error {
	switch l := n.Launch; {
	case n.AsWritten:
		return errors.New("it was recorded with optimize: false")
	case l == nil:
		return errors.New("it does not move whole elements of 1 to 16 bytes between buffers")
	case l.Kernel.Program.Vetted && l.Tile == 0:
		return errTuned
	case len(l.Args) > MaxParams:
		return fmt.Errorf("it has more than %d parameters", MaxParams)
	case l.Range.Local[0] == 0:
		return errors.New("its local size is left to the driver")
	case slices.ContainsFunc(l.Kernel.Params, func(p compile.Param) bool { return p.Class == driver.ImageParam || p.Class == driver.SamplerParam }):
		return errors.New("it uses images")
	case slices.ContainsFunc(n.Tasks, func(task driver.Task) bool { return task.Kind != driver.Launch }):
		return errors.New("it works on aligned copies of its views")
	}
	return nil
}

var errTuned = errors.New("it is Kiln's own, and tuned already")

// extent returns the sides of the box of work-items that write, if that is known.
func (s *step) extent() (sides [3]int) {
	for _, use := range s.Uses {
		if use.Writes && use.Cell != nil {
			for axis, ids := range use.Cell.Box {
				sides[axis] = int(ids.Hi + 1)
			}
			break
		}
	}
	return sides
}

func (a *analyser) element(e *Element, neighbours ...[3]int) step {
	kernel, err := a.reader.ReadText(e.Source)
	if err != nil {
		return obstructed(err)
	}
	r := variant.Range{Dims: len(neighbours[0]), Global: [3]int{e.Length, 1, 1}, Local: [3]int{1, 1, 1}}
	if at := slices.IndexFunc(neighbours, func(sides [3]int) bool { return sides[0]*sides[1]*sides[2] == e.Length }); at >= 0 {
		r.Global = neighbours[at]
	}
	launch := variant.Launch{Kernel: kernel, Range: r, Args: slices.Clone(e.Args)}
	for _, side := range r.Global[:2] {
		launch.Args = append(launch.Args, variant.Arg{Arg: driver.Arg{Value: binary.LittleEndian.AppendUint64(nil, uint64(side))}, Frozen: true})
	}
	return a.analyse(launch)
}

func (a *analyser) analyse(launch variant.Launch) step {
	key := string(launch.AppendKey(nil))
	footprint, seen := a.footprints[key]
	if !seen {
		footprint = launch.Kernel.Footprint(&launch)
		a.footprints[key] = footprint
	}
	return step{launch, footprint}
}
