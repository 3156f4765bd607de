package rewrite

import (
	"math"
	"slices"
)

// body goes once through a loop, in the pass that count numbers from 0. See pass for its results.
type body func(s *state, count value) (again *state, exits []edge)

// carried is a place in a state's values that a loop changes.
type carried struct {
	at, bits int
	float    bool
	// steady says that each pass adds step.
	steady bool
	step   int64
	// widened is set if that holds only of the lower half, which each pass extends again. It is that half in the first pass.
	widened *value
}

// holdsFor reports whether the lowest bits of the value are steady.
func (r carried) holdsFor(bits int) bool {
	return r.steady && bits <= r.bits && (r.widened == nil || bits <= 32)
}

// course is what a rehearsal of one pass shows of a loop.
type course struct {
	body
	carried []carried
	// cells are those that can stay in registers throughout.
	cells []cell
	// The loop makes at most most passes, unless that is 0. It probably makes at least least.
	least, most int64
	// lines and tally are of one pass.
	lines int
	tally
	rolled bool
}

// unrolling says how far loops are unrolled.
type unrolling struct {
	// inFull is the most lines that a loop may become when nothing is left of it.
	inFull int
	// inFlight is how many elements any other loop should load in one pass.
	inFlight int
	// pastBarriers lets that apply to loops with barriers, where it gains as often as it loses.
	pastBarriers bool
}

// longestPass is the most lines that a loop may become when it is unrolled in part.
const longestPass = 2048

func (s *state) runLoop(l *loop) (exits []edge) {
	c := &course{rolled: l.header.rolled, body: func(s *state, _ value) (*state, []edge) { return s.pass(l, l.header) }}
	for _, r := range l.written() {
		for i := range s.lanes {
			c.carried = append(c.carried, carried{at: i*len(s.registers) + r, bits: s.registers[r].bits, float: s.registers[r].float})
		}
	}
	s.rehearse(c)
	// The compiler marks the few passes that are left over from its own unrolling as rolled.
	const leftOver = 3
	mayUnroll := s.writing && (!c.rolled || 0 < c.most && c.most <= leftOver)
	room := max(int64(s.inFull/c.lines), 1)
	if mayUnroll && c.most <= room && s.unroll(c, room, &exits) {
		return exits
	}
	copies := int64(min(s.inFlight/max(c.loaded, 1), longestPass/c.lines))
	for copies&(copies-1) != 0 {
		copies &= copies - 1
	}
	if mayUnroll && c.loaded > 0 && c.loops == 0 && (c.barriers == 0 || s.pastBarriers) && copies > 1 && c.least > 1 {
		// The last pass is left for later, so that no copy needs to test for it.
		if rounds := (c.least - 1) / copies; rounds > 0 {
			if s, exits = s.cycle(c, copies, constant(rounds)); s == nil {
				return exits
			}
			c.most -= rounds * copies
		}
		if c.most <= 2*copies && s.unroll(c, c.most, &exits) {
			return exits
		}
	}
	_, rest := s.cycle(c, 1, value{})
	return append(exits, rest...)
}

// repeat runs work a number of times, which is above zero.
func (s *state) repeat(times value, work func(s *state, count value) *state) *state {
	c := &course{body: func(s *state, count value) (*state, []edge) { return work(s, count), nil }}
	s.values = nil
	s.rehearse(c)
	s, _ = s.cycle(c, 1, times)
	return s
}

// unroll writes all the passes of a loop in a row, if that ends it within a limit.
func (s *state) unroll(c *course, limit int64, exits *[]edge) bool {
	return s.try(func(s *state) bool {
		found := slices.Clone(*exits)
		for ; s != nil && limit > 0; limit-- {
			var more []edge
			if s, more = c.body(s, value{}); s != nil && len(more) > 0 && c.most == 0 {
				return false
			}
			found = append(found, more...)
		}
		if s == nil {
			*exits = found
		}
		return s == nil
	})
}

func (s *state) newCounter(most int64) *symbol {
	bits := 64
	if most <= math.MaxUint32 {
		bits = 32
	}
	made := s.newSymbol(bits)
	made.span, made.role = between(0, most), counter
	return made
}

// cycle writes a loop that holds some copies of the body. If rounds is not 0, it goes round that often and
// then continues on the path returned. Otherwise only the body's own exits end it.
func (s *state) cycle(c *course, copies int64, rounds value) (after *state, exits []edge) {
	s.loops++
	counted, last := !rounds.equals(value{}), int64(math.MaxInt64)
	if counted {
		span, _ := s.bounds(rounds)
		last = span.Hi - 1
	} else if c.most > 0 {
		last = c.most - 1
	}
	count, start := s.newCounter(last), slices.Clone(s.values)
	s.holdOnly(c.cells)
	// Each of these registers takes a value on every way into the header.
	targets, inputs := []*symbol{count}, []value{{}}
	hold := func(v *value, bits int, dynamic bool) {
		target := s.newSymbol(bits)
		target.dynamic = dynamic
		targets, inputs, *v = append(targets, target), append(inputs, *v), target.value()
	}
	for _, r := range c.carried {
		if r.steady {
			s.values[r.at] = start[r.at].plus(count.value(), r.step*copies).wrapped(r.bits)
		} else {
			hold(&s.values[r.at], r.bits, r.float && start[r.at].isDynamic())
		}
	}
	for i := range s.cells {
		hold(&s.cells[i].value, s.cells[i].bits(), true)
	}
	s.assign(targets, inputs)
	header := s.newPassage(s.out)
	if s.out.next, s.out, s.facts = header, header, nil; c.rolled || counted {
		s.emit(`.pragma "nounroll";`)
	}

	for i := int64(0); i < copies && s != nil; i++ {
		var more []edge
		s, more = c.body(s, count.value())
		exits = append(exits, more...)
	}
	if s == nil {
		return nil, exits
	}
	s.holdOnly(c.cells)
	if counted {
		if s, after = s.split(s.compare(&test{a: count.value().shifted(1), b: rounds, bits: count.bits, negated: true})); after != nil {
			for _, r := range c.carried {
				if r.steady {
					after.values[r.at] = start[r.at].plus(rounds, r.step*copies).wrapped(r.bits)
				}
			}
		}
	}
	if s != nil {
		inputs = []value{count.value().shifted(1)}
		for _, r := range c.carried {
			if !r.steady {
				inputs = append(inputs, s.values[r.at])
			}
		}
		for _, held := range s.cells {
			inputs = append(inputs, held.value)
		}
		s.assign(targets, inputs)
		s.out.next = header
	}
	return after, exits
}

// assign sets registers all at once, so an input may be one of them.
func (s *state) assign(targets []*symbol, inputs []value) {
	names := make([]string, len(inputs))
	for i, input := range inputs {
		names[i] = s.register(input, targets[i].bits)
		if slices.ContainsFunc(targets, func(t *symbol) bool { return t.name == names[i] }) {
			saved, _ := s.operate("mov."+typeName(targets[i].bits)+" #, "+names[i], true, targets[i].bits)
			names[i] = saved[0].name
		}
	}
	for i, target := range targets {
		s.emit("mov.%s %s, %s;", typeName(target.bits), target.name, names[i])
	}
}
