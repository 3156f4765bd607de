package opencl

// #include "glue.h"
import "C"

import (
	"fmt"

	"kiln/internal/driver"
	"kiln/internal/driver/fetch"
)

// loop replays tasks from C. Each launch has a kernel object that already holds its arguments.
type loop struct {
	device  *Device
	tasks   []driver.Task
	encoded []C.kiln_command
	objects []*instance       // by task; nil for a transfer
	shares  map[*instance]int // how many tasks use each object
}

// Prepare lowers a schedule to a loop or to native command buffers.
func (d *Device) Prepare(schedule driver.Schedule) (driver.Replay, error) {
	if waits := func(t *driver.Task) bool { return t.Fetches() || t.Prints() }; schedule.Has(waits) {
		return fetch.Prepare(d, schedule, waits)
	}
	d.binding.Lock()
	defer d.binding.Unlock()
	if d.pointViews {
		return d.prepareSubstitutes(schedule)
	}
	return d.lower(schedule.Mode, schedule.Tasks)
}

func (d *Device) lower(mode driver.Mode, tasks []driver.Task) (driver.Replay, error) {
	switch {
	case mode == driver.Loop:
		l, err := d.newLoop(tasks)
		if err != nil {
			return nil, err
		}
		return l, nil
	case mode == driver.Native && d.native != nil:
		return d.newNative(tasks)
	}
	return nil, fmt.Errorf("replay mode %q is %w by %s", mode, driver.ErrUnsupported, d.info.Name)
}

func (d *Device) newLoop(tasks []driver.Task) (*loop, error) {
	l := &loop{
		device:  d,
		tasks:   tasks,
		encoded: make([]C.kiln_command, len(tasks)),
		objects: make([]*instance, len(tasks)),
		shares:  map[*instance]int{},
	}
	recent := map[driver.Kernel][]*instance{}
	for i := range tasks {
		task := &tasks[i]
		if task.Kind != driver.Launch {
			encodeTransfer(&l.encoded[i], task)
			continue
		}
		object := findHolder(recent[task.Kernel], task.Args)
		if object == nil {
			var err error
			if object, err = l.bind(task); err != nil {
				l.Release()
				return nil, err
			}
			recent[task.Kernel] = append(recent[task.Kernel], object)
		}
		l.assign(i, task, object)
	}
	return l, nil
}

// findHolder looks among the newest objects for one with these arguments. Recorded
// loops repeat a few launches, and sharing their objects keeps the driver's data in cache.
func findHolder(objects []*instance, args []driver.Arg) *instance {
	const reach = 16
	for _, object := range objects[max(0, len(objects)-reach):] {
		if object.holds(args) {
			return object
		}
	}
	return nil
}

// bind returns a kernel object of its own for a launch.
func (l *loop) bind(launch *driver.Task) (*instance, error) {
	k := launch.Kernel.(*kernel)
	object, err := k.borrow()
	if err != nil {
		return nil, err
	}
	if err := l.device.setArgs(object, launch.Args); err != nil {
		k.giveBack(object)
		return nil, err
	}
	return object, nil
}

func (l *loop) assign(index int, launch *driver.Task, object *instance) {
	l.objects[index] = object
	l.shares[object]++
	encodeLaunch(&l.encoded[index], launch, object)
}

// Run queues the tasks times times over.
func (l *loop) Run(times int) error {
	result := l.run(l.encoded, times)
	if result.index >= 0 {
		return enqueueError(&l.tasks[result.index], int32(result.status))
	}
	return waitError(check("clFlush", int32(result.status)))
}

// run queues steps, which are the loop's tasks or stand for them.
func (l *loop) run(steps []C.kiln_command, times int) C.kiln_result {
	return C.kiln_run_loop(&l.device.cQueue, &steps[0], C.int(len(steps)), C.size_t(times))
}

// Update changes one launch. Queued launches took their own copy of the arguments.
func (l *loop) Update(index int, launch *driver.Task) (err error) {
	old := l.objects[index]
	object := old
	if l.shares[old] == 1 {
		err = l.device.setArgs(object, launch.Args)
	} else {
		object, err = l.bind(launch)
	}
	if err != nil {
		return err
	}
	l.shares[old]--
	l.assign(index, launch, object)
	return nil
}

// Release gives the kernel objects back.
func (l *loop) Release() {
	for object := range l.shares {
		object.kernel.giveBack(object)
	}
}
