package opencl

import (
	"bytes"
	_ "embed"
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"sync"

	"kiln/internal/driver"
)

//go:embed far.cl
var farSource string

const farItems, farGroup, farPattern = 1 << 18, 256, 128

// farKernels stand in for NVIDIA's own copies and fills past 2 GiB, where
// those leave bytes unchanged and report success, or fault.
type farKernels struct {
	mutex   sync.Mutex
	program driver.Program // built at first use
}

func isFar(transfer *driver.Task) bool {
	return (transfer.Kind == driver.Copy || transfer.Kind == driver.Fill) &&
		max(transfer.Dst.Offset, transfer.Src.Offset)+transfer.Dst.Size > math.MaxInt32
}

// launchFor returns a launch that does what a copy or fill does.
func (f *farKernels) launchFor(d *Device, transfer *driver.Task) (launch driver.Task, err error) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	if f.program == nil {
		if f.program, err = d.Build(driver.Source{Text: farSource, Options: fmt.Sprintf("-DITEMS=%dUL", farItems)}); err != nil {
			return launch, err
		}
	}
	whole := func(r driver.Region) driver.Arg {
		return driver.Arg{Region: driver.Region{Memory: r.Memory, Size: r.Offset + r.Size}}
	}
	ulong := func(n int) driver.Arg { return driver.Arg{Value: binary.NativeEndian.AppendUint64(nil, uint64(n))} }

	name, args := "far_copy", []driver.Arg{whole(transfer.Dst), ulong(transfer.Dst.Offset), ulong(transfer.Dst.Size)}
	if transfer.Kind == driver.Fill {
		name, args = "far_fill", append(args, driver.Arg{Value: bytes.Repeat(transfer.Pattern, farPattern/len(transfer.Pattern))})
	} else {
		args = append(args, whole(transfer.Src), ulong(transfer.Src.Offset))
	}
	kernels := f.program.Kernels()
	return driver.Task{
		Kind: driver.Launch, Kernel: kernels[slices.IndexFunc(kernels, func(k driver.Kernel) bool { return k.Info().Name == name })],
		Args: args, Dims: 1, Global: [3]int{farItems, 1, 1}, Local: [3]int{farGroup, 1, 1},
	}, nil
}

func (f *farKernels) release() {
	if f.program != nil {
		f.program.Release()
	}
}
