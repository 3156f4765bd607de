package pitfall

import (
	"slices"

	"kiln/internal/clc"
)

// widestAccess is the most bytes that a vectorized loop reads at once: eight interleaved vectors of 64.
const widestAccess = 512

// slides reports whether e is an address in a short private variable that may move from one turn of a loop to the next.
// Counters of loops with a fixed number of turns do not count: a vectorizer knows how far they reach.
func (s *flowReader) slides(e *clc.Expr) bool {
	if e.Form != clc.Index && e.Op != "+" && e.Op != "-" && e.Op != "++" && e.Op != "--" {
		return false
	}
	base := slices.IndexFunc(e.Args, func(arg *clc.Expr) bool { return isAddress(shortPrivate(arg)) })
	return base >= 0 && (assigns(e) || !s.isFixed(e.Args[len(e.Args)-1-base]))
}

func (s *flowReader) isFixed(e *clc.Expr) bool {
	return e.Exact || e.Form == clc.Name && s.fixed[e.Symbol] ||
		e.Form != clc.Name && e.Form != clc.Call && !addresses(e) && !slices.ContainsFunc(e.Args, func(arg *clc.Expr) bool { return !s.isFixed(arg) })
}

func isAddress(t *clc.Type) bool { return t != nil && (t.Kind == clc.Array || t.Kind == clc.Pointer) }

// shortPrivate returns the type of e, if e may be a short private variable, a part of one, or a pointer into one.
func shortPrivate(e *clc.Expr) *clc.Type {
	var t *clc.Type
	for _, arg := range e.Args {
		if inner := shortPrivate(arg); isAddress(inner) || t == nil && e.Form != clc.Index {
			t = inner
		}
	}
	switch {
	case e.Form == clc.Name && e.Symbol != nil && e.Symbol.Role == clc.Variable:
		t = e.Symbol.Type
	case e.Form == clc.Call && e.Symbol != nil:
		t = e.Symbol.Type
	case e.Form == clc.Cast:
		t = e.Type
	case t == nil || e.Form == clc.Call:
		return nil
	case addresses(e):
		t = t.Elem
	case e.Form == clc.Unary && e.Op == "&":
		return &clc.Type{Kind: clc.Pointer, Elem: t}
	case e.Form == clc.Member && t.Kind == clc.Struct:
		for _, field := range t.Record.Fields {
			if field.Name == e.Op {
				t = field.Type
			}
		}
	}
	memory := t
	if t != nil && t.Kind == clc.Pointer {
		memory = t.Elem
	}
	if memory == nil || memory.Size() >= widestAccess || slices.Contains([]string{"global", "local", "constant"}, memory.ElementSpace()) {
		return nil
	}
	return t
}

// fixedCounter returns the counter of a loop such as for (i = 0; i < 4; i++), whose source gives its number of turns.
func fixedCounter(loop *clc.Stmt) *clc.Symbol {
	test, step := loop.Expr, loop.Step
	if loop.Init == nil || test == nil || step == nil || test.Form != clc.Binary || test.Args[0].Form != clc.Name || !test.Args[1].Exact {
		return nil
	}
	counter := test.Args[0].Symbol
	sets := func(e *clc.Expr) bool { return assigns(e) && e.Args[0].Root() == counter }
	setsExactly := func(e *clc.Expr) bool { return sets(e) && (len(e.Args) == 1 || e.Args[1].Exact) }
	fixed := has(step, setsExactly) && (has(loop.Init.Expr, func(e *clc.Expr) bool { return e.Op == "" && setsExactly(e) }) ||
		slices.Contains(loop.Init.Variables, counter) && counter.Init != nil && counter.Init.Exact)
	loop.Body.Walk(func(t *clc.Stmt) bool {
		fixed = fixed && t.Form != clc.Break && t.Form != clc.Return && !has(t.Expr, sets) && !has(t.Step, sets)
		return fixed
	})
	if !fixed || counter.Addressed {
		return nil
	}
	return counter
}
