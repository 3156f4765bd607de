package opencl

// #include "cl.h"
import "C"

import (
	"fmt"
	"unsafe"

	"kiln/internal/driver"
	"kiln/internal/platform"
)

// memory is a buffer or an image.
type memory struct {
	device *Device
	handle handle
	bytes  int             // of a buffer without host
	host   *platform.Block // of a buffer on a device with hostMemory
	extent [3]int          // of an image
	// throughHost marks an image that the driver can read and write, but not copy to or from a buffer.
	throughHost bool
	storage     *memory // of an image1d_buffer_t
	views       map[span]*view
}

func (m *memory) isImage() bool { return m.extent[0] != 0 }

// Release frees the memory and its views.
func (m *memory) Release() {
	for _, v := range m.views {
		v.destroy()
	}
	m.device.cl.releaseMemObject.release(m.handle)
	m.device.allocated.Add(-int64(m.bytes))
	if m.storage != nil {
		m.storage.Release()
	}
	if m.host != nil {
		hostPages.Free(m.host)
	}
}

// Alloc returns a buffer whose memory is certain to be there.
func (d *Device) Alloc(bytes int) (driver.Memory, error) {
	bytes = max(bytes, 1)
	allocate := d.allocOnDevice
	if d.hostMemory {
		allocate = d.allocOnHost
	}
	m, err := allocate(bytes)
	if err != nil {
		return nil, allocationError(err)
	}
	return m, nil
}

func (d *Device) allocOnHost(bytes int) (*memory, error) {
	host := hostPages.Allocate(bytes, d.info.Memory)
	if host == nil {
		return nil, driver.ErrOutOfMemory
	}
	const flags = C.CL_MEM_READ_WRITE | C.CL_MEM_USE_HOST_PTR
	buffer, err := d.cl.createBuffer.create(d.context, flags, uintptr(bytes), addressOf(host.Data))
	if err != nil {
		hostPages.Free(host)
		return nil, err
	}
	return &memory{device: d, handle: buffer, host: host}, nil
}

func (d *Device) allocOnDevice(bytes int) (*memory, error) {
	if bytes > d.info.Memory-int(d.allocated.Load()) || !d.hostHasRoom(bytes) {
		return nil, driver.ErrOutOfMemory
	}
	buffer, err := d.cl.createBuffer.create(d.context, C.CL_MEM_READ_WRITE, uintptr(bytes), 0)
	if err != nil {
		return nil, err
	}
	m := &memory{device: d, handle: buffer, bytes: bytes}
	d.allocated.Add(int64(bytes))
	return m, m.commit()
}

// hostHasRoom guards an integrated device, which may offer all the host's memory, however much of it is in use.
func (d *Device) hostHasRoom(bytes int) bool {
	const step = 64 << 20 // asking takes longer than a small allocation
	allocated := int(d.allocated.Load())
	return !d.info.Integrated || (allocated+bytes)/step == allocated/step || platform.HasRoom(bytes+step)
}

// commit makes a GPU's driver find the memory now, not at its first use, and releases m if it cannot.
func (m *memory) commit() error {
	d, object := m.device, m.handle
	if d.isCPU() {
		return nil
	}
	err := d.cl.enqueueMigrateMemObjects.call(
		d.queue, 1, uintptr(unsafe.Pointer(&object)), C.CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED, 0, 0, 0)
	if err != nil {
		m.Release()
	}
	return err
}

// ImportMemory returns a buffer over memory that another API exported, in the form
// of platform.DeviceMemory. The caller orders the two APIs' work
// by waiting on one side before it queues on the other.
func (d *Device) ImportMemory(exported, bytes int) (driver.Memory, error) {
	if !d.info.Has(platform.DeviceMemory.Extension) || d.cl.createBufferWithProperties.address == 0 {
		return nil, fmt.Errorf("importing memory: %w", driver.ErrUnsupported)
	}
	properties := [3]uint64{uint64(platform.DeviceMemory.OpenCLType), uint64(exported), 0}
	buffer, err := d.cl.createBufferWithProperties.create(
		d.context, uintptr(unsafe.Pointer(&properties)), C.CL_MEM_READ_WRITE, uintptr(bytes), 0)
	if err != nil {
		return nil, allocationError(err)
	}
	d.allocated.Add(int64(bytes))
	return &memory{device: d, handle: buffer, bytes: bytes}, nil
}

func addressOf(bytes []byte) uintptr { return uintptr(unsafe.Pointer(unsafe.SliceData(bytes))) }

func roundUp(n, multiple int) int { return (n + multiple - 1) / multiple * multiple }
