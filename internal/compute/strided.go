package compute

import (
	"fmt"
	"slices"
)

// Through has produce fill a contiguous stand-in, and copies that to the buffer, all as one command.
func (b *Buffer) Through(command Command, produce func(standIn *Buffer) error) error {
	standIn, err := b.device.NewScratch(b.Type, b.Shape...)
	if err != nil {
		return err
	}
	defer standIn.Release()
	return b.device.Group(command, func() error {
		if err := produce(standIn); err != nil {
			return err
		}
		return b.Copy(standIn)
	})
}

func (b *Buffer) copyStrided(source *Buffer) error {
	command, to, from := Command{Kind: "copy", Bytes: b.Bytes()}, b, source
	if b.SameElements(source) {
		return b.device.move("copy", b.Bytes(), nil)
	}
	if b.Contiguous() {
		to = b.derived(source.Type, 0, source.Shape, nil)
	} else if source.Contiguous() {
		from = source.derived(b.Type, 0, b.Shape, nil)
	}
	if to.Type != from.Type || !slices.Equal(to.Shape, from.Shape) || to.Overlaps(from) {
		return b.Through(command, func(standIn *Buffer) error { return standIn.Copy(source) })
	}
	return b.device.Group(command, func() error { return moveElements(to, from, nil) })
}

func (b *Buffer) fillStrided(element []byte) error {
	element = slices.Repeat(element, b.Type.Size/len(element))
	return b.device.Group(Command{Kind: "fill", Bytes: b.Bytes()}, func() error {
		if size := len(element); widestUnit%size == 0 && b.offset%size == 0 {
			return moveElements(b, nil, slices.Repeat(element, widestUnit/size))
		}
		seed, err := b.device.bytesBuffer(element)
		if err != nil {
			return err
		}
		defer seed.Release()
		return moveElements(b, seed.derived(b.Type, 0, b.Shape, make([]int, len(b.Shape))), nil)
	})
}

func (b *Buffer) readStrided(into []byte, offset int) error {
	packed, err := b.device.NewScratch(b.Type, len(into)/b.Type.Size)
	if err != nil {
		return err
	}
	defer packed.Release()
	if err := b.pairBoxes(offset, len(into), packed, func(box, part *Buffer) error { return part.Copy(box) }); err != nil {
		return err
	}
	return packed.Read(into, 0)
}

func (b *Buffer) writeStrided(data []byte, offset int) error {
	packed, err := b.device.bytesBuffer(data)
	if err != nil {
		return err
	}
	defer packed.Release()
	return b.device.Group(Command{Kind: "write", Bytes: len(data)}, func() error {
		return b.pairBoxes(offset, len(data), packed, (*Buffer).Copy)
	})
}

// pairBoxes divides some bytes of the elements into a few views, and gives each to visit with its part of packed.
func (b *Buffer) pairBoxes(offset, bytes int, packed *Buffer, visit func(box, part *Buffer) error) error {
	size := b.Type.Size
	if offset%size != 0 || bytes%size != 0 {
		return fmt.Errorf("a view that is not contiguous moves only whole elements, and %s takes %d bytes", b.Type.Name, size)
	}
	for next, end := offset/size, (offset+bytes)/size; next < end; {
		// The box takes whole steps along the outermost axis that allows one.
		axis, step, skip := -1, b.Length, 0
		for axis < 0 || next%step != 0 || step > end-next {
			axis++
			step /= b.Shape[axis]
			skip += next / step % b.Shape[axis] * b.strides[axis]
		}
		shape := slices.Clone(b.Shape[axis:])
		shape[0] = min(shape[0]-next/step%shape[0], (end-next)/step)
		box := b.derived(b.Type, skip*size, shape, b.strides[axis:])
		if err := visit(box, packed.derived(b.Type, next*size-offset, shape, nil)); err != nil {
			return err
		}
		next += box.Length
	}
	return nil
}
