package rewrite

import "maps"

// test is the meaning of a predicate: a comparison of integers, or the "and" of other tests.
type test struct {
	negated bool
	// both holds the parts of an "and". A part that is nil is unknown.
	both []*test
	// Any other test says that a equals b or, if less is set, is below it.
	a, b         value
	bits         int
	less, signed bool
}

func (t *test) not() *test {
	if t == nil {
		return nil
	}
	opposite := *t
	opposite.negated = !t.negated
	return &opposite
}

// comparisons returns those that hold whenever the test does.
func (t *test) comparisons() (all []*test) {
	switch {
	case t == nil:
	case t.both == nil:
		return []*test{t}
	case !t.negated:
		for _, part := range t.both {
			all = append(all, part.comparisons()...)
		}
	}
	return all[:min(len(all), 32)]
}

// negatives returns values that are all below zero exactly if a comparison holds, leaving aside its negation.
func (r ranges) negatives(t *test) []value {
	if !t.less {
		if difference, _, ok := r.fit(t.a.plus(t.b, -1), t.bits, true); ok {
			return []value{difference.shifted(-1), difference.times(-1).shifted(-1)}
		}
		return nil
	}
	a, left, aFits := r.fit(t.a, t.bits, t.signed)
	b, right, bFits := r.fit(t.b, t.bits, t.signed)
	var more []value
	if !aFits && !t.signed && inside(right, limits(t.bits, true)) {
		// Compilers check both ends of a range with one unsigned comparison.
		a, left, aFits = r.fit(t.a, t.bits, true)
		more = []value{a.times(-1).shifted(-1)}
	}
	if !aFits || !bFits || !inside(hull(left, right), limits(62, true)) {
		return nil
	}
	return append(more, a.plus(b, -1))
}

// given returns what is known where a test holds, and false if it cannot hold.
func (r ranges) given(t *test) (_ ranges, possible bool) {
	for _, comparison := range t.comparisons() {
		parts := r.negatives(comparison)
		if comparison.negated && parts != nil {
			// One of the parts is not negative, which tells something if only one can be.
			var open []value
			for _, part := range parts {
				if span, ok := r.bounds(part); !ok || span.Hi >= 0 {
					open = append(open, part.times(-1).shifted(-1))
				}
			}
			if parts = open; len(open) == 0 {
				return r, false
			} else if len(open) > 1 {
				continue
			}
		}
		for _, part := range parts {
			if r, possible = r.whereNegative(part); !possible {
				return r, false
			}
		}
	}
	return r, true
}

func (r ranges) whereNegative(v value) (_ ranges, possible bool) {
	span, ok := r.bounds(v)
	if !ok || span.Lo >= 0 {
		return r, !ok
	}
	narrowed := r
	for _, t := range v.terms {
		// The term can rise this many steps from its least before the sum reaches zero.
		own, room := r.of(t.symbol), (-1-span.Lo)/max(t.times, -t.times)
		if t.role != index || room >= own.Hi-own.Lo {
			continue
		}
		if t.times > 0 {
			own.Hi = own.Lo + room
		} else {
			own.Lo = own.Hi - room
		}
		changed := ranges{}
		maps.Copy(changed, narrowed)
		changed[t.symbol], narrowed = own, changed
	}
	return narrowed, true
}

// decide returns a test's outcome if it is the same for all.
func (r ranges) decide(t *test) (outcome, known bool) {
	_, may := r.given(t)
	_, mayNot := r.given(t.not())
	return may, may != mayNot
}
