package tune

import (
	"kiln/internal/compute"
	"kiln/internal/driver"
	"kiln/internal/heap"
	"kiln/internal/plan"
	"kiln/internal/queue"
	"kiln/internal/sandbox"
)

// lender lends a sandbox a device's queue and heap.
type lender struct {
	*queue.Queue
	heap *heap.Heap
	info *driver.Info
}

func newSandbox(d *compute.Device, outer *sandbox.Sandbox, node *plan.Node, growth int) (*sandbox.Sandbox, error) {
	if err := d.MayWait("tuning"); err != nil {
		return nil, err
	}
	return sandbox.New(lender{d.Queue, d.Heap, d.Info()}, outer, node, growth)
}

func (l lender) MaxAllocation() int { return l.info.MaxAllocation }

func (l lender) IsImage(memory driver.Memory) bool {
	_, isImage := l.heap.Layout(memory)
	return isImage
}

func (l lender) Alloc(bytes int, like driver.Memory) (_ driver.Memory, free func(), err error) {
	var block *heap.Block
	if layout, isImage := l.heap.Layout(like); isImage {
		block, err = l.heap.NewImage(layout, bytes)
	} else {
		block, _, err = l.heap.Allocate(bytes)
	}
	if err != nil {
		return nil, nil, err
	}
	return block.Memory, block.Drop, nil
}
