package cuda

// #include "glue.h"
import "C"

import (
	"encoding/binary"
	"sync"
	"sync/atomic"
	"unsafe"

	"kiln/internal/ptx"
)

const (
	// printBuffer is the room for what one launch prints, and mostPrints the calls of printf that it is sure to hold.
	printBuffer = 64 << 20
	mostPrints  = C.KILN_MOST_PRINTS
)

// printing finds the output that did not fit the driver's buffer.
type printing struct {
	mutex  sync.Mutex // modules also load in the background
	memory pinned
	counts atomic.Pointer[C.kiln_print_counts]
}

// connect tells a module where to count.
func (p *printing) connect(m *module) (err error) {
	d := m.device
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.memory.data == nil {
		if p.memory, err = d.pin(C.sizeof_kiln_print_counts); err != nil {
			return err
		}
		clear(p.memory.data)
		p.counts.Store((*C.kiln_print_counts)(unsafe.Pointer(&p.memory.data[0])))
	}
	var variable C.CUdeviceptr
	var size C.size_t
	if err := check("finding the count of printf", C.kiln_cuModuleGetGlobal_v2(d.context, &variable, &size, m.handle, cString(ptx.PrintCounter))); err != nil {
		return err
	}
	return d.upload(uint64(variable), binary.LittleEndian.AppendUint64(nil, p.memory.address))
}

// loss reports, once, the output that was left out. The stream is idle.
func (p *printing) loss() error {
	counts := p.counts.Load()
	if counts == nil || counts.lost == 0 {
		return nil
	}
	lost := counts.lost
	counts.lost = 0
	return ptx.LostPrints(int64(lost), mostPrints)
}
