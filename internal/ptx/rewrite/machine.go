package rewrite

import (
	"maps"
	"slices"

	"kiln/internal/variant"
)

// machine is what all paths through a variant share.
type machine struct {
	code
	// writing is false when only a footprint is wanted, which needs no unrolling and no memory.
	writing bool
	// zero is 0, which the assembler cannot know.
	zero    value
	buffers []buffer // by the variant's parameter
	// epoch changes whenever memory may have.
	epoch int
	unrolling
	// steps counts the instructions that have been run.
	steps int
	tally
	// observe is told of each access to global memory, unless it is only rehearsed.
	observe func(s *state, in *instruction, address value, size int)
}

// tally counts what has been written, so that a loop can be judged by one pass.
type tally struct{ loaded, loops, barriers int }

// maxSteps bounds the time that nested loops take.
const maxSteps = 2_000_000

// frame is a launch that is being run.
type frame struct {
	*kernel
	launch *variant.Launch
	// params holds the variant's parameter for each of the kernel's, or -1.
	params []int
	// lanes are the work-items that are run in step.
	lanes []lane
}

type lane struct {
	ids ids
	// arrays holds the address of each of the kernel's variables.
	arrays []value
}

// state is what is known at the end of a path, where more code can be written.
type state struct {
	*machine
	*frame
	ranges
	out *passage
	// values holds the registers of one lane after another.
	values []value
	cells  []cell
	// looping says that the block being run lies in a loop.
	looping bool
	// facts are the comparisons that hold since the last meeting of paths.
	facts []*test
}

// fork returns a copy that continues in a new passage, to which nothing leads yet.
func (s *state) fork() *state {
	other := *s
	s.steps += len(s.values) / 16
	other.out, other.values, other.cells = s.newPassage(s.out), slices.Clone(s.values), slices.Clone(s.cells)
	return &other
}

// try runs work on a fork, and continues there if it succeeds. Otherwise it takes back what was written.
func (s *state) try(work func(*state) bool) (succeeded bool) {
	count, before, observe := len(s.passages), s.tally, s.observe
	other := s.fork()
	start := other.out
	reason := attempt(func() { succeeded = work(other) })
	if s.observe = observe; succeeded {
		s.out.next = start
		return true
	}
	if reason != "" && reason != lanesPart {
		refuse("%s", reason)
	}
	s.passages, s.tally = s.passages[:count], before
	return false
}

// lanesPart is the refusal to run lanes in step.
const lanesPart = "its work-items take different paths"

// split branches on a predicate. A side that is never taken is nil.
func (s *state) split(condition value) (yes, no *state) {
	if condition.isConstant() {
		if condition.offset != 0 {
			return s, nil
		}
		return nil, s
	}
	t := condition.terms[0].test
	if outcome, known := s.decide(t); known {
		return s.split(truth(outcome))
	}
	name := s.register(condition, 1)
	no, yes = s.fork(), s.fork()
	s.emit("@%s bra $L%d;", name, yes.out.label)
	s.out.next = no.out
	yes.assume(t)
	no.assume(t.not())
	return yes, no
}

func (s *state) assume(t *test) {
	s.ranges, _ = s.given(t)
	s.facts = slices.Concat(s.facts, t.comparisons())
}

// join lets paths meet before a block, or between kernels if that is nil. It passes over nil paths.
func join(at *block, paths ...*state) *state {
	switch paths = slices.DeleteFunc(paths, func(s *state) bool { return s == nil }); len(paths) {
	case 0:
		return nil
	case 1:
		return paths[0]
	}
	met, parent := *paths[0], paths[0].out
	met.facts, met.ranges, met.values = nil, maps.Clone(met.ranges), make([]value, len(met.values))
	for _, s := range paths[1:] {
		parent = commonParent(parent, s.out)
		for id, span := range met.ranges {
			met.ranges[id] = hull(span, s.of(id))
		}
	}
	met.cells = joinCells(paths)
	for i := range met.values {
		if at != nil && at.live.Bit(i%len(met.registers)) == 1 {
			met.values[i] = choose(paths, met.registers[i%len(met.registers)].bits, func(s *state) value { return s.values[i] })
		}
	}
	met.out = met.newPassage(parent)
	for _, s := range paths {
		s.out.next = met.out
	}
	return &met
}

// choose returns the value that is, after paths meet, whichever the one that was taken had.
func choose(paths []*state, bits int, of func(*state) value) value {
	first := of(paths[0])
	if !slices.ContainsFunc(paths, func(s *state) bool { return !of(s).equals(first) }) {
		return first
	}
	chosen := paths[0].newSymbol(bits)
	_, chosen.span, _ = paths[0].fit(first, bits, true)
	chosen.dynamic = true
	for _, s := range paths {
		_, span, _ := s.fit(of(s), bits, true)
		chosen.span, chosen.dynamic = hull(chosen.span, span), chosen.dynamic && of(s).isDynamic()
		s.emit("mov.%s %s, %s;", typeName(bits), chosen.name, s.register(of(s), bits))
	}
	if chosen.span == anything {
		chosen.span = limits(bits, true)
	}
	return chosen.value()
}

// edge is a path that is about to enter a block.
type edge struct {
	*state
	to *block
}

// run takes the lanes of a frame through its kernel. It returns nil if they never finish.
func (s *state) run(f *frame) *state {
	s.frame, s.values = f, make([]value, len(f.lanes)*len(f.registers))
	if f.cooperation != "" {
		s.forget(func(cell) bool { return true })
	}
	end, _ := s.pass(nil, f.blocks[0])
	return end
}

// pass goes once through a loop, or through the kernel if that is nil. It
// returns the path that goes round again or finishes, and those that leave the loop.
func (s *state) pass(l *loop, first *block) (again *state, exits []edge) {
	var ends []*state
	for pending := []edge{{s, first}}; len(pending) > 0; {
		b := slices.MinFunc(pending, func(a, b edge) int { return a.to.order - b.to.order }).to
		var paths []*state
		pending = slices.DeleteFunc(pending, func(e edge) bool {
			if e.to == b {
				paths = append(paths, e.state)
			}
			return e.to == b
		})
		var onward []edge
		if s = join(b, paths...); b.loop != l {
			onward = s.runLoop(b.loop)
		} else if onward = s.runBlock(b); len(b.next) == 0 {
			ends = append(ends, s)
		}
		for _, e := range onward {
			switch {
			case e.state == nil:
			case e.to == first:
				ends = append(ends, e.state)
			case l.contains(e.to):
				pending = append(pending, e)
			default:
				exits = append(exits, e)
			}
		}
	}
	return join(first, ends...), exits
}

func (s *state) runBlock(b *block) []edge {
	if s.steps += (len(b.code) + 1) * len(s.lanes); s.steps > maxSteps {
		refuse("it is too long")
	}
	s.looping = b.loop != nil
	for i := range s.lanes {
		w := worker{s, &s.lanes[i], s.values[i*len(s.registers):]}
		for _, in := range b.code {
			w.execute(in)
		}
	}
	switch len(b.next) {
	case 0:
		return nil
	case 1:
		return []edge{{s, b.next[0]}}
	}
	for i := range s.lanes {
		if !s.values[i*len(s.registers)+b.condition].equals(s.values[b.condition]) {
			refuse(lanesPart)
		}
	}
	yes, no := s.split(s.values[b.condition])
	return []edge{{yes, b.next[0]}, {no, b.next[1]}}
}
