package cuda

import (
	"kiln/internal/driver"
	"kiln/internal/driver/fetch"
)

// shortcutAfter is how many immediate launches of one shape pay for a shortcut.
const shortcutAfter = 16

// Submit queues one task.
func (d *device) Submit(task *driver.Task) error {
	if d.fetchesOnHost(task) {
		return fetch.Submit(d, task)
	}
	if sideOf(task, d.side()) == openCLSide {
		return d.submitToOpenCL(task)
	}
	d.scratch.reset()
	if err := d.scratch.add(d, task); err != nil {
		return err
	}
	if err := d.enter(cudaSide); err != nil {
		return err
	}
	return d.launchScratch()
}

func (d *device) launchScratch() error {
	b := &d.scratch
	if set := b.last.shortcuts; !set.attach(d, b, 0, shortcutAfter) {
		set.release()
	}
	return b.launch(d, 1)
}
