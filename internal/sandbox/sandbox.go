// Package sandbox runs work on stand-ins for the memory that it may write, so that the
// real buffers and images never change, whatever interrupts it.
package sandbox

import (
	"hash/maphash"
	"slices"

	"kiln/internal/driver"
	"kiln/internal/plan"
)

const (
	// standInAlignment keeps every view as well aligned in a stand-in as in its source.
	standInAlignment = 4096
	// maxSlack bounds the spare room after a stand-in, of which watchedSlack bytes count as its contents.
	maxSlack, watchedSlack = 64 << 20, 4096
	digestChunk            = 8 << 20
)

// Margin is how far a kernel may stray from a view of this size and still find memory, as it would in the view's buffer.
func Margin(size int) int { return size/8 + standInAlignment }

// Device is where a sandbox gets memory and runs work.
type Device interface {
	// Alloc returns memory with stale contents, and what frees it. If like is an image, it is another such.
	Alloc(bytes int, like driver.Memory) (memory driver.Memory, free func(), err error)
	IsImage(driver.Memory) bool
	MaxAllocation() int
	Submit(...driver.Task) error
	Read(from driver.Region, into []byte) error
}

// Sandbox holds the stand-ins. Arguments that share memory share one.
type Sandbox struct {
	device   Device
	outer    *Sandbox
	standIns []*standIn
	bySource map[driver.Memory]*standIn
	frees    []func()
	seed     maphash.Seed
	chunk    []byte
}

// standIn replaces the used part of one allocation, or an image.
type standIn struct {
	source  driver.Region
	written bool
	// buffer holds the copy and its slack. For an image it carries pixels to and from image.
	buffer, image driver.Region
}

// New copies what a node uses, as it is in outer or, if that is nil, in reality.
// Each buffer gets zeroed room to be overrun until it is growth times its size.
func New(device Device, outer *Sandbox, node *plan.Node, growth int) (*Sandbox, error) {
	s := &Sandbox{device: device, outer: outer, bySource: map[driver.Memory]*standIn{}, seed: maphash.MakeSeed()}
	for leaf := range node.Leaves() {
		for i := range leaf.Tasks {
			for _, use := range leaf.AppendUses(nil, &leaf.Tasks[i]) {
				s.include(outer.Translate(use.Region), use.Writes)
			}
		}
	}
	s.standIns = slices.DeleteFunc(s.standIns, func(in *standIn) bool {
		unneeded := !in.written && (growth == 1 || device.IsImage(in.source.Memory))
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

func (s *Sandbox) include(region driver.Region, written bool) {
	in := s.bySource[region.Memory]
	if in == nil {
		in = &standIn{source: region}
		s.bySource[region.Memory], s.standIns = in, append(s.standIns, in)
	}
	// A stencil over a view may reach a little way before it.
	start := min(in.source.Offset, max(region.Offset-Margin(region.Size), 0)) &^ (standInAlignment - 1)
	end := max(in.source.Offset+in.source.Size, region.Offset+region.Size)
	in.source.Offset, in.source.Size, in.written = start, end-start, in.written || written
}

func (s *Sandbox) allocate(growth int) (err error) {
	for _, in := range s.standIns {
		size := in.source.Size
		if !s.device.IsImage(in.source.Memory) {
			size += min((growth-1)*size, maxSlack, s.device.MaxAllocation()-size)
		} else if in.image, err = s.alloc(size, in.source.Memory); err != nil {
			return err
		}
		if in.buffer, err = s.alloc(size, nil); err != nil {
			return err
		}
	}
	return nil
}

func (s *Sandbox) alloc(bytes int, like driver.Memory) (driver.Region, error) {
	memory, free, err := s.device.Alloc(bytes, like)
	if err == nil {
		s.frees = append(s.frees, free)
	}
	return driver.Region{Memory: memory, Size: bytes}, err
}

// Release frees the stand-ins.
func (s *Sandbox) Release() {
	for _, free := range s.frees {
		free()
	}
	s.frees = nil
}

// Translate returns what stands in for a real region. A nil sandbox is reality.
func (s *Sandbox) Translate(region driver.Region) driver.Region {
	if s == nil {
		return region
	}
	region = s.outer.Translate(region)
	switch in := s.bySource[region.Memory]; {
	case in == nil:
		return region
	case in.image.Memory != nil:
		return in.image
	default:
		return in.buffer.Within(region.Offset-in.source.Offset, region.Size)
	}
}

// TranslateAll returns tasks that work on the stand-ins.
func (s *Sandbox) TranslateAll(tasks []driver.Task) []driver.Task {
	tasks = driver.CloneAll(tasks)
	for i := range tasks {
		task := &tasks[i]
		task.Dst, task.Src = s.Translate(task.Dst), s.Translate(task.Src)
		for j := range task.Args {
			task.Args[j].Region = s.Translate(task.Args[j].Region)
		}
	}
	return tasks
}

// Run submits the tasks of a node that writes no more than the sandbox's own.
func (s *Sandbox) Run(node *plan.Node) error {
	for leaf := range node.Leaves() {
		if err := s.device.Submit(s.TranslateAll(leaf.Tasks)...); err != nil {
			return err
		}
	}
	return nil
}

// Restore gives stand-ins their first contents again: those marked in which, or all if it is nil.
func (s *Sandbox) Restore(which []bool) error {
	var tasks []driver.Task
	for i, in := range s.standIns {
		switch size := in.source.Size; {
		case which != nil && !which[i]:
		case in.image.Memory != nil:
			tasks = append(tasks,
				driver.Task{Kind: driver.CopyFromImage, Dst: in.buffer, Src: in.source},
				driver.Task{Kind: driver.CopyToImage, Dst: in.image, Src: in.buffer})
		default:
			tasks = append(tasks, driver.CopyOf(in.buffer.Within(0, size), in.source))
			if slack := in.buffer.Within(size, in.buffer.Size-size); which == nil && slack.Size > 0 {
				tasks = append(tasks, driver.Task{Kind: driver.Fill, Dst: slack, Pattern: []byte{0}})
			}
		}
	}
	return s.device.Submit(tasks...)
}

// Digests returns a hash of each stand-in's contents.
func (s *Sandbox) Digests() ([]uint64, error) {
	digests := make([]uint64, len(s.standIns))
	for i, in := range s.standIns {
		if in.image.Memory != nil {
			if err := s.device.Submit(driver.Task{Kind: driver.CopyFromImage, Dst: in.buffer, Src: in.image}); err != nil {
				return nil, err
			}
		}
		var hash maphash.Hash
		hash.SetSeed(s.seed)
		for done, size := 0, min(in.buffer.Size, in.source.Size+watchedSlack); in.written && done < size; done += digestChunk {
			length := min(size-done, digestChunk)
			s.chunk = slices.Grow(s.chunk[:0], length)[:length]
			if err := s.device.Read(in.buffer.Within(done, length), s.chunk); err != nil {
				return nil, err
			}
			_, _ = hash.Write(s.chunk) // never fails
		}
		digests[i] = hash.Sum64()
	}
	return digests, nil
}
