package opencl

import (
	"fmt"
	"slices"

	"kiln/internal/driver"
)

// needsView reports whether a kernel cannot simply be given the whole of a region's memory.
func (m *memory) needsView(region driver.Region, class driver.Class) bool {
	limit := m.device.info.ConstantMemory
	return region.Offset != 0 || class == driver.ConstantPointer && m.bytes > limit && region.Size <= limit
}

// copyConstants serves devices with pointViews, where a constant argument, whose size matters,
// cannot be a view. It returns copies of such views to scratch buffers followed by a launch
// that reads those, or nil if there are none. The queue's order lets all launches share the buffers.
func (d *Device) copyConstants(launch *driver.Task) ([]driver.Task, error) {
	var copies []driver.Task
	var args []driver.Arg
	info := launch.Kernel.Info()
	for i := range launch.Args {
		if info.Params[i].Class != driver.ConstantPointer {
			continue
		}
		region := launch.Args[i].Region
		if m, _ := region.Memory.(*memory); m == nil || region.Size == 0 || !m.needsView(region, driver.ConstantPointer) {
			continue
		}
		if region.Size > d.info.ConstantMemory {
			return nil, fmt.Errorf("kernel %s, parameter %s: %d bytes exceed the constant memory of %d",
				info.Name, info.Params[i].Name, region.Size, d.info.ConstantMemory)
		}
		scratch, err := d.scratchFor(len(copies), region.Size)
		if err != nil {
			return nil, err
		}
		if args == nil {
			args = slices.Clone(launch.Args)
		}
		args[i].Region = driver.Region{Memory: scratch, Size: region.Size}
		fetch := driver.Task{Kind: driver.Copy, Dst: args[i].Region, Src: region}
		if isFar(&fetch) {
			if fetch, err = d.far.launchFor(d, &fetch); err != nil {
				return nil, err
			}
		}
		copies = append(copies, fetch)
	}
	if copies == nil {
		return nil, nil
	}
	substituted := *launch
	substituted.Args = args
	return append(copies, substituted), nil
}

// scratchFor returns the buffer for a launch's nth copied argument.
// It is hardly larger than needed, because a launch's constants share one limit.
func (d *Device) scratchFor(nth, bytes int) (driver.Memory, error) {
	key := [2]int{nth, roundUp(bytes, 256)}
	if d.scratch[key] == nil {
		scratch, err := d.Alloc(key[1])
		if err != nil {
			return nil, err
		}
		d.scratch[key] = scratch
	}
	return d.scratch[key], nil
}
