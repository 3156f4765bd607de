package plan

import (
	"slices"

	"kiln/internal/driver"
)

// maxTracked bounds the accesses remembered for one allocation, which keeps planning linear.
// It is above the number of kernels that a GPU runs at once.
const maxTracked = 256

// access is a task's use of a byte range.
type access struct {
	begin, end int
	writes     bool
	task       int
}

type use struct {
	memory driver.Memory
	access
}

// planner splits the tasks into chains, in which each follows the one before.
// A task that follows one member of a chain follows all earlier members too.
type planner struct {
	tracked map[driver.Memory][]access
	chain   []int // of each task
	tail    []int // the last task of each chain
	// latest holds, by chain, the last member that the current task must follow.
	latest map[int]int
	uses   []use // of the current task
}

// hazards returns for each task the earlier ones that must finish before it
// starts: those that use some of the same bytes, where either writes them.
// A kernel that keeps its place follows all that comes before it and precedes all that comes after.
func (p Plan) hazards() (after [][]int) {
	keepsPlace := func(leaf Entry) bool { return leaf.Launch != nil && leaf.Launch.Kernel.Facts.KeepsItsPlace() }
	anyKeepsPlace := false
	for leaf := range p.Leaves() {
		anyKeepsPlace = anyKeepsPlace || keepsPlace(leaf)
	}
	planner := planner{tracked: map[driver.Memory][]access{}, latest: map[int]int{}}
	var uses []Use
	for leaf := range p.Leaves() {
		for i := range leaf.Tasks {
			if uses = leaf.AppendUses(uses[:0], &leaf.Tasks[i]); anyKeepsPlace {
				uses = append(uses, Use{Region: driver.Region{Size: 1}, Writes: keepsPlace(leaf)}) // a byte of no memory
			}
			after = append(after, planner.add(uses))
		}
	}
	return after
}

// add returns what the next task must follow.
func (p *planner) add(uses []Use) (after []int) {
	task := len(p.chain)
	clear(p.latest)
	p.uses = p.uses[:0]
	for i, u := range uses {
		p.uses = append(p.uses, use{u.Memory, access{u.Offset, u.Offset + u.Size, u.Writes, task}})
		p.findConflicts(&p.uses[i])
	}
	for _, earlier := range p.latest {
		after = append(after, earlier)
	}
	slices.Sort(after)
	p.chain = append(p.chain, 0)
	p.joinChain(task, after)
	for _, u := range p.uses {
		p.track(u)
	}
	return after
}

func (p *planner) findConflicts(u *use) {
	tracked := p.tracked[u.memory]
	if len(tracked) >= maxTracked {
		// Treat the use as a write of them all, which lets track forget them.
		for _, earlier := range tracked {
			u.begin, u.end, u.writes = min(u.begin, earlier.begin), max(u.end, earlier.end), true
		}
	}
	for _, earlier := range tracked {
		if (earlier.writes || u.writes) && earlier.begin < u.end && u.begin < earlier.end {
			chain := p.chain[earlier.task]
			p.latest[chain] = max(p.latest[chain], earlier.task)
		}
	}
}

func (p *planner) joinChain(task int, after []int) {
	for _, earlier := range slices.Backward(after) {
		if chain := p.chain[earlier]; p.tail[chain] == earlier {
			p.chain[task], p.tail[chain] = chain, task
			return
		}
	}
	p.chain[task] = len(p.tail)
	p.tail = append(p.tail, task)
}

// track remembers a use, and forgets those that it stands in for.
func (p *planner) track(u use) {
	kept := slices.DeleteFunc(p.tracked[u.memory], func(earlier access) bool {
		if earlier.begin < u.begin || earlier.end > u.end {
			return false
		}
		latest, follows := p.latest[p.chain[earlier.task]]
		return u.writes || !earlier.writes && follows && earlier.task <= latest
	})
	p.tracked[u.memory] = append(kept, u.access)
}

// isChain reports whether each task follows the one before it.
func isChain(after [][]int) bool {
	for i := 1; i < len(after); i++ {
		if !slices.Contains(after[i], i-1) {
			return false
		}
	}
	return true
}
