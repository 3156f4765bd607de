package compute

import (
	"errors"
	"fmt"
	"slices"

	"kiln/internal/display"
	"kiln/internal/driver"
	"kiln/lws"
)

// Limits on a launch.
const (
	MaxWorkItems = 1 << 48
	// MaxGroups bounds the work-groups along one dimension.
	MaxGroups = 1<<31 - 1
)

// Range is a launch's work-items. Past Dims, Global and a given Local hold 1, and Offset 0.
type Range struct {
	lws.Range
	// Local is all zero when Kiln is to choose.
	Local [3]int
	// DriverLocal leaves the local size to the OpenCL driver at every launch.
	DriverLocal bool
	// AnyLocal is the user's word that the kernel is right for any power of two along each side.
	AnyLocal bool
	// HasShared says that Shared was given: the bytes of dynamic shared memory for each group.
	HasShared bool
	Shared    int
}

// Range1 is a one-dimensional range.
func Range1(n int) Range { return Range{Range: lws.Range{Dims: 1, Global: [3]int{n, 1, 1}}} }

// WithLocal returns the range with an explicit local size.
func (r Range) WithLocal(local ...int) Range {
	r.Local = [3]int{1, 1, 1}
	copy(r.Local[:], local)
	return r
}

// Globals returns the global size in the range's own dimensions.
func (r *Range) Globals() []int { return slices.Clone(r.Global[:r.Dims]) }

// Offsets returns the global offset in the range's own dimensions.
func (r *Range) Offsets() []int { return slices.Clone(r.Offset[:r.Dims]) }

// Empty reports whether there are no work-items.
func (r *Range) Empty() bool { return slices.Contains(r.Global[:], 0) }

func (r *Range) check() error {
	items := 1
	for i, size := range r.Global {
		if size < 0 || r.Offset[i] < 0 || r.Offset[i] > MaxWorkItems || size > MaxWorkItems/items {
			return fmt.Errorf("global size %s at offset %s is outside the limits: 0 to 2^48 work-items", FormatSize(r.Globals()), FormatSize(r.Offsets()))
		}
		items *= max(1, size)
	}
	return nil
}

// checkShared holds a range's dynamic shared memory against what the kernel declares.
func (k *Kernel) checkShared(r *Range) error {
	switch {
	case k.Facts.TakesShared && !r.HasShared && r.Shared == 0:
		return errors.New("the kernel has an extern __shared__ array; give its size in bytes, as in {grid, block, shared}")
	case r.Shared < 0:
		return fmt.Errorf("shared is a number of bytes, and cannot be %d", r.Shared)
	case r.Shared > 0 && k.Program.Language() == driver.OpenCLC:
		return errors.New("shared is for extern __shared__ arrays, which OpenCL C does not have; pass gpu.local(type, length) for a local pointer")
	}
	return nil
}

// checkLocal holds an explicit or required size against the range and the limits.
func (k *Kernel) checkLocal(r *Range, local [3]int, origin string) error {
	info, dims := k.device.info, r.Dims
	for dims < len(local) && slices.Max(local[dims:]) > 1 {
		dims++
	}
	size := origin + " " + FormatSize(local[:dims])
	if required := k.Info.RequiredSize; required != [3]int{} && local != required {
		return fmt.Errorf("%s differs from the kernel's reqd_work_group_size %s", size, FormatSize(required[:]))
	}
	for i := range local {
		if local[i] < 1 || local[i] > info.MaxWorkItemSizes[i] {
			return fmt.Errorf("%s is outside the device's limits: at least 1 and at most %s", size, FormatSize(info.MaxWorkItemSizes[:dims]))
		}
		if r.Global[i]%local[i] != 0 {
			return fmt.Errorf("%s does not divide global size %s; round the global size up to a multiple and check the index in the kernel", size, FormatSize(r.Globals()))
		}
	}
	if items := local[0] * local[1] * local[2]; items > k.Info.GroupLimit {
		return fmt.Errorf("%s has %d work-items, but this kernel runs at most %d in a group on %s", size, items, k.Info.GroupLimit, info.Name)
	}
	return nil
}

// checkParts holds the launches that cover a range against Kiln's limits and the back end's.
func (c *Call) checkParts(parts []lws.Part) error {
	for _, part := range parts {
		for i, local := range part.Local {
			if local > 0 && part.Global[i]/local > MaxGroups {
				return fmt.Errorf("global size %d in groups of %d makes more than the limit of %d groups along a dimension", part.Global[i], local, MaxGroups)
			}
		}
	}
	for _, task := range c.appendLaunches(nil, parts, c.args) {
		if err := c.Kernel.Code.Check(&task); err != nil {
			return err
		}
	}
	return nil
}

// FormatSize spells a size as in "16x8".
func FormatSize(size []int) string { return display.Size(size) }
