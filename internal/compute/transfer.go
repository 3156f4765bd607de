package compute

import (
	"bytes"
	"fmt"
	"math/bits"

	"kiln/internal/cltype"
	"kiln/internal/driver"
	"kiln/internal/plan"
)

const (
	maxFillPattern = 128
	// crossingChunk bounds the host memory of a copy between devices.
	crossingChunk = 64 << 20
)

// Read waits for earlier work and fills into, starting at a byte offset.
// As in Write, the offset counts the bytes of the elements, row after row, and not the gaps between them.
func (b *Buffer) Read(into []byte, offset int) error {
	from, err := b.byteRange(offset, len(into))
	if err != nil {
		return err
	}
	if err := b.device.MayWait("read()"); err != nil {
		return err
	}
	if len(into) == 0 {
		return b.device.Sync()
	}
	if !b.Contiguous() {
		return b.readStrided(into, offset)
	}
	return b.device.waited(b.device.Queue.Read(from, into))
}

// Write stores data at a byte offset. A recording keeps a snapshot of data on the device.
func (b *Buffer) Write(data []byte, offset int) error {
	to, err := b.byteRange(offset, len(data))
	if err != nil {
		return err
	}
	d := b.device
	switch {
	case len(data) == 0:
		return d.move("write", 0, nil)
	case !b.Contiguous():
		return b.writeStrided(data, offset)
	case !d.Recording():
		return d.Queue.Write(to, data)
	}
	snapshot, err := d.bytesBuffer(data)
	if err != nil {
		return err
	}
	defer snapshot.Release()
	return d.move("write", len(data), []driver.Task{driver.CopyOf(to, snapshot.Region())}, b, snapshot)
}

func (b *Buffer) byteRange(offset, size int) (driver.Region, error) {
	if b.Released() {
		return driver.Region{}, errReleased
	}
	if offset < 0 || size > b.Bytes()-offset {
		return driver.Region{}, fmt.Errorf("%d elements at offset %d do not fit a buffer of %d", size/b.Type.Size, offset/b.Type.Size, b.Length)
	}
	return b.Region().Within(offset, size), nil
}

// Fill sets every element to the bytes of one.
func (b *Buffer) Fill(element []byte) error {
	if b.Released() {
		return errReleased
	}
	d, to := b.device, b.Region()
	if to.Size == 0 {
		return d.move("fill", 0, nil)
	}
	if !b.Contiguous() {
		return b.fillStrided(element)
	}
	if pattern := fillPattern(element, to); pattern != nil {
		return d.move("fill", to.Size, []driver.Task{{Kind: driver.Fill, Dst: to, Pattern: pattern}}, b)
	}
	// No pattern fits, so place one element and double the filled part until it covers the buffer.
	seed, err := d.bytesBuffer(element)
	if err != nil {
		return err
	}
	defer seed.Release()
	tasks := []driver.Task{driver.CopyOf(to.Within(0, len(element)), seed.Region())}
	for done := len(element); done < to.Size; done *= 2 {
		size := min(done, to.Size-done)
		tasks = append(tasks, driver.CopyOf(to.Within(done, size), to.Within(0, size)))
	}
	return d.move("fill", to.Size, tasks, b, seed)
}

// fillPattern returns a pattern that drivers take and that repeats element over to, or nil.
func fillPattern(element []byte, to driver.Region) []byte {
	widest := min(maxFillPattern, 1<<bits.TrailingZeros(uint(to.Offset|to.Size)))
	for size := 1; size <= widest && len(element)%size == 0; size *= 2 {
		if bytes.Equal(element[size:], element[:len(element)-size]) {
			// Drivers fill four bytes at a time faster than one.
			return bytes.Repeat(element[:size], max(1, min(4, widest)/size))
		}
	}
	return nil
}

// Copy makes the buffer's contents those of source, which may overlap it or be on another device.
// If the shapes differ, elements pair up row after row.
func (b *Buffer) Copy(source *Buffer) error {
	switch {
	case b.Released() || source.Released():
		return errReleased
	case !source.Type.Suits(b.Type):
		return fmt.Errorf("a %s buffer cannot be copied into a %s buffer; as() gives the same bytes as another type", source.Type.Name, b.Type.Name)
	case source.Bytes() != b.Bytes():
		return fmt.Errorf("the source has %d %s but the destination %d %s; choose a part with subarray()", source.Length, source.Type.Name, b.Length, b.Type.Name)
	case source.device != b.device:
		return b.copyAcross(source)
	case !b.Contiguous() || !source.Contiguous():
		return b.copyStrided(source)
	}
	d, to, from := b.device, b.Region(), source.Region()
	if to == from {
		return d.move("copy", to.Size, nil)
	}
	if !to.Overlaps(from) {
		return d.move("copy", to.Size, []driver.Task{driver.CopyOf(to, from)}, b, source)
	}
	scratch, err := d.NewScratch(cltype.UChar.Type(), to.Size)
	if err != nil {
		return err
	}
	defer scratch.Release()
	tasks := []driver.Task{driver.CopyOf(scratch.Region(), from), driver.CopyOf(to, scratch.Region())}
	return d.move("copy", to.Size, tasks, b, scratch)
}

func (b *Buffer) copyAcross(source *Buffer) error {
	if err := b.device.MayWait("copy() between devices"); err != nil {
		return err
	}
	// A strided view moves whole elements only.
	whole := max(b.Type.Size, source.Type.Size)
	chunk := make([]byte, min(b.Bytes(), max(1, crossingChunk/whole)*whole))
	for done := 0; done < b.Bytes(); done += len(chunk) {
		chunk = chunk[:min(len(chunk), b.Bytes()-done)]
		if err := source.Read(chunk, done); err != nil {
			return err
		}
		if err := b.Write(chunk, done); err != nil {
			return err
		}
	}
	return nil
}

func (d *Device) bytesBuffer(data []byte) (*Buffer, error) {
	return d.BufferFrom(cltype.UChar.Type(), data, len(data))
}

// move issues tasks that are no launches as one command.
func (d *Device) move(kind string, bytes int, tasks []driver.Task, buffers ...*Buffer) error {
	switch {
	case d.Recording():
		command := &Command{Kind: kind, Bytes: bytes, Node: plan.Node{Tasks: driver.CloneAll(tasks)}}
		if len(tasks) == 1 {
			command.Node.Element = plan.MoveElement(&command.Node.Tasks[0], buffers[0].Type.Size)
		}
		for _, b := range buffers {
			command.holds = append(command.holds, &b.block.Resource)
		}
		return d.Record(command)
	case len(tasks) == 0:
		return d.Queue.Err()
	}
	return d.Queue.Submit(tasks...)
}
