// Package plan holds recorded work as a tree of nodes, and the passes that turn it into a
// schedule for a back end. It knows no device: memory is only compared.
package plan

import (
	"iter"
	"slices"

	"kiln/internal/compile"
	"kiln/internal/driver"
	"kiln/internal/variant"
)

// Node is a leaf (a launch, a copy, a fill or a variant), or else a sequence of other nodes. It never changes.
type Node struct {
	// Tasks do the work in order: a launch may be split, or work on copies of its views.
	Tasks []driver.Task
	// Launch is set for a launch.
	Launch *Launch
	// AsWritten keeps a leaf out of every variant.
	AsWritten bool
	// Element, unless nil, is the same work in a form that can be fused.
	Element *Element
	// Variant is set where a pass has put one in place of the Children.
	Variant *Variant
	// Children are the members of a sequence, which has no tasks, or what a variant does the work of.
	Children []*Node
	// Control is set, and nothing else, for the head of a loop or a branch.
	Control *Control
	// Swaps is set for a leaf that exchanges the whole contents of two allocations.
	Swaps *[2]driver.Memory
}

// Launch is a kernel with its arguments.
type Launch struct {
	Kernel *compile.Kernel
	Args   []driver.Arg
	// Range has a zero Local if that is left to the driver.
	Range variant.Range
	// Tile, unless 0, says that group g reads only the Tile elements from g*Tile of each buffer that it does not write.
	Tile int
}

// Clone returns a launch's leaf that shares nothing mutable with n.
func (n *Node) Clone() *Node {
	launch := *n.Launch
	launch.Args = driver.CloneArgs(launch.Args)
	return &Node{Tasks: driver.CloneAll(n.Tasks), Launch: &launch}
}

// KeptAsWritten returns the same work with AsWritten set throughout.
func (n Node) KeptAsWritten() *Node {
	n.AsWritten, n.Element, n.Children = true, nil, slices.Clone(n.Children)
	for i, child := range n.Children {
		n.Children[i] = child.KeptAsWritten()
	}
	return &n
}

// Leaves yields the launches, copies and fills in order.
func (n *Node) Leaves() iter.Seq[*Node] {
	return func(yield func(*Node) bool) { n.walk(yield) }
}

func (n *Node) walk(yield func(*Node) bool) bool {
	if len(n.Tasks) > 0 {
		return yield(n)
	}
	for _, child := range n.Children {
		if !child.walk(yield) {
			return false
		}
	}
	return true
}

// TaskCount counts the tasks of all leaves.
func (n *Node) TaskCount() (count int) {
	n.walk(func(leaf *Node) bool { count += len(leaf.Tasks); return true })
	return count
}

// Use is a task's use of memory.
type Use struct {
	driver.Region
	Writes bool
	// Fetched marks a value that is read before a launch starts.
	Fetched bool
}

// AppendUses adds what one of a leaf's tasks reads and writes.
func (n *Node) AppendUses(uses []Use, task *driver.Task) []Use {
	if n.Variant != nil {
		for _, child := range n.Children {
			uses = child.AppendUses(uses, &child.Tasks[0])
		}
		return uses
	}
	add := func(r driver.Region, writes, fetched bool) {
		if r.Memory != nil {
			uses = append(uses, Use{r, writes && !fetched, fetched})
		}
	}
	add(task.Src, false, false)
	add(task.Dst, true, false)
	for i := range task.Args {
		add(task.Args[i].Region, n.Launch.Kernel.Facts.Writes[i].May(), task.Args[i].Fetched())
	}
	return uses
}

// Entry is a node in a plan, with the user's commands that it does the work of.
type Entry struct {
	*Node
	// First and Last are indices of commands. They differ once a pass has merged some.
	First, Last int
}

// Plan is work in program order. A pass returns a new plan, whose entries still name their commands.
type Plan []Entry

// TaskCount counts the tasks of all entries.
func (p Plan) TaskCount() (count int) {
	for _, entry := range p {
		count += entry.TaskCount()
	}
	return count
}

// Leaves yields each launch, copy and fill as an entry of its own.
func (p Plan) Leaves() iter.Seq[Entry] {
	return func(yield func(Entry) bool) {
		for _, entry := range p {
			if !entry.walk(func(leaf *Node) bool { return yield(Entry{leaf, entry.First, entry.Last}) }) {
				return
			}
		}
	}
}
