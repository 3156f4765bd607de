package plan

import (
	"slices"

	"kiln/internal/driver"
)

// Lowered is a plan as the list of tasks that a back end takes.
type Lowered struct {
	driver.Schedule
	// starts holds the index of the first task of each entry.
	starts []int
	// inOrder is set when each task follows the one before, whatever memory they use, and none fetches a value.
	inOrder bool
}

// Lower schedules the plan for a replay mode.
func (p Plan) Lower(mode driver.Mode) *Lowered {
	s := &Lowered{Schedule: driver.Schedule{Mode: mode}, inOrder: true}
	total := 0
	s.starts = make([]int, len(p))
	for i, entry := range p {
		s.starts[i], total = total, total+entry.TaskCount()
	}
	s.Tasks = make([]driver.Task, 0, total)
	for leaf := range p.Leaves() {
		s.Tasks = append(s.Tasks, leaf.Tasks...)
	}
	if mode == driver.Graph {
		s.After = p.hazards()
		s.inOrder = isChain(s.After)
	}
	s.inOrder = s.inOrder && !s.Has((*driver.Task).Fetches)
	return s
}

// Swap reports whether an entry's launch can give way to another with no change to
// the schedule's shape and edges. If so it returns the index of the first task to replace.
func (s *Lowered) Swap(entry int, old, updated *Node) (first int, ok bool) {
	return s.starts[entry], slices.EqualFunc(old.Tasks, updated.Tasks, func(a, b driver.Task) bool {
		return a.Kind == driver.Launch && b.Kind == driver.Launch && a.Kernel == b.Kernel && (s.inOrder && !b.Fetches() || SameMemory(a.Args, b.Args))
	})
}

// SameMemory reports whether two launches of a kernel use the same bytes.
func SameMemory(a, b []driver.Arg) bool {
	return slices.EqualFunc(a, b, func(a, b driver.Arg) bool { return a.Region == b.Region })
}

// Edges returns the pairs of commands of which the second must wait for the first. Both are in the
// same body, and the head of a loop or branch stands for all that is in it.
func Edges(commands []*Node) [][2]int { return edgesWithin(commands, 0, len(commands)) }

func edgesWithin(commands []*Node, first, end int) (edges [][2]int) {
	var p Plan
	for i := first; i < end; i++ {
		c := commands[i].Control
		if c == nil {
			p = append(p, Entry{commands[i], i, i})
			continue
		}
		middle, last := i+1+c.Body, i+c.Body+c.Otherwise
		edges = slices.Concat(edges, edgesWithin(commands, i+1, middle), edgesWithin(commands, middle, last+1))
		whole := &Node{}
		for _, n := range commands[i : last+1] {
			if n.Control != nil {
				uses := driver.Task{Kind: driver.Copy, Dst: n.Control.Counter}
				if n.Control.Test != nil {
					uses.Src = n.Control.Test.Region
				}
				n = &Node{Tasks: []driver.Task{uses}}
			}
			whole.Children = append(whole.Children, n)
		}
		p, i = append(p, Entry{whole, i, last}), last
	}
	return append(edges, p.edges()...)
}

func (p Plan) edges() (edges [][2]int) {
	var owners []int
	for _, entry := range p {
		owners = append(owners, slices.Repeat([]int{entry.First}, entry.TaskCount())...)
	}
	seen := map[[2]int]bool{}
	for task, earlier := range p.hazards() {
		for _, before := range earlier {
			if edge := [2]int{owners[before], owners[task]}; edge[0] != edge[1] && !seen[edge] {
				seen[edge], edges = true, append(edges, edge)
			}
		}
	}
	return edges
}
