package cuda

/*
#cgo noescape kiln_launch_grids
#cgo nocallback kiln_launch_grids
#include "glue.h"
*/
import "C"

import (
	"fmt"
	"math"
	"slices"
	"unsafe"

	"kiln/internal/driver"
	"kiln/internal/ptx"
)

// maxGroups bounds a CUDA grid.
var maxGroups = [3]int{math.MaxInt32, math.MaxUint16, math.MaxUint16}

// maxGrids bounds the grids of one launch, and with that the memory that describes them.
const maxGrids = 1 << 16

// batch is a list of grids in the form that C takes; see kiln_grid.
type batch struct {
	grids  []C.kiln_grid
	values []uint64
	// last is the function of the newest grid.
	last *function
}

func (b *batch) reset() { b.grids, b.values = b.grids[:0], b.values[:0] }

func (b *batch) valuesForC() *C.uint64_t { return (*C.uint64_t)(unsafe.SliceData(b.values)) }

// start begins a grid, whose parameters are added next.
func (b *batch) start(k *kernel, f *function, groups, groupSize [3]int) *C.kiln_grid {
	b.last = f
	b.grids = append(b.grids, C.kiln_grid{
		function: f.handle, at: C.size_t(len(b.values)), waits: C.bool(k.translated.Waits), prints: C.bool(k.translated.Prints),
	})
	grid := &b.grids[len(b.grids)-1]
	for axis := range groups {
		grid.groups[axis], grid.group_size[axis] = C.uint(groups[axis]), C.uint(groupSize[axis])
	}
	return grid
}

func (b *batch) addWords(words ...uint64) {
	for _, word := range words {
		b.values = append(b.values, 1, word)
	}
	b.grids[len(b.grids)-1].param_count += C.uint(len(words))
}

func (b *batch) addBytes(value []byte) {
	const wordSize = 8
	words, at := divideUp(len(value), wordSize), len(b.values)
	b.values = slices.Grow(b.values, 1+words)[:at+1+words]
	b.values[at] = uint64(words)
	copy(unsafe.Slice((*byte)(unsafe.Pointer(&b.values[at+1])), len(value)), value)
	b.grids[len(b.grids)-1].param_count++
}

func (b *batch) addEnvironment(environment *ptx.Environment) {
	b.addBytes(unsafe.Slice((*byte)(unsafe.Pointer(environment)), unsafe.Sizeof(*environment)))
}

// add appends the grids of a launch, copy or fill.
func (b *batch) add(d *device, command *driver.Command) error {
	switch command.Kind {
	case driver.Copy:
		d.builtins.copy(b, addressOf(&command.Dst), addressOf(&command.Src), command.Dst.Size)
	case driver.Fill:
		d.builtins.fill(b, addressOf(&command.Dst), command.Dst.Size, command.Pattern)
	default:
		k := command.Kernel.(*kernel)
		if err := k.checkRange(command); err != nil {
			return err
		}
		if err := b.addLaunch(k, command); err != nil {
			return fmt.Errorf("kernel %s: %w", k.info.Name, err)
		}
	}
	return nil
}

// addLaunch cuts a range into grids as NVIDIA's OpenCL does.
func (b *batch) addLaunch(k *kernel, launch *driver.Command) error {
	local := launch.Local
	f, err := k.functionFor(local[0] * local[1] * local[2])
	if err != nil {
		return err
	}
	environment := ptx.Environment{Dims: uint32(launch.Dims)}
	var groups, cuts [3]int
	for axis := range groups {
		groups[axis] = launch.Global[axis] / local[axis]
		cuts[axis] = divideUp(groups[axis], maxGroups[axis])
		environment.Groups[axis] = uint32(groups[axis])
		if launch.Offset[axis]+(cuts[axis]-1)*maxGroups[axis]*local[axis] > math.MaxInt32 || groups[axis] > math.MaxInt32 {
			return fmt.Errorf("%d groups in dimension %d are more than NVIDIA's 32-bit ids can number", groups[axis], axis)
		}
	}
	if cuts[1]*cuts[2] > maxGrids {
		return fmt.Errorf("%d by %d groups are more than can be launched", groups[1], groups[2])
	}
	for piece := range cuts[1] * cuts[2] {
		var size [3]int
		for axis, cut := range [3]int{0, piece % cuts[1], piece / cuts[1]} {
			first := cut * maxGroups[axis]
			size[axis] = min(groups[axis]-first, maxGroups[axis])
			environment.FirstGroup[axis] = uint32(first)
			environment.FirstItem[axis] = uint32(launch.Offset[axis] + first*local[axis])
		}
		grid := b.start(k, f, size, local)
		shared, err := b.addArgs(k, launch.Args)
		if err == nil && shared > f.maxShared {
			err = f.allowShared(k.program.device, shared)
		}
		if err != nil {
			return err
		}
		grid.shared = C.uint(shared)
		if k.translated.TakesEnvironment {
			b.addEnvironment(&environment)
		}
	}
	return nil
}

// addArgs appends a kernel's own parameters and returns the bytes of shared memory that they need.
func (b *batch) addArgs(k *kernel, args []driver.Arg) (shared int, err error) {
	for i := range args {
		switch arg, param := &args[i], &k.translated.Params[i]; param.Space {
		case ptx.Value:
			if len(arg.Value) != param.Size {
				return 0, fmt.Errorf("parameter %s takes %d bytes, not %d", k.info.Params[i].Name, param.Size, len(arg.Value))
			}
			b.addBytes(arg.Value)
		case ptx.Local:
			// Offset 0 stays empty because on some GPUs it is the null pointer.
			offset := roundUp(max(shared, 1), max(param.Align, ptx.MinLocalAlign))
			b.addWords(uint64(offset))
			shared = offset + arg.Size
		default:
			b.addWords(addressOf(&arg.Region))
		}
	}
	return shared, nil
}

// launch queues the grids in order, times times over.
func (b *batch) launch(d *device, times int) error {
	return check("launching a kernel",
		C.kiln_launch_grids(d.context, d.stream, &b.grids[0], C.size_t(len(b.grids)), b.valuesForC(), C.size_t(times)))
}

// replace puts the grids of another launch of the same kernel in the place of those from first on.
func (b *batch) replace(first int, with *batch) {
	start := b.grids[first].at
	copy(b.values[start:], with.values)
	for i, grid := range with.grids {
		grid.at += start
		b.grids[first+i] = grid
	}
}
