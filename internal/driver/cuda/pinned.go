package cuda

// #include "glue.h"
import "C"

import (
	"sync"
	"unsafe"
)

const (
	slotSize = 2 << 20
	maxSlots = maxCopiers + 4
	// Pinning a slot or the inbox takes over a millisecond, which so many bytes or small reads repay.
	bytesASlot, readsAnInbox = 32 << 20, 256
	// fewestSlots is what it takes to beat the driver's own copy.
	fewestSlots = 2
)

// pinned is host memory that the GPU can reach.
type pinned struct {
	data    []byte
	address uint64 // on the GPU
}

func (d *device) pin(bytes int) (pinned, error) {
	const doing = "pinning host memory"
	var host unsafe.Pointer
	if err := check(doing, C.kiln_cuMemHostAlloc(d.context, &host, C.size_t(bytes), C.CU_MEMHOSTALLOC_DEVICEMAP)); err != nil {
		return pinned{}, err
	}
	var address C.CUdeviceptr
	if err := check(doing, C.kiln_cuMemHostGetDevicePointer_v2(d.context, &address, host, 0)); err != nil {
		C.kiln_cuMemFreeHost(d.context, host)
		return pinned{}, err
	}
	return pinned{unsafe.Slice((*byte)(host), bytes), uint64(address)}, nil
}

func (p *pinned) free(d *device) {
	if p.data != nil {
		C.kiln_cuMemFreeHost(d.context, unsafe.Pointer(&p.data[0]))
		*p = pinned{}
	}
}

// slot holds one chunk of a transfer.
type slot struct {
	pinned
	idle    C.CUevent // completes when the GPU is done with it
	pending bool      // until that has been seen
}

func (s *slot) isIdle(d *device) bool {
	s.pending = s.pending && C.kiln_cuEventQuery(d.context, s.idle) != C.CUDA_SUCCESS
	return !s.pending
}

// pinnedPool is the memory that transfers pass through. Pinning is slow, so it grows only as transfers repay that.
type pinnedPool struct {
	inbox pinned // for small reads
	// staging is lent to a caller, whose transfers then pass through nothing else.
	staging pinned

	// moved counts the bytes of large transfers, and smallReads the other reads.
	moved, smallReads int

	mutex sync.Mutex
	slots []*slot // that no thread holds, longest unused first
	made  int
}

// Staging returns pinned memory.
func (d *device) Staging(bytes int) (_ []byte, err error) {
	if d.pinned.staging.data == nil {
		d.pinned.staging, err = d.pin(bytes)
	}
	return d.pinned.staging.data, err
}

func (p *pinned) holds(data []byte) bool {
	return uintptr(unsafe.Pointer(&data[0]))-uintptr(unsafe.Pointer(unsafe.SliceData(p.data))) < uintptr(len(p.data))
}

// earn counts a large transfer, and reports whether it is worth passing through slots.
func (s *pinnedPool) earn(bytes int) bool {
	s.moved += bytes
	return s.earned() >= fewestSlots
}

// earned returns how many slots there may be.
func (s *pinnedPool) earned() int { return min(s.moved/bytesASlot, maxSlots) }

// earnInbox counts a small read, and reports whether it is worth passing through the inbox.
func (s *pinnedPool) earnInbox() bool {
	s.smallReads++
	return s.smallReads > readsAnInbox
}

// take returns a slot that the GPU is done with. It prefers a new one to waiting.
func (s *pinnedPool) take(d *device) (*slot, error) {
	s.mutex.Lock()
	if len(s.slots) == 0 || s.made < s.earned() && !s.slots[0].isIdle(d) {
		defer s.mutex.Unlock()
		return s.newSlot(d)
	}
	oldest := s.slots[0]
	s.slots = s.slots[1:]
	s.mutex.Unlock()
	if oldest.pending {
		if err := d.wait(oldest.idle); err != nil {
			s.giveBack(oldest)
			return nil, err
		}
		oldest.pending = false
	}
	return oldest, nil
}

func (s *pinnedPool) newSlot(d *device) (*slot, error) {
	memory, err := d.pin(slotSize)
	if err != nil {
		return nil, err
	}
	idle, err := d.newEvent(C.CU_EVENT_DISABLE_TIMING)
	if err != nil {
		memory.free(d)
		return nil, err
	}
	s.made++
	return &slot{pinned: memory, idle: idle}, nil
}

func (s *pinnedPool) giveBack(used *slot) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.slots = append(s.slots, used)
}

func (s *pinnedPool) close(d *device) {
	s.inbox.free(d)
	s.staging.free(d)
	for _, unused := range s.slots {
		unused.free(d)
		C.kiln_cuEventDestroy_v2(d.context, unused.idle)
	}
}
