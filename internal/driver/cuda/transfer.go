package cuda

// #include "glue.h"
import "C"

import (
	"cmp"
	"runtime"
	"sync"
	"sync/atomic"
	"unsafe"

	"kiln/internal/driver"
)

const (
	// maxSmallTransfer is the most that the driver writes into the stream itself, without waiting.
	maxSmallTransfer = 64 << 10
	// maxOpenCLTransfer is where the gain from pinned memory outweighs a change of sides.
	maxOpenCLTransfer = 2 << 20
	minChunk          = 256 << 10
	// readWeight is how much more a read gains from threads than a write, since it often fills fresh pages.
	readWeight = 3

	// Waking a thread is slow, so only long transfers get as many as it takes to fill the bus.
	baseCopiers    = 4
	bytesPerCopier = 8 << 20
	maxCopiers     = 12
)

// route enters the side that a transfer should use, and returns the region as that side knows it.
func (d *device) route(region driver.Region, bytes int) (_ driver.Region, on side, err error) {
	if _, isBuffer := region.Memory.(*buffer); !isBuffer || d.side() == openCLSide && bytes <= maxOpenCLTransfer && !isVariable(&region) {
		on = openCLSide
		if region, err = d.share(region); err != nil {
			return region, on, err
		}
	}
	return region, on, d.enter(on)
}

// Write copies data to the device in queue order.
func (d *device) Write(to driver.Region, data []byte) error {
	to, on, err := d.route(to, len(data))
	switch {
	case err != nil || len(data) == 0:
		return err
	case on == openCLSide:
		return d.opencl.Write(to, data)
	case len(data) <= maxSmallTransfer || d.pinned.staging.holds(data):
		return d.upload(addressOf(&to), data)
	case !d.pinned.earn(len(data)):
		d.gate.open() // since the driver may wait for the stream
		return d.upload(addressOf(&to), data)
	}
	return d.inChunks(addressOf(&to), data, func(s *slot, address uint64, chunk []byte) error {
		C.kiln_copy_to_pinned(unsafe.Pointer(&s.data[0]), unsafe.Pointer(&chunk[0]), C.size_t(len(chunk)))
		if err := d.upload(address, s.data[:len(chunk)]); err != nil {
			return err
		}
		s.pending = true
		return d.record(s.idle)
	})
}

func (d *device) upload(to uint64, data []byte) error {
	return check("writing a buffer",
		C.kiln_cuMemcpyHtoDAsync_v2(d.context, C.CUdeviceptr(to), unsafe.Pointer(&data[0]), C.size_t(len(data)), d.stream))
}

func (d *device) download(into []byte, from uint64) error {
	return check("reading a buffer",
		C.kiln_cuMemcpyDtoHAsync_v2(d.context, unsafe.Pointer(&into[0]), C.CUdeviceptr(from), C.size_t(len(into)), d.stream))
}

// Read copies from the device after all earlier work.
func (d *device) Read(from driver.Region, into []byte) error {
	busy := d.busy.Load()
	from, on, err := d.route(from, len(into))
	switch {
	case err != nil:
		return err
	case on == openCLSide:
		return d.opencl.Read(from, into)
	case len(into) > 0 && d.pinned.staging.holds(into):
		return cmp.Or(d.download(into, addressOf(&from)), d.Finish())
	case len(into) > 0 && len(into) <= maxSmallTransfer && d.pinned.earnInbox():
		return d.readSmall(addressOf(&from), into, busy)
	}
	if err := d.Finish(); err != nil || len(into) == 0 {
		return err
	}
	if len(into) <= maxSmallTransfer || !d.pinned.earn(readWeight*len(into)) {
		return cmp.Or(d.download(into, addressOf(&from)), d.Finish())
	}
	return d.inChunks(addressOf(&from), into, func(s *slot, address uint64, chunk []byte) error {
		if err := cmp.Or(d.download(s.data[:len(chunk)], address), d.record(s.idle), d.wait(s.idle)); err != nil {
			return err
		}
		copy(chunk, s.data)
		return nil
	})
}

// readSmall uses a kernel where one may be running, since a hand-over to the copy engine takes longer.
func (d *device) readSmall(from uint64, into []byte, busy bool) (err error) {
	inbox := &d.pinned.inbox
	if inbox.data == nil {
		if *inbox, err = d.pin(maxSmallTransfer); err != nil {
			return err
		}
	}
	if busy {
		d.scratch.reset()
		d.builtins.copy(&d.scratch, inbox.address, from, len(into))
		err = d.launchScratch()
	} else {
		err = d.download(inbox.data[:len(into)], from)
	}
	if err := cmp.Or(err, d.Finish()); err != nil {
		return err
	}
	copy(into, inbox.data)
	return nil
}

// inChunks spreads a transfer over threads. Each takes chunk after chunk through a slot of pinned memory.
func (d *device) inChunks(address uint64, data []byte, move func(s *slot, address uint64, chunk []byte) error) error {
	copiers := min(baseCopiers+len(data)/bytesPerCopier, maxCopiers, d.pinned.earned(), runtime.GOMAXPROCS(0), divideUp(len(data), minChunk))
	const rounds = 3 // so that the bus works while the threads copy
	size := min(max(roundUp(len(data)/(copiers*rounds), bufferAlignment), minChunk), slotSize)
	var taken atomic.Int64
	errs := make([]error, copiers)
	work := func(err *error) {
		for *err == nil {
			start := (int(taken.Add(1)) - 1) * size
			if start >= len(data) {
				return
			}
			var s *slot
			if s, *err = d.pinned.take(d); *err == nil {
				*err = move(s, address+uint64(start), data[start:min(start+size, len(data))])
				d.pinned.giveBack(s)
			}
		}
	}
	var others sync.WaitGroup
	for i := 1; i < copiers; i++ {
		others.Go(func() { work(&errs[i]) })
	}
	work(&errs[0])
	others.Wait()
	return cmp.Or(errs...)
}
