package compute

import (
	"kiln/internal/clsource"
	"kiln/internal/cltype"
	"kiln/internal/driver"
)

// Surroundings returns a buffer's Region with up to margin bytes of its allocation on each side.
func (b *Buffer) Surroundings(margin int) driver.Region {
	region := b.Region()
	if region.Size == 0 {
		return region
	}
	start, end := max(region.Offset-margin, 0), region.Offset+region.Size
	end = max(end, min(end+margin, b.block.Bytes))
	return driver.Region{Memory: region.Memory, Offset: start, Size: end - start}
}

// Fingerprint identifies the code that a request would be built into on this device, without building it.
// It is empty if equal requests may give other code.
func (d *Device) Fingerprint(request clsource.Request) (string, error) {
	return d.compiler.Fingerprint(request)
}

// BuildsOnThreads reports whether programs like this one are known to build in parallel within one process.
func (d *Device) BuildsOnThreads(request clsource.Request) bool {
	return d.compiler.BuildsOnThreads(request)
}

// Retyped is As for bytes that were copied from a buffer of type t, and so are known to suit it.
func (b *Buffer) Retyped(t *cltype.Type, paddedLanes bool) *Buffer {
	view := *b
	view.Type, view.Length, view.Shape = t, b.Bytes()/t.Size, []int{b.Bytes() / t.Size}
	view.PaddedLanes, view.isView = paddedLanes, true
	return &view
}
