package compute

import (
	"bytes"
	"fmt"
	"math/bits"

	"kiln/internal/cltype"
	"kiln/internal/driver"
)

const (
	maxFillPattern = 128
	// crossingChunk bounds the host memory of a copy between devices.
	crossingChunk = 64 << 20
)

// Read waits for earlier work and fills into, starting at a byte offset.
func (b *Buffer) Read(into []byte, offset int) error {
	from, err := b.byteRange(offset, len(into))
	if err != nil {
		return err
	}
	if err := b.device.mayWait("read()"); err != nil {
		return err
	}
	if len(into) == 0 {
		return b.device.finish()
	}
	return b.device.read(from, into)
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
		return d.issue(&Op{Kind: "write"})
	case !d.Recording():
		return d.write(to, data)
	}
	snapshot, err := d.bytesBuffer(data)
	if err != nil {
		return err
	}
	defer snapshot.Release()
	return d.move("write", len(data), []driver.Command{copyCommand(to, snapshot.Region())}, b, snapshot)
}

func (b *Buffer) byteRange(offset, size int) (driver.Region, error) {
	if b.Released() {
		return driver.Region{}, errReleased
	}
	if offset < 0 || size > b.Bytes()-offset {
		return driver.Region{}, fmt.Errorf("%d elements at offset %d do not fit a buffer of %d", size/b.Type.Size, offset/b.Type.Size, b.Length)
	}
	return within(b.Region(), offset, size), nil
}

// Fill sets every element to the bytes of one.
func (b *Buffer) Fill(element []byte) error {
	if b.Released() {
		return errReleased
	}
	d, to := b.device, b.Region()
	if to.Size == 0 {
		return d.issue(&Op{Kind: "fill"})
	}
	if pattern := fillPattern(element, to); pattern != nil {
		return d.move("fill", to.Size, []driver.Command{{Kind: driver.Fill, Dst: to, Pattern: pattern}}, b)
	}
	// No pattern fits, so place one element and double the filled part until it covers the buffer.
	seed, err := d.bytesBuffer(element)
	if err != nil {
		return err
	}
	defer seed.Release()
	commands := []driver.Command{copyCommand(within(to, 0, len(element)), seed.Region())}
	for done := len(element); done < to.Size; done *= 2 {
		size := min(done, to.Size-done)
		commands = append(commands, copyCommand(within(to, done, size), within(to, 0, size)))
	}
	return d.move("fill", to.Size, commands, b, seed)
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
	}
	d, to, from := b.device, b.Region(), source.Region()
	if to == from {
		return d.issue(&Op{Kind: "copy", Bytes: to.Size})
	}
	if !to.Overlaps(from) {
		return d.move("copy", to.Size, []driver.Command{copyCommand(to, from)}, b, source)
	}
	scratch, err := d.NewScratch(cltype.UChar.Type(), to.Size)
	if err != nil {
		return err
	}
	defer scratch.Release()
	commands := []driver.Command{copyCommand(scratch.Region(), from), copyCommand(to, scratch.Region())}
	return d.move("copy", to.Size, commands, b, scratch)
}

func (b *Buffer) copyAcross(source *Buffer) error {
	if err := b.device.mayWait("copy() between devices"); err != nil {
		return err
	}
	chunk := make([]byte, min(b.Bytes(), crossingChunk))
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

// move issues commands that are not launches.
func (d *Device) move(kind string, bytes int, commands []driver.Command, buffers ...*Buffer) error {
	op := Op{Kind: kind, Bytes: bytes, Commands: commands}
	for _, b := range buffers {
		op.holds = append(op.holds, &b.block.resource)
	}
	return d.issue(&op)
}

func copyCommand(to, from driver.Region) driver.Command {
	return driver.Command{Kind: driver.Copy, Dst: to, Src: from}
}

func within(r driver.Region, offset, size int) driver.Region {
	return driver.Region{Memory: r.Memory, Offset: r.Offset + offset, Size: size}
}
