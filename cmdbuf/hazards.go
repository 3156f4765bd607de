package cmdbuf

import (
	"slices"

	"kiln/internal/driver"
)

// maxTracked bounds the accesses remembered for one allocation, which keeps planning linear.
// It is above the number of kernels that a GPU runs at once.
const maxTracked = 256

// access is a command's use of a byte range.
type access struct {
	begin, end int
	writes     bool
	command    int
}

type use struct {
	memory driver.Memory // nil stands for a byte that barriers write and all others read
	access
}

// planner splits the commands into chains, in which each follows the one before.
// A command that follows one member of a chain follows all earlier members too.
type planner struct {
	tracked map[driver.Memory][]access
	chain   []int // of each command
	tail    []int // the last command of each chain
	// latest holds, by chain, the last member that the current command must follow.
	latest map[int]int
}

// Hazards returns for each command the earlier ones that must finish before it
// starts: those that use some of the same bytes, where either writes them.
// A barrier follows all that comes before it and precedes all that comes after.
func Hazards(commands []driver.Command, barriers []bool) [][]int {
	p := planner{tracked: map[driver.Memory][]access{}, chain: make([]int, len(commands)), latest: map[int]int{}}
	after := make([][]int, len(commands))
	var uses []use
	anyBarrier := slices.Contains(barriers, true)
	for i := range commands {
		uses = appendUses(uses[:0], &commands[i], i)
		if anyBarrier {
			uses = append(uses, use{nil, access{0, 1, barriers[i], i}})
		}
		clear(p.latest)
		for n := range uses {
			p.findConflicts(&uses[n])
		}
		for _, earlier := range p.latest {
			after[i] = append(after[i], earlier)
		}
		slices.Sort(after[i])
		p.joinChain(i, after[i])
		for _, u := range uses {
			p.track(u)
		}
	}
	return after
}

func appendUses(uses []use, c *driver.Command, index int) []use {
	add := func(r driver.Region, writes bool) {
		if r.Memory != nil {
			uses = append(uses, use{r.Memory, access{r.Offset, r.Offset + r.Size, writes, index}})
		}
	}
	if c.Kind != driver.Launch {
		add(c.Src, false)
		add(c.Dst, true)
		return uses
	}
	info := c.Kernel.Info()
	for i, arg := range c.Args {
		add(arg.Region, !info.Params[i].ReadOnly)
	}
	return uses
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
			chain := p.chain[earlier.command]
			p.latest[chain] = max(p.latest[chain], earlier.command)
		}
	}
}

func (p *planner) joinChain(command int, after []int) {
	for _, earlier := range slices.Backward(after) {
		if chain := p.chain[earlier]; p.tail[chain] == earlier {
			p.chain[command], p.tail[chain] = chain, command
			return
		}
	}
	p.chain[command] = len(p.tail)
	p.tail = append(p.tail, command)
}

// track remembers a use, and forgets those that it stands in for.
func (p *planner) track(u use) {
	kept := slices.DeleteFunc(p.tracked[u.memory], func(earlier access) bool {
		if earlier.begin < u.begin || earlier.end > u.end {
			return false
		}
		latest, follows := p.latest[p.chain[earlier.command]]
		return u.writes || !earlier.writes && follows && earlier.command <= latest
	})
	p.tracked[u.memory] = append(kept, u.access)
}

// isChain reports whether each command follows the one before it.
func isChain(after [][]int) bool {
	for i := 1; i < len(after); i++ {
		if !slices.Contains(after[i], i-1) {
			return false
		}
	}
	return true
}
