package plan

import (
	"kiln/internal/driver"
	"kiln/internal/variant"
)

// Variant is a spec's code in one shape.
type Variant struct {
	Spec   *variant.Spec
	Shape  variant.Shape
	Kernel driver.Kernel
	// Range is what it is launched over, if the spec is regroupable.
	Range variant.Range
}

// Node returns the node that does the work of the leaves, which the spec was made for or covers.
// A variant that repeats has its last argument left for the caller to set.
func (v *Variant) Node(leaves []Entry) *Node {
	node, args := &Node{Variant: v}, make([]driver.Arg, len(v.Spec.Params), len(v.Spec.Params)+1)
	for step, leaf := range leaves {
		if node.Children = append(node.Children, leaf.Node); leaf.Element == nil {
			v.Bind(args, step, leaf.Launch.Args)
			continue
		}
		own := make([]driver.Arg, len(leaf.Element.Args))
		for i := range own {
			own[i] = leaf.Element.Args[i].Arg
		}
		v.Bind(args, step, own)
	}
	if v.Spec.Repeats {
		args = append(args, driver.Arg{Value: make([]byte, 4)})
	}
	node.Tasks = v.AppendTasks(nil, leaves[len(leaves)-1].Tasks, args)
	return node
}

// Bind sets the variant's arguments that come from one step's. They start out zero.
func (v *Variant) Bind(args []driver.Arg, step int, own []driver.Arg) {
	for i := range own {
		if at := v.Spec.Steps[step].Params[i]; at >= 0 && own[i].Size >= args[at].Size {
			args[at] = own[i]
		}
	}
}

// AppendTasks adds the variant's launches, given those of its last step as written.
func (v *Variant) AppendTasks(tasks, written []driver.Task, args []driver.Arg) []driver.Task {
	if r := &v.Range; r.Dims > 0 {
		return append(tasks, driver.Task{Kernel: v.Kernel, Args: args, Dims: r.Dims, Global: r.Global, Local: r.Local})
	}
	for _, task := range written {
		task.Kernel, task.Args = v.Kernel, args
		tasks = append(tasks, task)
	}
	return tasks
}

// Entry returns what does the segment's work: the variant or, if that is nil, its one leaf.
func (s *Segment) Entry(leaves []Entry, v *Variant) Entry {
	if v == nil {
		return leaves[s.From]
	}
	return Entry{v.Node(leaves[s.From:s.To]), leaves[s.From].First, leaves[s.To-1].Last}
}
