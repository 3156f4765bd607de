package ptx

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"kiln/internal/driver"
)

// Environment is what NVIDIA's OpenCL puts in %envreg0 to %envreg9. A range that is
// too large for one grid runs as several, which differ in FirstGroup and FirstItem.
type Environment struct {
	FirstGroup [3]uint32
	FirstItem  [3]uint32 // the global offset plus the items before FirstGroup
	Groups     [3]uint32 // of the whole range
	Dims       uint32
}

const (
	environmentWords = 10
	firstGroupsWord  = 6
	// maxGrids bounds the grids of one launch, and with that the memory that describes them.
	maxGrids = 1 << 16
)

// maxGroups bounds a grid.
var maxGroups = [3]int{math.MaxInt32, math.MaxUint16, math.MaxUint16}

// Grids is a launch's range, cut as NVIDIA's OpenCL cuts it.
type Grids struct {
	launch              *driver.Task
	local, groups, cuts [3]int
}

// GridsOf takes a local size that is left to the driver for the one that makes the most grids.
func GridsOf(launch *driver.Task) Grids {
	g := Grids{launch: launch, local: launch.Local}
	if g.local[0] == 0 {
		g.local = [3]int{launch.Global[0], 1, 1}
	}
	for axis, global := range launch.Global {
		g.groups[axis] = global / g.local[axis]
		g.cuts[axis] = (g.groups[axis]-1)/maxGroups[axis] + 1
	}
	return g
}

// Count returns the number of grids.
func (g *Grids) Count() int { return g.cuts[1] * g.cuts[2] }

// At returns a grid's size in groups, and what its kernel must be told.
func (g *Grids) At(index int) (size [3]int, environment Environment) {
	environment.Dims = uint32(g.launch.Dims)
	for axis, cut := range [3]int{0, index % g.cuts[1], index / g.cuts[1]} {
		first := cut * maxGroups[axis]
		size[axis] = min(g.groups[axis]-first, maxGroups[axis])
		environment.FirstGroup[axis] = uint32(first)
		environment.FirstItem[axis] = uint32(g.launch.Offset[axis] + first*g.local[axis])
		environment.Groups[axis] = uint32(g.groups[axis])
	}
	return size, environment
}

// CheckLaunch refuses what the compiler's code cannot run rightly, through either driver.
// That code keeps the Environment, and get_global_size, in 32 signed bits.
func CheckLaunch(kernel *driver.KernelInfo, launch *driver.Task) error {
	spell := func(size [3]int) string {
		return strings.ReplaceAll(strings.Trim(fmt.Sprint(size[:launch.Dims]), "[]"), " ", "x")
	}
	if slices.Max(launch.Offset[:]) > math.MaxInt32 {
		return fmt.Errorf("offset %s is past this device's limit of 2^31 - 1; pass the start as an argument", spell(launch.Offset))
	}
	g, known := GridsOf(launch), kernel.Analysis
	for axis, global := range launch.Global {
		switch {
		case global > math.MaxInt32 && (known == nil || known.ReadsGlobalSize[axis]):
			return fmt.Errorf("get_global_size cannot return %s on this device, whose limit is 2^31 - 1; pass the size as a ulong argument", spell(launch.Global))
		case g.groups[axis] > math.MaxInt32 || launch.Offset[axis]+(g.cuts[axis]-1)*maxGroups[axis]*g.local[axis] > math.MaxInt32:
			return fmt.Errorf("%d groups in dimension %d are more than NVIDIA's 32-bit ids can number", g.groups[axis], axis)
		}
	}
	if known != nil && known.PrintedValues > mostPrinted {
		return fmt.Errorf("a printf takes at most %d values on this device, not %d, counting each lane of a vector; split it into several", mostPrinted, known.PrintedValues)
	}
	if g.Count() > maxGrids {
		return fmt.Errorf("%d by %d groups are more than can be launched", g.groups[1], g.groups[2])
	}
	for i, arg := range launch.Args {
		if param := kernel.Params[i]; known != nil && param.Class == driver.ByValue && known.Sizes[i] != 0 && len(arg.Value) != known.Sizes[i] {
			return fmt.Errorf("parameter %s takes %d bytes, not %d", param.Name, known.Sizes[i], len(arg.Value))
		}
	}
	return nil
}
