package compute

import (
	_ "embed"
	"errors"
	"fmt"
	"math/bits"
	"slices"

	"kiln/internal/clsource"
	"kiln/internal/cltype"
	"kiln/internal/strided"
)

const (
	// widestUnit is the most bytes that a work-item moves at once.
	widestUnit = 16
	wideGroup  = 256
)

//go:embed move.cl
var moveSource string

// OwnGroup is the work-group size of Kiln's own kernels. It is 1 on a CPU, where each work-item loops over memory of its own.
func (d *Device) OwnGroup() int {
	if d.info.Type != "cpu" && min(d.info.MaxWorkGroupSize, d.info.MaxWorkItemSizes[0]) >= wideGroup {
		return wideGroup
	}
	return 1
}

// moveElements copies between views of one type and shape that do not overlap.
// Without a source it stores a pattern of widestUnit bytes, which repeats one element.
func moveElements(to, from *Buffer, pattern []byte) error {
	d, views, spans := to.device, []*Buffer{to, from}, []any{nil, nil}
	walk := strided.Walk{Shape: append(slices.Clone(to.Shape), to.Type.Size)}
	for i, b := range views {
		view := strided.View{Strides: make([]int, len(walk.Shape))}
		if b != nil {
			view = b.byteWalk().Views[0]
			region := b.Region()
			span, start := b.derived(cltype.UChar.Type(), region.Offset-b.offset, []int{region.Size}, nil).Span()
			spans[i], view.Start = span, start+b.offset-region.Offset
		}
		walk.Views = append(walk.Views, view)
	}
	walk, unit := inUnits(walk.Simplified(), from != nil)
	if pattern == nil {
		pattern = make([]byte, widestUnit)
	}
	k, err := d.moveKernel(walk.Form())
	if err != nil {
		return err
	}
	call := k.NewCall()
	defer call.Done()
	if err := errors.Join(call.Set(0, spans[0]), call.Set(1, spans[1]), call.Set(2, pattern), call.Set(3, unit)); err != nil {
		return err
	}
	return call.LaunchWalk(walk, d.OwnGroup(), d.OwnGroup()*d.moveItems())
}

// inUnits turns a walk over bytes into one over the widest units that keep to its rows and are aligned.
func inUnits(walk strided.Walk, hasSource bool) (_ strided.Walk, unit int) {
	last := len(walk.Shape) - 1
	if last < 0 || walk.Views[0].Strides[last] != 1 || hasSource && walk.Views[1].Strides[last] != 1 {
		return walk, 1
	}
	all := widestUnit | walk.Shape[last]
	for _, view := range walk.Views {
		all |= view.Start
		for _, stride := range view.Strides[:last] {
			all |= stride
		}
	}
	unit = 1 << bits.TrailingZeros(uint(all))
	walk.Shape[last] /= unit
	for i, view := range walk.Views {
		walk.Views[i].Start /= unit
		for axis := range last {
			view.Strides[axis] /= unit
		}
	}
	return walk.Simplified(), unit
}

// moveItems is how many units each work-item moves.
func (d *Device) moveItems() int {
	if d.OwnGroup() == 1 {
		return 8192
	}
	return 4
}

func (d *Device) moveKernel(form strided.Form) (*Kernel, error) {
	if k := d.movers[form]; k != nil {
		return k, nil
	}
	located := d.moveItems()
	if d.OwnGroup() == 1 {
		located = 1
	}
	text := fmt.Sprintf("#define GROUP %d\n#define ITEMS %d\n#define LOCATED %d\n", d.OwnGroup(), d.moveItems(), located) + form.Source() + moveSource
	program, err := d.Compile(clsource.Request{Vetted: true, Text: text, Script: "kiln", Line: 1})
	if err != nil {
		return nil, err
	}
	if d.movers == nil {
		d.movers = map[strided.Form]*Kernel{}
	}
	d.movers[form] = program.Kernels[0]
	return program.Kernels[0], nil
}

// LaunchWalk launches a kernel whose other arguments are set, and end in WALK_PARAMS. Each group takes a tile of elements.
func (c *Call) LaunchWalk(walk strided.Walk, group, tile int) error {
	form := walk.Form()
	for _, piece := range walk.Pieces(group == 1) {
		data := form.Encode(piece)
		for i, arg := range c.args[len(c.args)-form.Chunks():] {
			copy(arg.Value, data[i*strided.ChunkBytes:])
		}
		c.Range = Range1((piece.Count() + tile - 1) / tile * group)
		if err := c.Launch(); err != nil {
			return err
		}
	}
	return nil
}
