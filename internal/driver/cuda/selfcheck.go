package cuda

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"

	"kiln/internal/driver"
)

var errSelfCheck = errors.New("the CUDA route failed its self-check")

// checkedRanges differ in every number that a kernel can ask for, and include ones cut into several grids.
var checkedRanges = []driver.Task{
	{Dims: 1, Global: [3]int{96, 1, 1}, Local: [3]int{32, 1, 1}, Offset: [3]int{5, 0, 0}},
	{Dims: 2, Global: [3]int{1, 2 * 65600, 1}, Local: [3]int{1, 2, 1}, Offset: [3]int{0, 7, 0}},
	{Dims: 3, Global: [3]int{10, 21, 44}, Local: [3]int{2, 3, 4}, Offset: [3]int{100, 200, 300}},
	{Dims: 3, Global: [3]int{1, 1, 2 * 65600}, Local: [3]int{1, 1, 2}, Offset: [3]int{1, 2, 3}},
}

// checkSelf confirms what NVIDIA does not document: that translated code
// computes what OpenCL does, and that the two sides see the same memory.
func (d *device) checkSelf() error {
	const tableSize, wordSize = 512, 8
	for _, launch := range checkedRanges {
		size := wordSize * launch.Global[0] * launch.Global[1] * launch.Global[2]
		memory, err := d.Alloc(tableSize + size)
		if err != nil {
			return err
		}
		table, out := driver.Region{Memory: memory, Size: tableSize}, driver.Region{Memory: memory, Offset: tableSize, Size: size}
		launch.Kernel = d.builtins.selfCheck
		launch.Args = []driver.Arg{
			{Region: out},
			{Region: table},
			{Region: driver.Region{Size: wordSize * launch.Local[0] * launch.Local[1] * launch.Local[2]}},
			{Value: []byte{9}},
			{Value: bytes.Repeat([]byte{1, 2, 3, 4}, 16)},
		}
		err = d.Write(table, []byte("four odd factors"))
		if err == nil {
			err = d.compareSides(&launch, out)
		}
		err = cmp.Or(err, d.Finish())
		memory.Release()
		if err != nil {
			return err
		}
	}
	return nil
}

// compareSides runs a launch on each side, and clears and reads its output on the CUDA side.
func (d *device) compareSides(launch *driver.Task, out driver.Region) error {
	var results [2][]byte
	for i, submit := range []func(*driver.Task) error{d.Submit, d.submitToOpenCL} {
		results[i] = make([]byte, out.Size)
		err := cmp.Or(
			d.Submit(&driver.Task{Kind: driver.Fill, Dst: out, Pattern: []byte{0}}),
			submit(launch),
			d.enter(cudaSide),
			d.Read(out, results[i]),
		)
		if err != nil {
			return err
		}
	}
	if last := results[0][out.Size-8]; last == 0 || !slices.Equal(results[0], results[1]) {
		return fmt.Errorf("%w over the range %v", errSelfCheck, launch.Global)
	}
	return nil
}
