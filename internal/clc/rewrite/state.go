package rewrite

import (
	"slices"

	"kiln/internal/clc"
	"kiln/internal/variant"
)

// value is what is known of the result of an expression.
type value struct {
	t *clc.Type
	// n is an integer, or a pointer's offset in bytes from the start of whichever of targets it is in.
	n       variant.Value
	targets objects
	origin  origin
	literal bool // every compiler works it out while parsing
	fragile bool // it is a product that a compiler may work out instead of fusing it with a sum
}

// objects is a set of the launch's arguments, by index, and then of variables that are kept in memory.
type objects uint64

const maxObjects = 64

func (v value) join(w value) value {
	return value{t: v.t, n: v.n.Join(w.n), targets: v.targets | w.targets, origin: v.origin | w.origin, literal: v == w && v.literal}
}

// state is what is known at a point in a function: which work-items may get there, and their variables.
type state struct {
	box       variant.Box
	variables []value // by slot
}

var nobody = variant.Box{{Lo: 1}}

func (s *state) live() bool { return !s.box.Empty() }

func (a *analysis) fork() state {
	a.spend(len(a.variables))
	return state{a.box, slices.Clone(a.variables)}
}

// merge makes s hold wherever other does too. other stays apart from it.
func (a *analysis) merge(s *state, other state) {
	a.spend(len(other.variables))
	switch {
	case s.variables == nil || !s.live():
		*s = state{other.box, slices.Clone(other.variables)}
	case other.live():
		s.box = s.box.Hull(other.box)
		for slot, v := range other.variables {
			s.variables[slot] = s.variables[slot].join(v)
		}
	}
}

// widen is merge for the end of a loop's body, where bounds must stop moving. It reports whether s changed.
func (a *analysis) widen(s *state, other state) bool {
	const far = 1 << 40
	before := state{s.box, slices.Clone(s.variables)}
	if a.merge(s, other); !before.live() {
		return s.live()
	}
	for slot, old := range before.variables {
		v := &s.variables[slot]
		if v.n == old.n {
			continue
		}
		if v.origin |= widened; v.n.Rest.Lo < old.n.Rest.Lo {
			v.n.Rest.Lo = min(v.n.Rest.Lo, -far)
		}
		if v.n.Rest.Hi > old.n.Rest.Hi {
			v.n.Rest.Hi = max(v.n.Rest.Hi, far)
		}
		if !v.n.Known || v.n.Rest.Lo < -far || v.n.Rest.Hi > far {
			v.n = variant.Value{}
		}
	}
	return s.box != before.box || !slices.Equal(s.variables, before.variables)
}
