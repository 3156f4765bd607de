package survey

import (
	"cmp"
	"fmt"
	"slices"

	"kiln/internal/compute"
	"kiln/internal/driver"
)

const (
	// A maths library's rare paths take about this much private memory, and cost nothing.
	harmlessPrivateBytes = 64
	// Below this occupancy a GPU seldom hides the time that memory takes.
	lowOccupancy = 0.5
)

func remarksOnMemory(info *driver.Info, r driver.Resources) []string {
	remarks := []string{}
	switch {
	case r.Spills > 0:
		remarks = append(remarks, fmt.Sprintf("It spills %d bytes from registers to memory. Keep fewer values alive at once, or unroll less.", r.Spills))
	case r.PrivateMemory > harmlessPrivateBytes && info.Type != "cpu":
		remarks = append(remarks, fmt.Sprintf("Each work-item keeps %d bytes in memory, not in registers. "+
			"A private array stays in registers only if every index is known when compiling.", r.PrivateMemory))
	}
	return remarks
}

// remarksOnStrides speaks of the first strided load and store through each pointer.
func remarksOnStrides(k *compute.Kernel) (remarks []string) {
	var told []driver.Stride
	for _, stride := range k.Strided() {
		kind := driver.Stride{Param: stride.Param, Writes: stride.Writes}
		if slices.Contains(told, kind) {
			continue
		}
		told = append(told, kind)
		kindName, place, gap := "load", stride.Text, "a whole row"
		if stride.Writes {
			kindName = "store"
		}
		if place == "" && stride.Param >= 0 && stride.Param < len(k.Params) {
			place = "parameter " + k.Params[stride.Param].Name
		}
		if stride.Bytes != driver.Unknown {
			gap = fmt.Sprint(stride.Bytes, " bytes")
		}
		remarks = append(remarks, fmt.Sprintf("A strided %s: neighbouring work-items are %s apart in %s.", kindName, gap, cmp.Or(place, "global memory")))
	}
	if last := len(remarks) - 1; last >= 0 {
		remarks[last] += " Memory is fastest when they are side by side."
	}
	return remarks
}

func remarksOnLaunch(info *driver.Info, launch *compute.Occupancy) (remarks []string) {
	r, local := launch.Residency, launch.Choice.Local
	items := local[0] * local[1] * local[2]
	switch {
	case items == 0: // the driver chooses
		return nil
	case launch.Groups < info.ComputeUnits:
		remarks = append(remarks, fmt.Sprintf("A small grid: with %s, %d of the %d compute units get no work.",
			count(launch.Groups, "group"), info.ComputeUnits-launch.Groups, info.ComputeUnits))
	case r == nil || r.Fraction >= lowOccupancy:
	case r.Limit == driver.ByRange:
		remarks = append(remarks, fmt.Sprintf("A small grid: it has %d groups, and the device could run %d at once.", launch.Groups, r.Groups*info.ComputeUnits))
	default:
		cause := map[driver.Limit]string{
			driver.ByRegisters:   "its registers leave",
			driver.ByLocalMemory: "its local memory leaves",
			driver.ByGroupSize:   "there is",
		}[r.Limit]
		remarks = append(remarks, fmt.Sprintf("Occupancy is low: %s room for only %s of %d on a compute unit.", cause, count(r.Groups, "group"), items))
	}
	if width := info.SubgroupSize; width > 1 && items%width != 0 && info.Type != "cpu" {
		remarks = append(remarks, fmt.Sprintf("A group of %d leaves lanes idle, since work-items run %d at a time.", items, width))
	}
	return remarks
}

func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}
