package rewrite

import (
	"fmt"
	"slices"
	"strings"

	"kiln/internal/clc"
	"kiln/internal/variant"
)

// A CPU runs a work-item's loop to its end before it starts the next, so a sum waits for each
// addition and a column is read one cache line at a time. Where neighbouring work-items go round a
// loop equally often, the loop is run once instead, with a loop over those lanes inside it.
// Each lane still does its own operations in its own order.

const (
	maxLanes        = 256
	maxLockstepCost = 2048
	lockstepName    = own + "lanes"
	lane            = own + "lane"
)

// lockstep rewrites a kernel's body. Its spine is the statements that all lanes go through
// together, and any other is a leaf, which is run for each lane in turn.
type lockstep struct {
	*speller
	width int
	// varying holds the variables that may differ between lanes, and changed those that the current scope may assign.
	varying, changed map[*clc.Symbol]bool

	out strings.Builder
	// derived declares the variables in scope that each leaf works out again from the ids, which keeps addresses plain.
	derived   []string
	isDerived map[*clc.Symbol]bool
	leaves    string // not yet written
	loops     int
}

// lockstep returns a function that runs up to width active work-items, or "" if the kernel does not allow one.
func (s *speller) lockstep(params []variant.Param, width int) string {
	if !s.loops || s.Cost > maxLockstepCost {
		return ""
	}
	for _, at := range s.step.Params {
		if at >= 0 && (params[at].Aliased || params[at].Writes && !params[at].Private()) {
			return ""
		}
	}
	defer catch(new(error))
	defer clear(s.renamed)
	f := s.function
	l := &lockstep{speller: s, width: width}
	l.varying, l.isDerived = map[*clc.Symbol]bool{}, map[*clc.Symbol]bool{}
	for _, v := range f.Locals {
		if inMemory(v) {
			l.varying[v] = true
		}
	}
	const maxRounds = 32
	for known, rounds := -1, 0; known != len(l.varying); rounds++ {
		l.require(rounds < maxRounds)
		known = len(l.varying)
		l.classify(f.Body)
	}
	l.require(!slices.ContainsFunc(f.Params, func(v *clc.Symbol) bool { return l.varying[v] }))
	l.write(f.Body)
	l.require(l.loops > 0)
	t := counter(s.active[0].Hi + maxLanes)
	head := strings.Replace(s.parameters(f), s.context(true),
		fmt.Sprintf("int %s, %s %s_first, size_t %s, size_t %s, int %ss", zero, t, ids[0], ids[1], ids[2], lane), 1)
	// The first lane's id serves what is run once, where nothing depends on it.
	return fmt.Sprintf("%svoid %s%s%s {\n%s\nconst size_t %s = %[6]s_first;\n%s}\n", inlined, ownStep, lockstepName, head, f.Contract, ids[0], &l.out)
}

func (l *lockstep) require(ok bool) {
	if !ok {
		refuse("its loops cannot run in lockstep")
	}
}

// assigned visits the variables that a statement changes, apart from by initialising them.
func assigned(s *clc.Stmt, visit func(*clc.Symbol)) {
	s.Walk(func(s *clc.Stmt) bool {
		all := slices.Concat([]*clc.Expr{s.Expr, s.Step}, s.Inputs, s.Outputs)
		for _, v := range s.Variables {
			all = append(all, v.Init)
		}
		for _, e := range all {
			assignedIn(e, visit)
		}
		for _, e := range s.Outputs {
			visit(e.Root())
		}
		return true
	})
}

func assignedIn(e *clc.Expr, visit func(*clc.Symbol)) {
	e.Walk(func(e *clc.Expr) {
		if e.Form == clc.Assign || e.Op == "++" || e.Op == "--" {
			visit(e.Args[0].Root())
		}
	})
}

// uniform reports whether e can be evaluated once for all lanes.
func (l *lockstep) uniform(e *clc.Expr) bool {
	return madeOf(e, func(part *clc.Expr) bool {
		switch {
		case part.Form == clc.Name:
			return !l.varying[part.Symbol]
		case part.Form == clc.Call && strings.HasSuffix(part.Op, "_id"):
			return len(part.Args) == 1 && part.Args[0].Form == clc.Literal && part.Args[0].Value > 0
		}
		return true
	})
}

// repeatable reports whether e gives a lane the same each time, and does nothing else.
func (l *lockstep) repeatable(e *clc.Expr) bool {
	return isPure(e) && madeOf(e, func(part *clc.Expr) bool {
		v := part.Symbol
		return part.Form != clc.Name || !l.changed[v] && (!l.varying[v] || l.isDerived[v])
	})
}

// madeOf reports whether e keeps clear of memory and of functions that could reach it, and allowed holds for all its parts.
func madeOf(e *clc.Expr, allowed func(*clc.Expr) bool) bool {
	ok := true
	e.Walk(func(part *clc.Expr) {
		switch part.Form {
		case clc.Index:
			ok = false
		case clc.Unary:
			ok = ok && part.Op != "*"
		case clc.Call:
			ok = ok && part.Symbol == nil && (strings.HasPrefix(part.Op, "get_") || part.Op == "min" || part.Op == "max")
		}
		ok = ok && allowed(part)
	})
	return ok
}

// isPure reports whether e has no effect and reads no memory.
func isPure(e *clc.Expr) bool {
	return madeOf(e, func(part *clc.Expr) bool { return part.Form != clc.Assign && part.Op != "++" && part.Op != "--" })
}

// onSpine reports whether a loop or an if is run once for all lanes.
func (l *lockstep) onSpine(s *clc.Stmt) bool {
	hasLoop, jumps := false, false
	s.Walk(func(inner *clc.Stmt) bool {
		hasLoop = hasLoop || inner.Form == clc.Loop
		return true
	})
	if s.Form == clc.If {
		return hasLoop && l.uniform(s.Expr)
	}
	s.Body.Walk(func(inner *clc.Stmt) bool {
		jumps = jumps || inner.Form == clc.Break || inner.Form == clc.Continue
		return inner.Form != clc.Loop && inner.Form != clc.DoWhile
	})
	return !jumps && l.uniform(s.Expr) && l.uniform(s.Step) && (s.Init == nil || l.once(s.Init))
}

// once reports whether a statement only works out uniform variables.
func (l *lockstep) once(s *clc.Stmt) bool {
	return s.Form == clc.Simple && l.uniform(s.Expr) || s.Form == clc.Declare &&
		!slices.ContainsFunc(s.Variables, func(v *clc.Symbol) bool { return l.varying[v] || !l.uniform(v.Init) })
}

// classify finds more of the variables that vary.
func (l *lockstep) classify(s *clc.Stmt) {
	vary := func(v *clc.Symbol) { l.varying[v] = true }
	switch {
	case !l.visited[s]:
	case s.Form == clc.Block:
		for _, inner := range s.List {
			l.classify(inner)
		}
	case s.Form == clc.Declare:
		for _, v := range s.Variables {
			if l.varying[v] || !l.uniform(v.Init) {
				vary(v)
				assignedIn(v.Init, vary)
			}
		}
	case s.Form == clc.If && l.settled[s.Expr.From] == s, (s.Form == clc.If || s.Form == clc.Loop) && l.onSpine(s):
		l.classify(s.Body)
		l.classify(s.Else)
	case !l.once(s):
		assigned(s, vary)
	}
}

func (l *lockstep) write(s *clc.Stmt) {
	switch {
	case !l.visited[s]:
	case s.Form == clc.Block:
		l.scope("", s.List...)
	case s.Form == clc.Declare:
		l.require(len(s.Variables) > 0)
		for _, v := range s.Variables {
			l.declare(v)
		}
	case s.Form == clc.If && l.settled[s.Expr.From] == s:
		l.write(s.Body)
		l.write(s.Else)
	case s.Form == clc.If && l.onSpine(s):
		l.scope("if ("+l.spell(s.Expr.Span)+")", s.Body)
		l.scope("else", s.Else)
	case s.Form == clc.Loop && l.onSpine(s):
		l.loops++
		if s.Init != nil {
			for _, v := range s.Init.Variables {
				l.rename(v, "")
			}
		}
		l.scope(l.spell(clc.Span{From: s.From, To: s.Body.From}), s.Body)
	case l.once(s):
		l.spine(l.spell(s.Span))
	default:
		s.Walk(func(inner *clc.Stmt) bool {
			l.require(!l.visited[inner] || inner.Form != clc.Return && inner.Form != clc.Pragma)
			return true
		})
		l.leaves += l.spell(s.Span)
	}
}

func (l *lockstep) scope(head string, statements ...*clc.Stmt) {
	l.spine(head + "{\n")
	derived, changed := l.derived, l.changed
	l.changed = map[*clc.Symbol]bool{}
	for _, s := range statements {
		assigned(s, func(v *clc.Symbol) { l.changed[v] = true })
	}
	for _, s := range statements {
		l.write(s)
	}
	l.spine("}\n")
	l.derived, l.changed = derived, changed
}

// spine writes the leaves so far, and then some code.
func (l *lockstep) spine(code string) {
	if l.leaves != "" {
		fmt.Fprintf(&l.out, "for (int %s = 0; %[1]s < %[1]ss; %[1]s++) {\nconst size_t %s = %[2]s_first + %[1]s;\n%[3]s%[4]s}\n",
			lane, ids[0], strings.Join(l.derived, ""), l.leaves)
	}
	l.leaves = ""
	l.out.WriteString(code)
}

// rename gives a variable a name that nothing hides, wherever its declaration moves to.
func (l *lockstep) rename(v *clc.Symbol, suffix string) {
	l.renamed[v] = fmt.Sprintf("%sv%d%s", own, v.Slot, suffix)
}

func (l *lockstep) declare(v *clc.Symbol) {
	l.rename(v, "")
	initial := ";\n"
	if v.Init != nil {
		initial = "= (" + l.spell(v.Init.Span) + ");\n"
		l.require(v.Init.Form != clc.List || v.Init.Type != nil)
	}
	switch {
	case !l.varying[v]:
		l.spine(l.declaration(v) + initial)
	case v.Init != nil && !l.changed[v] && !inMemory(v) && l.repeatable(v.Init):
		l.isDerived[v], l.derived = true, append(l.derived, l.declaration(v)+initial)
	default:
		l.require(v.Type.String() != "" && !v.Type.Volatile)
		fmt.Fprintf(&l.out, "%s %s[%d];\n", v.Type, l.renamed[v], l.width)
		if l.rename(v, "["+lane+"]"); v.Init != nil {
			l.leaves += l.renamed[v] + initial
		}
	}
}
