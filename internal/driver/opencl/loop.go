package opencl

// #include "glue.h"
import "C"

import (
	"fmt"

	"kiln/internal/driver"
)

// loop replays commands from C. Each launch has a kernel object that already holds its arguments.
type loop struct {
	device   *Device
	commands []driver.Command
	encoded  []C.kiln_command
	objects  []*instance       // by command; nil for a transfer
	shares   map[*instance]int // how many commands use each object
}

// Prepare lowers a plan to a loop or to native command buffers.
func (d *Device) Prepare(plan driver.Plan) (driver.Replay, error) {
	if d.pointViews {
		return d.prepareStaging(plan)
	}
	return d.lower(plan.Mode, plan.Commands)
}

func (d *Device) lower(mode driver.Mode, commands []driver.Command) (driver.Replay, error) {
	switch {
	case mode == driver.Loop:
		l, err := d.newLoop(commands)
		if err != nil {
			return nil, err
		}
		return l, nil
	case mode == driver.Native && d.native != nil:
		return d.newNative(commands)
	}
	return nil, fmt.Errorf("replay mode %q is %w by %s", mode, driver.ErrUnsupported, d.info.Name)
}

func (d *Device) newLoop(commands []driver.Command) (*loop, error) {
	l := &loop{
		device:   d,
		commands: commands,
		encoded:  make([]C.kiln_command, len(commands)),
		objects:  make([]*instance, len(commands)),
		shares:   map[*instance]int{},
	}
	recent := map[driver.Kernel][]*instance{}
	for i := range commands {
		command := &commands[i]
		if command.Kind != driver.Launch {
			encodeTransfer(&l.encoded[i], command)
			continue
		}
		object := findHolder(recent[command.Kernel], command.Args)
		if object == nil {
			var err error
			if object, err = l.bind(command); err != nil {
				l.Release()
				return nil, err
			}
			recent[command.Kernel] = append(recent[command.Kernel], object)
		}
		l.assign(i, command, object)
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
func (l *loop) bind(launch *driver.Command) (*instance, error) {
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

func (l *loop) assign(index int, launch *driver.Command, object *instance) {
	l.objects[index] = object
	l.shares[object]++
	encodeLaunch(&l.encoded[index], launch, object)
}

// Run queues the commands times times over.
func (l *loop) Run(times int) error {
	result := l.run(l.encoded, times)
	if result.index >= 0 {
		return enqueueError(&l.commands[result.index], int32(result.status))
	}
	return waitError(check("clFlush", int32(result.status)))
}

// run queues steps, which are the loop's commands or stand for them.
func (l *loop) run(steps []C.kiln_command, times int) C.kiln_result {
	return C.kiln_run_loop(&l.device.cQueue, &steps[0], C.int(len(steps)), C.size_t(times))
}

// Update changes one launch. Queued launches took their own copy of the arguments.
func (l *loop) Update(index int, launch *driver.Command) (err error) {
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
