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

// snapshot returns a new buffer with what now stands in for a buffer or image argument, or nil for any other.
func snapshot(s *sandbox.Sandbox, call *compute.Call, index int) (*compute.Buffer, error) {
	region, elem := call.Held(index)
	if elem == nil {
		return nil, nil
	}
	d := call.Kernel.Device()
	b, err := d.NewScratch(elem, region.Size/elem.Size)
	if err != nil {
		return nil, err
	}
	task := driver.CopyOf(b.Region(), s.Translate(region))
	if call.Kernel.Params[index].Class == driver.ImageParam {
		task.Kind = driver.CopyFromImage
	}
	return b, d.Queue.Submit(task)
}
