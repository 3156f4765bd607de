package cuda

import "kiln/internal/driver"

// directAfter is how many immediate launches of a function earn it a graph of one node.
// Changing that node and launching the graph takes the driver half as long as a plain launch.
var directAfter = 16

// Submit queues one command.
func (d *device) Submit(command *driver.Command) error {
	if sideOf(command, d.onOpenCL.Load()) == openCLSide {
		return d.submitToOpenCL(command)
	}
	d.scratch.reset()
	if err := d.scratch.add(d, command); err != nil {
		return err
	}
	if err := d.enter(cudaSide); err != nil {
		return err
	}
	return d.launchScratch()
}

func (d *device) launchScratch() error {
	b, f := &d.scratch, d.scratch.last
	if len(b.grids) > 1 {
		return b.launch(d, 1)
	}
	if f.direct != nil {
		return f.direct.relaunch(b)
	}
	if f.launches++; f.launches == directAfter {
		f.direct, _ = d.newGraph(b, [][]int{nil}) // plain launches work without it
	}
	return b.launch(d, 1)
}
