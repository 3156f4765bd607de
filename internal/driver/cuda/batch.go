package cuda

/*
#cgo noescape kiln_launch_grids
#cgo nocallback kiln_launch_grids
#include "glue.h"
*/
import "C"

import (
	"fmt"
	"slices"
	"unsafe"

	"kiln/internal/driver"
	"kiln/internal/ptx"
)

// batch is a list of grids in the form that C takes; see kiln_grid.
type batch struct {
	grids  []C.kiln_grid
	values []uint64
	// last is the function of the newest grid, and lastKernel its kernel.
	last       *function
	lastKernel *kernel
}

func (b *batch) reset() { b.grids, b.values = b.grids[:0], b.values[:0] }

func (b *batch) valuesForC() *C.uint64_t { return (*C.uint64_t)(unsafe.SliceData(b.values)) }

// start begins a grid, whose parameters are added next.
func (b *batch) start(k *kernel, f *function, groups, groupSize [3]int) *C.kiln_grid {
	b.last, b.lastKernel = f, k
	b.grids = append(b.grids, C.kiln_grid{
		function: f.handle, at: C.size_t(len(b.values)), waits: C.bool(k.translated.Waits),
	})
	grid := &b.grids[len(b.grids)-1]
	if k.info.Prints() {
		grid.prints = C.uintptr_t(uintptr(unsafe.Pointer(k.program.device.printing.counts.Load())))
	}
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
func (b *batch) add(d *device, task *driver.Task) error {
	if task.Fetches() {
		return b.addSteered(d, task, nil)
	}
	return b.addPlain(d, task)
}

func (b *batch) addPlain(d *device, task *driver.Task) error {
	switch task.Kind {
	case driver.Copy:
		d.builtins.copy(b, addressOf(&task.Dst), addressOf(&task.Src), task.Dst.Size)
	case driver.Fill:
		d.builtins.fill(b, addressOf(&task.Dst), task.Dst.Size, task.Pattern)
	default:
		k := task.Kernel.(*kernel)
		f, err := k.functionFor(task)
		if err != nil {
			return fmt.Errorf("kernel %s: %w", k.info.Name, err)
		}
		b.addLaunch(k, f, task)
	}
	return nil
}

func (b *batch) addLaunch(k *kernel, f *function, launch *driver.Task) {
	grids := ptx.GridsOf(launch)
	for index := range grids.Count() {
		size, environment := grids.At(index)
		grid := b.start(k, f, size, launch.Local)
		grid.shared = C.uint(b.addArgs(k.translated.Params, launch.Args) + launch.Shared)
		if k.translated.TakesEnvironment {
			b.addEnvironment(&environment)
		}
	}
}

// addArgs appends a kernel's own parameters and returns the bytes of shared memory that they need.
func (b *batch) addArgs(params []ptx.Param, args []driver.Arg) (shared int) {
	for i := range args {
		switch arg, param := &args[i], &params[i]; param.Class {
		case driver.ByValue:
			b.addBytes(arg.Value)
		case driver.LocalPointer:
			// Offset 0 stays empty because on some GPUs it is the null pointer.
			offset := roundUp(max(shared, 1), max(param.Align, ptx.MinLocalAlign))
			b.addWords(uint64(offset))
			shared = offset + arg.Size
		default:
			b.addWords(addressOf(&arg.Region))
		}
	}
	return shared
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
