package compute

import (
	"hash/maphash"
	"slices"
	"time"

	"kiln/internal/cltype"
	"kiln/internal/driver"
)

const (
	// standInAlignment keeps every view as well aligned in a stand-in as in its source.
	standInAlignment = 4096
	// maxSlack bounds the spare room after a stand-in, of which watchedSlack bytes count as its contents.
	maxSlack, watchedSlack = 64 << 20, 4096
	digestChunk            = 8 << 20
)

// Sandbox runs ops on stand-ins for the memory that they may write, so that the
// real buffers and images never change, whatever interrupts it. Arguments that
// share memory share a stand-in.
type Sandbox struct {
	device   *Device
	outer    *Sandbox
	standIns []*standIn
	bySource map[driver.Memory]*standIn
	seed     maphash.Seed
	chunk    []byte
}

// standIn replaces the used part of one allocation, or an image.
type standIn struct {
	source  driver.Region
	written bool
	isImage bool
	// buffer holds the copy and its slack. For an image it carries pixels to and from image.
	buffer *Buffer
	image  driver.Memory
}

// NewSandbox copies what ops use, as it is in outer or, if that is nil, in reality.
// Each buffer gets zeroed room to be overrun until it is growth times its size.
func (d *Device) NewSandbox(outer *Sandbox, ops []*Op, growth int) (*Sandbox, error) {
	if err := d.mayWait("tuning"); err != nil {
		return nil, err
	}
	s := &Sandbox{device: d, outer: outer, bySource: map[driver.Memory]*standIn{}, seed: maphash.MakeSeed()}
	for _, op := range ops {
		s.include(op)
	}
	s.standIns = slices.DeleteFunc(s.standIns, func(in *standIn) bool {
		unneeded := !in.written && (growth == 1 || in.isImage)
		if unneeded {
			delete(s.bySource, in.source.Memory)
		}
		return unneeded
	})
	err := s.allocate(growth)
	if err == nil {
		err = s.Restore(nil)
	}
	if err != nil {
		s.Release()
		return nil, err
	}
	return s, nil
}

func (s *Sandbox) include(op *Op) {
	if op.Call != nil {
		// Not its commands: those may work on aligned copies, which are scratch already.
		s.includeArgs(op.Call.args, op.Call.Kernel.Info.Params)
		return
	}
	for _, command := range op.Commands {
		if command.Kind == driver.Launch {
			s.includeArgs(command.Args, command.Kernel.Info().Params)
		}
		s.includeRegion(command.Src, false)
		s.includeRegion(command.Dst, true)
	}
}

func (s *Sandbox) includeArgs(args []driver.Arg, params []driver.Param) {
	for i, arg := range args {
		s.includeRegion(arg.Region, !params[i].ReadOnly)
	}
}

func (s *Sandbox) includeRegion(region driver.Region, written bool) {
	if region.Memory == nil {
		return
	}
	region = s.outer.translate(region)
	in := s.bySource[region.Memory]
	if in == nil {
		in = &standIn{source: region}
		_, in.isImage = s.device.imageLayouts[region.Memory]
		s.bySource[region.Memory], s.standIns = in, append(s.standIns, in)
	}
	start := min(in.source.Offset, region.Offset) &^ (standInAlignment - 1)
	end := max(in.source.Offset+in.source.Size, region.Offset+region.Size)
	in.source.Offset, in.source.Size, in.written = start, end-start, in.written || written
}

func (s *Sandbox) allocate(growth int) (err error) {
	d := s.device
	for _, in := range s.standIns {
		size := in.source.Size
		if in.isImage {
			layout := d.imageLayouts[in.source.Memory]
			if in.image, err = d.allocateFresh(size, func() (driver.Memory, error) { return d.driver.NewImage(layout) }); err != nil {
				return err
			}
			d.imageLayouts[in.image] = layout
		} else {
			size += min((growth-1)*size, maxSlack, d.info.MaxAllocation-size)
		}
		if in.buffer, err = d.NewScratch(cltype.UChar.Type(), size); err != nil {
			return err
		}
	}
	return nil
}

// Release frees the stand-ins.
func (s *Sandbox) Release() {
	for _, in := range s.standIns {
		if in.buffer != nil {
			in.buffer.Release()
		}
		if in.image != nil {
			delete(s.device.imageLayouts, in.image)
			s.device.heap.retire(in.image, in.source.Size, 1)
		}
	}
	s.standIns = nil
}

// translate returns what stands in for a real region. A nil sandbox is reality.
func (s *Sandbox) translate(region driver.Region) driver.Region {
	if s == nil {
		return region
	}
	region = s.outer.translate(region)
	switch in := s.bySource[region.Memory]; {
	case in == nil:
		return region
	case in.isImage:
		return driver.Region{Memory: in.image, Size: region.Size}
	default:
		return within(in.buffer.Region(), region.Offset-in.source.Offset, region.Size)
	}
}

// Run issues one of the sandbox's ops, or the same launch with another local size.
func (s *Sandbox) Run(op *Op) error {
	commands := cloneCommands(op.Commands)
	for i := range commands {
		c := &commands[i]
		c.Dst, c.Src = s.translate(c.Dst), s.translate(c.Src)
		for j := range c.Args {
			c.Args[j].Region = s.translate(c.Args[j].Region)
		}
	}
	return s.device.submit(&Op{Commands: commands, kernels: op.kernels})
}

// Time is Run that waits, and returns the device's time.
func (s *Sandbox) Time(op *Op) (time.Duration, error) {
	return s.device.Time(func() error { return s.Run(op) })
}

// Restore gives stand-ins their first contents again: those marked in which, or all if it is nil.
func (s *Sandbox) Restore(which []bool) error {
	var commands []driver.Command
	for i, in := range s.standIns {
		if which != nil && !which[i] {
			continue
		}
		whole := in.buffer.Region()
		if in.isImage {
			commands = append(commands,
				driver.Command{Kind: driver.CopyFromImage, Dst: whole, Src: in.source},
				driver.Command{Kind: driver.CopyToImage, Dst: s.imageOf(in), Src: whole})
			continue
		}
		commands = append(commands, copyCommand(within(whole, 0, in.source.Size), in.source))
		if slack := within(whole, in.source.Size, whole.Size-in.source.Size); which == nil && slack.Size > 0 {
			commands = append(commands, driver.Command{Kind: driver.Fill, Dst: slack, Pattern: fillPattern([]byte{0}, slack)})
		}
	}
	return s.device.submit(&Op{Commands: commands})
}

func (*Sandbox) imageOf(in *standIn) driver.Region {
	return driver.Region{Memory: in.image, Size: in.source.Size}
}

// Digests returns a hash of each stand-in's contents.
func (s *Sandbox) Digests() ([]uint64, error) {
	digests := make([]uint64, len(s.standIns))
	for i, in := range s.standIns {
		if in.isImage {
			pixels := driver.Command{Kind: driver.CopyFromImage, Dst: in.buffer.Region(), Src: s.imageOf(in)}
			if err := s.device.submit(&Op{Commands: []driver.Command{pixels}}); err != nil {
				return nil, err
			}
		}
		var hash maphash.Hash
		hash.SetSeed(s.seed)
		for done, size := 0, min(in.buffer.Bytes(), in.source.Size+watchedSlack); in.written && done < size; done += digestChunk {
			length := min(size-done, digestChunk)
			s.chunk = slices.Grow(s.chunk[:0], length)[:length]
			if err := in.buffer.Read(s.chunk, done); err != nil {
				return nil, err
			}
			_, _ = hash.Write(s.chunk) // never fails
		}
		digests[i] = hash.Sum64()
	}
	return digests, nil
}

// Snapshot returns a new buffer with what now stands in for a buffer or image argument, or nil for any other.
func (s *Sandbox) Snapshot(c *Call, index int) (*Buffer, error) {
	elem, region := c.bound[index].elem, c.args[index].Region
	if elem == nil {
		return nil, nil
	}
	b, err := s.device.NewScratch(elem, region.Size/elem.Size)
	if err != nil {
		return nil, err
	}
	command := copyCommand(b.Region(), s.translate(region))
	if c.Kernel.Params[index].Class == driver.ImageParam {
		command.Kind = driver.CopyFromImage
	}
	return b.keptIf(s.device.submit(&Op{Commands: []driver.Command{command}}))
}
