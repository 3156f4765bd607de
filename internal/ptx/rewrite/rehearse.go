package rewrite

import (
	"math"
	"slices"
)

// rehearse runs one pass on unknown values, and takes it back.
func (s *state) rehearse(c *course) {
	entry, parted := s, true
	s.try(func(s *state) bool {
		start, lines, before, touches := s.made, s.lines, s.tally, slices.Clone(s.buffers)
		s.observe, s.cells, s.facts = nil, nil, nil
		unknown := make([]value, len(c.carried))
		for i, r := range c.carried {
			// Lanes that start a fixed distance apart probably stay so, which cycle does not rely on.
			gap := func(other carried) value { return entry.values[r.at].plus(entry.values[other.at], -1) }
			if twin := slices.IndexFunc(c.carried[:i], func(other carried) bool {
				return (r.at-other.at)%len(s.registers) == 0 && !r.float && r.bits > 1 && gap(other).isConstant()
			}); twin >= 0 {
				unknown[i] = unknown[twin].shifted(gap(c.carried[twin]).offset)
			} else {
				made := s.newSymbol(r.bits)
				made.dynamic, made.role, unknown[i] = true, counter, made.value()
			}
			s.values[r.at] = unknown[i]
		}
		again, exits := c.body(s, s.newCounter(math.MaxInt32).value())
		parted, c.lines = false, s.lines-lines+1
		c.tally = tally{s.loaded - before.loaded, s.loops - before.loops, s.barriers - before.barriers}
		if again == nil {
			c.least, c.most = 1, 1
			return false
		}
		entry.findSteps(c, again, unknown, start)
		c.cells = steadyCells(again, exits, start)
		for _, kept := range entry.cells {
			if s.buffers[kept.param].touches == touches[kept.param].touches {
				c.cells = append(c.cells, kept)
			}
		}
		return false
	})
	if parted {
		refuse(lanesPart)
	}
}

// findSteps works out which values are steady, and from those the number of passes. Symbols from start on belong to the rehearsal.
func (s *state) findSteps(c *course, again *state, unknown []value, start int) {
	for i := range c.carried {
		r := &c.carried[i]
		next := again.values[r.at]
		step := next.plus(unknown[i], -1).wrapped(r.bits)
		if len(next.terms) == 1 && next.terms[0].times == 1 && next.terms[0].extends != nil && r.bits == 64 && !step.isConstant() {
			half := next.terms[0].extends
			if lead := half.plus(unknown[i], -1).wrapped(32); half.bits == 32 && lead.isConstant() {
				first := s.values[r.at].shifted(lead.offset)
				step, r.widened = lead.shifted(next.offset), &first
			}
		}
		r.steady, r.step = step.isConstant() && r.bits > 1 && !r.float, step.offset
	}
	for _, fact := range again.facts {
		if least, most := s.countPasses(c, fact, unknown, start); most > 0 && (c.most == 0 || most < c.most) {
			c.least, c.most = least, most
		}
	}
	for i, r := range c.carried {
		if r.widened != nil {
			// Extending changes nothing while the number stays small.
			first, ok := s.bounds(*r.widened)
			small, reach := limits(32, true), r.step*c.most
			c.carried[i].steady = ok && c.most > 0 && inside(hull(between(r.step, r.step), between(c.most, c.most)), small) &&
				inside(first, small) && inside(between(first.Lo+min(reach, 0), first.Hi+max(reach, 0)), limits(31, false))
		}
	}
}

// countPasses finds when a comparison, which holds whenever the loop goes on, must fail. It returns 0 for never.
func (s *state) countPasses(c *course, fact *test, unknown []value, start int) (least, most int64) {
	inPass := func(n int64) *test {
		t := *fact
		for _, side := range []*value{&t.a, &t.b} {
			for _, part := range side.terms {
				if i := slices.IndexFunc(unknown, func(v value) bool { return v.single() == part.symbol }); i >= 0 && c.carried[i].holdsFor(t.bits) {
					*side = side.plus(unknown[i], -part.times).plus(s.values[c.carried[i].at].shifted(n*c.carried[i].step), part.times)
				}
			}
		}
		return &t
	}
	first, second := inPass(0), inPass(1)
	gap := first.a.plus(first.b, -1).wrapped(fact.bits)
	slope := second.a.plus(second.b, -1).plus(gap, -1).wrapped(fact.bits).offset
	if slope < 0 {
		gap, slope = gap.times(-1), -slope
	}
	span, ok := s.bounds(gap)
	if !ok || slope <= 0 || !first.a.olderThan(start) || !first.b.olderThan(start) || span.Lo < -math.MaxInt32*min(slope, 1<<24) {
		return 0, 0
	}
	least, most = max(-span.Hi/slope, 0), max(-span.Lo/slope, 0)
	if !fact.less && fact.negated && slope == 1 && span.Hi <= 0 {
		return least + 1, most + 1 // it cannot step over its end
	}
	for _, last := range []int64{most, most + 1} {
		if _, goesOn := s.given(inPass(last)); !goesOn {
			if outcome, known := s.decide(inPass(least)); outcome && known {
				least++
			}
			return least + 1, last + 1
		}
	}
	return 0, 0
}
