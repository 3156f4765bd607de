package compute

import (
	"errors"
	"fmt"
	"math/bits"

	"kiln/internal/driver"
)

const (
	allocationUnit   = 128
	largestSizeClass = 64 << 20
	maxPooledBlocks  = 4 * weightBudget
)

// pool keeps freed blocks by size. The queue is in order, so a block can be
// handed out again while work on its old contents is still pending.
type pool struct {
	blocks       map[int][]driver.Memory
	bytes, count int
}

// storage is a block of device memory, or an image.
type storage struct {
	resource
	memory driver.Memory
}

// MemoryStats counts a device's memory in bytes.
type MemoryStats struct {
	InUse  int // by buffers and images, those that only command buffers hold included
	Pooled int // freed, and kept for reuse
	Total  int
}

// MemoryStats reclaims what scripts have dropped and counts the rest.
func (d *Device) MemoryStats() MemoryStats {
	d.heap.collect()
	return MemoryStats{InUse: d.heap.inUse, Pooled: d.heap.pool.bytes + d.heap.retiredBytes, Total: d.info.Memory}
}

// OutOfMemoryError reports a refused allocation. The device is still usable.
type OutOfMemoryError struct {
	Asked, InUse int
	info         *driver.Info
}

func (e *OutOfMemoryError) Error() string {
	return fmt.Sprintf("out of device memory: asked for %d bytes with %d bytes in use; %s has %d, and at most %d in one allocation",
		e.Asked, e.InUse, e.info.Name, e.info.Memory, e.info.MaxAllocation)
}

func (*OutOfMemoryError) Unwrap() error { return driver.ErrOutOfMemory }

// allocate returns a block with one reference, and whether it is known to hold zeros.
func (d *Device) allocate(bytes int) (block *storage, zeroed bool, err error) {
	if err := d.Tidy(); err != nil {
		return nil, false, err
	}
	h := &d.heap
	size := d.blockSize(bytes)
	memory := h.pool.take(size)
	if memory == nil {
		if memory, err = d.allocateFresh(bytes, func() (driver.Memory, error) { return d.driver.Alloc(size) }); err != nil {
			return nil, false, err
		}
		zeroed = d.info.ZeroesMemory
	}
	h.inUse += size
	return &storage{resource{1, func() { h.recycle(memory, size) }}, memory}, zeroed, nil
}

// blockSize rounds a request up, so that near sizes share the pool's blocks.
func (d *Device) blockSize(bytes int) int {
	unit := allocationUnit
	switch {
	case d.info.Platform == driver.Oclgrind: // it checks accesses against the size allocated
		return bytes
	case d.info.Type != "cpu" && bytes <= largestSizeClass: // on a CPU the guard page must stay near
		unit = max(unit, 1<<bits.Len(uint(bytes))/16)
	}
	return (bytes + unit - 1) / unit * unit
}

// allocateFresh calls the driver, and once more after freeing all that can be freed.
func (d *Device) allocateFresh(bytes int, alloc func() (driver.Memory, error)) (driver.Memory, error) {
	h := &d.heap
	for retried := false; bytes <= d.info.MaxAllocation; retried = true {
		if h.inUse+h.pool.bytes+h.retiredBytes+bytes <= d.info.Memory {
			memory, err := alloc()
			if !errors.Is(err, driver.ErrOutOfMemory) {
				return memory, d.explainFault(err)
			}
		}
		if retried {
			break
		}
		h.collect()
		h.emptyPool()
		if err := d.finish(); err != nil {
			return nil, err
		}
	}
	return nil, &OutOfMemoryError{Asked: bytes, InUse: h.inUse, info: d.info}
}

// explainFault names the kernels in flight if err is a fault, which any driver call may report.
func (d *Device) explainFault(err error) error {
	if _, isFault := errors.AsType[*driver.Fault](err); isFault {
		return d.queue.explain(err)
	}
	return err
}

func (p *pool) take(size int) driver.Memory {
	blocks := p.blocks[size]
	if len(blocks) == 0 {
		return nil
	}
	last := len(blocks) - 1
	p.blocks[size] = blocks[:last]
	if last == 0 {
		delete(p.blocks, size)
	}
	p.bytes -= size
	p.count--
	return blocks[last]
}

func (h *heap) recycle(memory driver.Memory, size int) {
	h.inUse -= size
	p := &h.pool
	limit := 2 * h.budget
	if size > limit {
		h.retire(memory, size, 1)
		return
	}
	// Starting afresh lets the sizes now in use displace those of an earlier phase.
	if p.bytes+size > limit || p.count == maxPooledBlocks {
		h.emptyPool()
	}
	if p.blocks == nil {
		p.blocks = map[int][]driver.Memory{}
	}
	p.blocks[size] = append(p.blocks[size], memory)
	p.bytes += size
	p.count++
}

func (h *heap) emptyPool() {
	for size, blocks := range h.pool.blocks {
		for _, memory := range blocks {
			h.retire(memory, size, 1)
		}
	}
	h.pool = pool{}
}
