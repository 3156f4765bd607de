package opencl

// #include "glue.h"
import "C"

import (
	"fmt"
	"slices"
	"unsafe"

	"kiln/internal/driver"
)

// nativeChunk is the most tasks in one command buffer. PoCL needs quadratic time
// to record one, and stack space in proportion to replay it.
const nativeChunk = 256

// native replays through cl_khr_command_buffer.
type native struct {
	// loop keeps the recorded kernel objects unchanged: PoCL 3.1 reads their arguments at replay.
	loop *loop
	// steps holds the command buffers, and between them any task that the driver cannot record.
	steps  []C.kiln_command
	places []place // by task
	// updated holds the arguments of each launch that mutable dispatch has changed.
	updated map[int]*instance
}

// place locates a task in a native replay.
type place struct {
	step    int
	mutable handle
}

func (d *Device) newNative(tasks []driver.Task) (driver.Replay, error) {
	l, err := d.newLoop(tasks)
	if err != nil {
		return nil, err
	}
	n := &native{loop: l, updated: map[int]*instance{}}
	for len(n.places) < len(tasks) {
		first := len(n.places)
		chunk := tasks[first:min(first+nativeChunk, len(tasks))]
		if stop := slices.IndexFunc(chunk, d.cannotRecord); stop >= 0 {
			chunk = chunk[:stop]
		}
		if len(chunk) == 0 {
			n.places = append(n.places, place{step: len(n.steps)})
			n.steps = append(n.steps, l.encoded[first])
		} else if err := n.record(l.encoded[first:][:len(chunk)]); err != nil {
			n.Release()
			return nil, fmt.Errorf("these commands are %w in a native command buffer: %w", driver.ErrUnsupported, err)
		}
	}
	return n, nil
}

// cannotRecord is true of a launch with a sampler on PoCL, which would corrupt its heap,
// and of a copy that the host makes.
func (d *Device) cannotRecord(task driver.Task) bool {
	for _, end := range []driver.Memory{task.Dst.Memory, task.Src.Memory} {
		if end != nil && end.(*memory).throughHost {
			return true
		}
	}
	return d.info.Platform == driver.PoCL &&
		slices.ContainsFunc(task.Args, func(arg driver.Arg) bool { return arg.Sampler != nil })
}

func (n *native) record(tasks []C.kiln_command) error {
	d := n.loop.device
	queue, properties := d.queue, [3]uint64{C.CL_COMMAND_BUFFER_FLAGS_KHR, d.native.flags, 0}
	buffer, err := d.native.create.create(1, uintptr(unsafe.Pointer(&queue)), uintptr(unsafe.Pointer(&properties)))
	if err != nil {
		return err
	}
	n.steps = append(n.steps, C.kiln_command{kind: C.KILN_COMMAND_BUFFER, command_buffer: C.kiln_handle(buffer)})
	r := &recorder{nativeAPI: d.native, buffer: buffer}
	for i := range tasks {
		mutable, err := r.record(&tasks[i])
		if err != nil {
			return err
		}
		n.places = append(n.places, place{len(n.steps) - 1, mutable})
	}
	return d.native.finalize.call(buffer)
}

// Run queues the command buffers times times over.
func (n *native) Run(times int) error {
	return check("clEnqueueCommandBufferKHR", int32(n.loop.run(n.steps, times).status))
}

// Update changes one launch through mutable dispatch, where the device can change those fields.
func (n *native) Update(index int, launch *driver.Task) error {
	d, recorded, where := n.loop.device, &n.loop.encoded[index], n.places[index]
	object := n.updated[index]
	if object == nil {
		object = n.loop.objects[index]
	}
	changed := *recorded
	encodeLaunch(&changed, launch, n.loop.objects[index])
	fields := changedSizes(recorded, &changed)
	if !object.holds(launch.Args) {
		fields |= C.CL_MUTABLE_DISPATCH_ARGUMENTS_KHR
	}
	if fields == 0 && changed.dims == recorded.dims {
		return nil
	}
	// A null local size means "unchanged" in an update, so one left to the driver cannot be expressed.
	expressible := changed.dims == recorded.dims && changed.local[0] != 0 && recorded.local[0] != 0
	if !expressible || where.mutable == 0 || fields&^d.native.mutableFields != 0 {
		return fmt.Errorf("this update is %w in a native command buffer", driver.ErrUnsupported)
	}

	d.encoder.args = d.encoder.args[:0]
	if fields&C.CL_MUTABLE_DISPATCH_ARGUMENTS_KHR != 0 {
		if n.updated[index] == nil {
			n.updated[index] = &instance{kernel: object.kernel, args: make([]boundArg, len(object.args))}
		}
		if err := d.encoder.encodeChanges(n.updated[index], launch.Args); err != nil {
			return err
		}
	}
	*recorded = changed
	changes, count, values := d.encoder.argList()
	status := C.kiln_update_native(C.uintptr_t(d.native.update.address), n.steps[where.step].command_buffer,
		C.kiln_handle(where.mutable), C.uint64_t(fields), recorded, changes, count, values)
	if err := check(d.native.update.name, int32(status)); err != nil {
		return fmt.Errorf("this update is %w in a native command buffer: %w", driver.ErrUnsupported, err)
	}
	return nil
}

func changedSizes(before, after *C.kiln_command) (fields uint64) {
	if before.offset != after.offset {
		fields |= C.CL_MUTABLE_DISPATCH_GLOBAL_OFFSET_KHR
	}
	if before.global != after.global {
		fields |= C.CL_MUTABLE_DISPATCH_GLOBAL_SIZE_KHR
	}
	if before.local != after.local {
		fields |= C.CL_MUTABLE_DISPATCH_LOCAL_SIZE_KHR
	}
	return fields
}

// Release frees the command buffers.
func (n *native) Release() {
	for i := range n.steps {
		if buffer := handle(n.steps[i].command_buffer); buffer != 0 {
			n.loop.device.native.release.release(buffer)
		}
	}
	for _, object := range n.updated {
		object.forget()
	}
	n.loop.Release()
}
