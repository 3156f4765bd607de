package plan

import (
	"maps"
	"slices"

	"kiln/internal/driver"
)

// placement says in which allocation the contents of each swapped one lie. It is never modified.
type placement map[driver.Memory]driver.Memory

func (p placement) of(memory driver.Memory) driver.Memory {
	if moved, isMoved := p[memory]; isMoved {
		return moved
	}
	return memory
}

func (p placement) swapped(a, b driver.Memory) placement {
	next := make(placement, len(p)+2)
	maps.Copy(next, p)
	next[a], next[b] = p.of(b), p.of(a)
	maps.DeleteFunc(next, func(name, place driver.Memory) bool { return name == place })
	return next
}

// setting is what surrounds a command in a flow.
type setting struct {
	placement
	// indices holds the host's copy of each counter of the loops around it.
	indices map[driver.Memory]*driver.Index
	passes  int // see Block
}

func (s setting) condition(c *driver.Condition) *driver.Condition {
	if c == nil {
		return nil
	}
	placed := *c
	placed.Memory = s.of(c.Memory)
	return &placed
}

func (s setting) arg(arg *driver.Arg) {
	if arg.Fetched() && arg.Size == counterSize {
		arg.Index = s.indices[arg.Memory]
	}
	arg.Memory = s.of(arg.Memory)
}

func (s setting) args(args []driver.Arg) []driver.Arg {
	args = slices.Clone(args)
	for i := range args {
		s.arg(&args[i])
	}
	return args
}

// node returns the node as it runs in the setting.
func (s setting) node(n *Node) *Node {
	if len(s.placement)+len(s.indices) == 0 {
		return n
	}
	placed := *n
	placed.Tasks, placed.Children = slices.Clone(n.Tasks), slices.Clone(n.Children)
	for i := range placed.Tasks {
		task := &placed.Tasks[i]
		task.Dst.Memory, task.Src.Memory, task.Args = s.of(task.Dst.Memory), s.of(task.Src.Memory), s.args(task.Args)
	}
	for i, child := range n.Children {
		placed.Children[i] = s.node(child)
	}
	if n.Launch != nil {
		placed.Launch = new(*n.Launch)
		placed.Launch.Args = s.args(n.Launch.Args)
	}
	if n.Element != nil {
		placed.Element = new(*n.Element)
		placed.Element.Args = slices.Clone(n.Element.Args)
		for i := range placed.Element.Args {
			s.arg(&placed.Element.Args[i].Arg)
		}
	}
	return &placed
}
