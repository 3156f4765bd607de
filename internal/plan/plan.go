// Package plan holds recorded work as a tree of nodes, and the passes that turn it into a
// schedule for a back end. It knows no device: memory is only compared.
package plan

import (
	"iter"

	"kiln/internal/compile"
	"kiln/internal/driver"
)

// Node is a launch, a copy or a fill, or else a sequence of other nodes. It never changes.
type Node struct {
	// Tasks do the work in order: a launch may be split, or work on copies of its views.
	Tasks []driver.Command
	// Launch is set for a launch.
	Launch *Launch
	// Children are the members of a sequence, which has no tasks.
	Children []*Node
}

// Launch is a kernel with its arguments.
type Launch struct {
	Kernel *compile.Kernel
	Args   []driver.Arg
}

// Leaves yields the launches, copies and fills in order.
func (n *Node) Leaves() iter.Seq[*Node] {
	return func(yield func(*Node) bool) { n.walk(yield) }
}

func (n *Node) walk(yield func(*Node) bool) bool {
	for _, child := range n.Children {
		if !child.walk(yield) {
			return false
		}
	}
	return len(n.Tasks) == 0 || yield(n)
}

// TaskCount counts the tasks of all leaves.
func (n *Node) TaskCount() int {
	count := len(n.Tasks)
	for _, child := range n.Children {
		count += child.TaskCount()
	}
	return count
}

// Use is a task's use of memory.
type Use struct {
	driver.Region
	Writes bool
}

// AppendUses adds what one of a leaf's tasks reads and writes.
func (n *Node) AppendUses(uses []Use, task *driver.Command) []Use {
	add := func(r driver.Region, writes bool) {
		if r.Memory != nil {
			uses = append(uses, Use{r, writes})
		}
	}
	add(task.Src, false)
	add(task.Dst, true)
	for i := range task.Args {
		add(task.Args[i].Region, n.Launch.Kernel.Facts.Writes[i].May())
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
