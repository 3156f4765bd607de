package opencl

// #include "cl.h"
import "C"

import "unsafe"

// cachedViews bounds the sub-buffers kept for reuse.
const cachedViews = 1024

// span is a cl_buffer_region.
type span struct{ offset, size int }

// view is a sub-buffer, held by the cache and by each kernel object that has it as an argument.
type view struct {
	parent  *memory
	span    span
	handle  handle // 0 once destroyed
	holders int
}

// viewCache holds the newest views of a device.
type viewCache struct {
	ring []*view
	next int
}

// view returns a sub-buffer, which the caller must drop.
func (m *memory) view(part span) (*view, error) {
	if m.device.pointViews {
		part.size = 1
	}
	v := m.views[part]
	if v == nil {
		d, region := m.device, part
		created, err := d.cl.createSubBuffer.create(m.handle, 0, C.CL_BUFFER_CREATE_TYPE_REGION, uintptr(unsafe.Pointer(&region)))
		if err != nil {
			return nil, err
		}
		v = &view{parent: m, span: part, handle: created}
		if m.views == nil {
			m.views = map[span]*view{}
		}
		m.views[part] = v
		d.views.add(v)
	}
	v.holders++
	return v, nil
}

func (c *viewCache) add(v *view) {
	if c.ring == nil {
		c.ring = make([]*view, cachedViews)
	}
	v.holders++
	c.ring[c.next].drop()
	c.ring[c.next] = v
	c.next = (c.next + 1) % len(c.ring)
}

// drop lets go of a view, if there is one. The driver keeps it for any work that is queued.
func (v *view) drop() {
	if v == nil {
		return
	}
	if v.holders--; v.holders == 0 && v.handle != 0 {
		v.destroy()
	}
}

func (v *view) destroy() {
	v.parent.device.cl.releaseMemObject.release(v.handle)
	delete(v.parent.views, v.span)
	v.handle = 0
}
