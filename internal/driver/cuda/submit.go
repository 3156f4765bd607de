package cuda

// #include "glue.h"
import "C"

import "kiln/internal/driver"

const (
	// shortcutAfter is how many immediate launches of one shape earn it a graph.
	shortcutAfter = 16
	maxShortcuts  = 32 // for each function
)

// shortcut makes immediate launches with a graph of one node. Changing that node's arguments and
// launching the graph takes the driver half as long as a plain launch, so long as the shape stays.
type shortcut struct {
	launches int
	graph    *graph
}

type gridShape struct {
	groups, groupSize [3]C.uint
	shared            C.uint
}

// Submit queues one command.
func (d *device) Submit(command *driver.Command) error {
	if sideOf(command, d.side()) == openCLSide {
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
	shape := gridShape{b.grids[0].groups, b.grids[0].group_size, b.grids[0].shared}
	s := f.shortcuts[shape]
	switch {
	case s == nil:
		if len(f.shortcuts) == maxShortcuts {
			f.dropShortcuts()
		}
		f.shortcuts[shape] = &shortcut{}
	case s.graph != nil:
		return s.graph.relaunch(b)
	default:
		if s.launches++; s.launches == shortcutAfter {
			s.graph, _ = d.newGraph(b, [][]int{nil}) // plain launches work without it
		}
	}
	return b.launch(d, 1)
}

// dropShortcuts may be called while they run: the driver frees a graph when its launches have ended.
func (f *function) dropShortcuts() {
	for _, s := range f.shortcuts {
		s.graph.release()
	}
	clear(f.shortcuts)
}
