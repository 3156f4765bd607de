package opencl

import (
	"errors"
	"os"
	"unsafe"

	"golang.org/x/sys/unix"
)

// region is the part of the address space in which CPU buffers lie, terabytes from all else.
//
// A guard page stops only the thread that walks into it. In a launch that is far too large,
// the driver's other threads start well past the guard, and must find nothing of Go's or the
// driver's there. The region is not reserved, so it does not count against ulimit -v.
type region struct {
	start      unsafe.Pointer
	size, next int
}

// choose takes a sixteenth of the address space (8 TiB on x86-64), and leaves as much between it
// and where Linux is mapping things. Go's heap and the program lie much lower still.
func (r *region) choose() error {
	page := os.Getpagesize()
	probe, err := mapAt(nil, page, 0)
	if err != nil {
		return err
	}
	distance := roundUp(int(uintptr(probe)/16), page)
	r.start, r.size = unsafe.Add(probe, -2*distance), distance
	return unix.MunmapPtr(probe, uintptr(page))
}

// take maps zeroed pages after the last ones taken, going round the region and past what is in use.
func (r *region) take(length int) ([]byte, error) {
	if r.size == 0 {
		if err := r.choose(); err != nil {
			return nil, err
		}
	}
	var pages unsafe.Pointer
	err := error(unix.EEXIST)
	for step := length; step <= r.size && errors.Is(err, unix.EEXIST); step *= 2 {
		if r.next+length > r.size {
			r.next = 0
		}
		if pages, err = mapAt(unsafe.Add(r.start, r.next), length, unix.MAP_FIXED_NOREPLACE); err == nil {
			r.next += length
		} else {
			r.next += step
		}
	}
	if errors.Is(err, unix.EEXIST) { // a small address space may leave the region no room
		pages, err = mapAt(nil, length, 0)
	}
	if err != nil {
		return nil, err
	}
	return unsafe.Slice((*byte)(pages), length), nil
}

func mapAt(address unsafe.Pointer, length, flags int) (unsafe.Pointer, error) {
	return unix.MmapPtr(-1, 0, address, uintptr(length), unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANONYMOUS|flags)
}

// unmap fails only for want of mappings, which crowd prevents.
func unmap(mapping []byte) { _ = unix.MunmapPtr(unsafe.Pointer(&mapping[0]), uintptr(len(mapping))) }
