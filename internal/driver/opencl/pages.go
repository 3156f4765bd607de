package opencl

import (
	"fmt"
	"os"
	"sync"
	"unsafe"

	"golang.org/x/sys/unix"

	"kiln/internal/driver"
)

const (
	bufferAlignment = 128
	guardPages      = 4
	hugePageBytes   = 2 << 20
	vetEvery        = 64 << 20
	// madviseGuardInstall is MADV_GUARD_INSTALL of Linux 6.13: a guard that costs no mapping.
	madviseGuardInstall = 102
)

// block is the zeroed memory of one buffer, between two guards that fault when touched.
type block struct {
	data    []byte
	mapping []byte
}

// pageAllocator maps the buffers of all CPU devices.
//
// Linux allows a process about 65,000 mappings. Neighbouring blocks merge into one, but a
// hole or an mprotect guard splits them, so with many blocks about the allocator makes neither.
type pageAllocator struct {
	sync.Mutex
	region region
	live   map[*block]struct{}
	bytes  int
	vetted int              // what bytes may grow to before Linux is asked again
	spare  map[int][][]byte // emptied mappings, by length
}

var hostPages pageAllocator

// crowd is the number of blocks above which mappings are saved.
var crowd = sync.OnceValue(func() int { return readNumber("/proc/sys/vm/max_map_count", "", 65530) / 4 })

func roundUp(n, multiple int) int { return (n + multiple - 1) / multiple * multiple }

func guardBytes() int { return guardPages * os.Getpagesize() }

// allocate counts bytes against capacity because Linux finds pages only when they are touched.
func (a *pageAllocator) allocate(bytes, capacity int) (*block, error) {
	a.Lock()
	defer a.Unlock()
	if a.bytes+bytes > a.vetted {
		a.vetted = min(hostCapacity(a.bytes), a.bytes+bytes+vetEvery)
	}
	if bytes > min(capacity, a.vetted)-a.bytes {
		return nil, driver.ErrOutOfMemory
	}
	mapping, err := a.takeMapping(roundUp(bytes, os.Getpagesize()) + 2*guardBytes())
	if err != nil {
		return nil, fmt.Errorf("%w (mmap: %w)", driver.ErrOutOfMemory, err)
	}
	start := len(mapping) - guardBytes() - roundUp(bytes, bufferAlignment)
	b := &block{data: mapping[start : start+bytes], mapping: mapping}
	if a.live == nil {
		a.live, a.spare = map[*block]struct{}{}, map[int][][]byte{}
	}
	a.live[b] = struct{}{}
	a.bytes += bytes
	return b, nil
}

func (a *pageAllocator) takeMapping(length int) ([]byte, error) {
	if spare := a.spare[length]; len(spare) > 0 {
		a.spare[length] = spare[:len(spare)-1]
		return spare[len(spare)-1], nil
	}
	mapping, err := a.region.take(length)
	if err != nil {
		return nil, err
	}
	// A buffer still works without its guards or its huge pages.
	for _, guard := range [][]byte{mapping[:guardBytes()], mapping[length-guardBytes():]} {
		if unix.Madvise(guard, madviseGuardInstall) != nil && (len(a.live) < crowd() || length >= hugePageBytes) {
			_ = unix.Mprotect(guard, unix.PROT_NONE)
		}
	}
	if length >= 2*hugePageBytes {
		_ = unix.Madvise(mapping, unix.MADV_HUGEPAGE)
	}
	return mapping, nil
}

func (a *pageAllocator) free(b *block) {
	a.Lock()
	defer a.Unlock()
	delete(a.live, b)
	a.bytes -= len(b.data)
	a.vetted = min(a.vetted, a.bytes+vetEvery)
	length := len(b.mapping)
	if len(a.live) >= crowd() && length < hugePageBytes && unix.Madvise(b.mapping, unix.MADV_DONTNEED) == nil {
		a.spare[length] = append(a.spare[length], b.mapping)
		return
	}
	unmap(b.mapping)
	if len(a.live) < crowd()/2 {
		for length, mappings := range a.spare {
			for _, mapping := range mappings {
				unmap(mapping)
			}
			delete(a.spare, length)
		}
	}
}

func addressOf(bytes []byte) uintptr { return uintptr(unsafe.Pointer(unsafe.SliceData(bytes))) }

// locate describes an address that lies in a buffer's guard.
func (a *pageAllocator) locate(address uintptr) (place string, ok bool) {
	a.Lock()
	defer a.Unlock()
	for b := range a.live {
		if address-addressOf(b.mapping) >= uintptr(len(b.mapping)) {
			continue
		}
		if address < addressOf(b.data) {
			return "before the start of a buffer", true
		}
		return "past the end of a buffer", true
	}
	return "", false
}
