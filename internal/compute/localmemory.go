package compute

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// stackForGroup is the private memory that a CPU's group may take: a quarter of a thread's usual stack.
const stackForGroup = 2 << 20

// localLimit is the bytes of local memory that a launch may take.
func (k *Kernel) localLimit() int {
	if k.Program.Vetted {
		return max(k.device.info.LocalMemory, k.device.info.VettedLocalMemory)
	}
	return k.device.info.LocalMemory
}

// localArrays returns the lengths of each local array that the launch has, innermost first.
func (c *Call) localArrays() [][]int {
	arrays := slices.Clone(c.Kernel.Facts.Storage.LocalArrays)
	for _, arg := range c.bound {
		if arg.localElements > 0 {
			arrays = append(arrays, []int{arg.localElements})
		}
	}
	return arrays
}

// groupBounds returns the most work-items, and the longest side, for which the kernel has memory. 0 is no bound.
func (c *Call) groupBounds() (items, side int) {
	lower := func(bound *int, to int) { *bound = min(cmp.Or(*bound, to), to) }
	for _, lengths := range c.localArrays() {
		elements := 1
		for _, length := range lengths {
			elements *= length
		}
		lower(&items, elements)
		lower(&side, slices.Min(lengths)) // any id may index any dimension
	}
	if private := c.Kernel.Facts.Storage.PrivateBytes; private > 0 && c.Kernel.device.info.Type == "cpu" {
		// Work-items that meet at a barrier keep their arrays side by side on one thread's stack.
		lower(&items, max(1, stackForGroup/private))
	}
	return items, side
}

// checkChoosable refuses to choose a size that is part of the kernel's algorithm.
func (c *Call) checkChoosable() error {
	k := c.Kernel
	switch {
	case k.Facts.NeedsSize != "" && (!c.Range.AnyLocal || k.Facts.LocalMemory):
		advice := `. If every power of two is right, pass {global, local: "any"}`
		if k.Facts.LocalMemory {
			advice = ""
		}
		return fmt.Errorf("the kernel %s, so its block size is part of its algorithm and Kiln does not guess it. Pass {grid, block}%s", k.Facts.NeedsSize, advice)
	case !k.Facts.LocalMemory:
		return nil
	case !c.Range.AnyLocal:
		return fmt.Errorf("the kernel uses local memory, so its group size is part of its algorithm and Kiln does not guess it. "+
			"Pass {global, local%s, or declare reqd_work_group_size. If every power of two is right, pass local: \"any\"", c.suggestedByArrays())
	case k.Info.LocalMemory+k.Facts.Storage.LocalBytes > 0 && !k.Facts.Storage.Known:
		return errors.New(`local: "any" must keep within the kernel's local arrays, and Kiln could not read their lengths; pass a local size`)
	}
	return nil
}

// suggestedByArrays ends the advice "{global, local" with the size of the smallest array, if there is one.
func (c *Call) suggestedByArrays() string {
	items, _ := c.groupBounds()
	if len(c.localArrays()) == 0 {
		return "}"
	}
	size := fmt.Sprint(items)
	if c.Range.Dims > 1 {
		arrays := c.localArrays()
		at := slices.IndexFunc(arrays, func(lengths []int) bool { return len(lengths) == c.Range.Dims })
		if at < 0 {
			return fmt.Sprintf("}, where its local arrays suggest %d work-items in all", items)
		}
		size = strings.ReplaceAll(fmt.Sprint(arrays[at]), " ", ", ")
	}
	return ": " + size + "}, which its local arrays suggest"
}
