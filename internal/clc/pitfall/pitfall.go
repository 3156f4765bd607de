// Package pitfall finds the kernels whose control flow is of a kind that a vectorizer may get wrong.
package pitfall

import (
	"slices"
	"strings"

	"kiln/internal/clc"
)

// Kernels lists kernels by their pitfall.
type Kernels struct {
	// In Forked kernels, work-items may part and then branch again on both ways, as in an if with
	// a loop in each arm. Functions that were not understood are listed here too.
	Forked []string
	// Wrapping kernels have a loop that stores to an array and may wrap an index around, as in sum[i % 4] += x[i].
	Wrapping []string
	// Overreaching kernels have a loop that may walk along a private array shorter than a vector, for a number
	// of turns that the source does not give. Functions that were not understood are listed here too.
	Overreaching []string
}

// Find sorts a program's kernels.
func Find(file *clc.File) (found Kernels) {
	reader := flowReader{functions: map[*clc.Function]flow{}, changed: map[*clc.Symbol]bool{}, same: map[*clc.Symbol]bool{}, fixed: map[*clc.Symbol]bool{}}
	for name, symbol := range file.Symbols {
		var whole flow
		if f := symbol.Definition; symbol.Problem == "" && f != nil && f.Kernel {
			if whole = reader.function(f, true); runsAlone(file, f) {
				whole.ways = 0
			}
		}
		if symbol.Problem != "" || whole.overreaches {
			found.Overreaching = append(found.Overreaching, name)
		}
		if symbol.Problem != "" || whole.ways > 1 {
			found.Forked = append(found.Forked, name)
		} else if whole.wrapsInLoop {
			found.Wrapping = append(found.Wrapping, name)
		}
	}
	return found
}

// runsAlone reports whether a kernel requires groups of one, in which no work-items can part.
func runsAlone(file *clc.File, f *clc.Function) bool {
	return slices.ContainsFunc(f.Attributes, func(attribute clc.Span) bool {
		var text strings.Builder
		for _, t := range file.Tokens[attribute.From:attribute.To] {
			text.WriteString(t.Text)
		}
		return strings.Contains(text.String(), "reqd_work_group_size(1,1,1)")
	})
}

// flow describes the control flow of some code.
type flow struct {
	branches, stores, wraps, wrapsInLoop, slides, overreaches bool
	// ways counts, up to two, the separate parts that only some work-items run and that have branches.
	// They need not be arms of one statement, because a compiler joins tests that depend on each other.
	ways int
	// jumps holds the ways in which work-items leave the code, and splits those that only some of them take.
	jumps, splits jump
}

type jump uint8

const (
	breaks jump = 1 << iota
	continues
	returns
	// detours goes with a break or a return that ends a block with branches. Staying in the loop is then a second way.
	detours
)

func (f flow) and(g flow) flow {
	return flow{
		f.branches || g.branches, f.stores || g.stores, f.wraps || g.wraps, f.wrapsInLoop || g.wrapsInLoop,
		f.slides || g.slides, f.overreaches || g.overreaches,
		min(2, f.ways+g.ways), f.jumps | g.jumps, f.splits | g.splits,
	}
}

// partial returns the flow of the same code when only some work-items run it.
func (f flow) partial() flow {
	if f.branches {
		f.ways = max(1, f.ways)
	}
	f.splits = f.jumps
	return f
}

func (f flow) catching(caught jump) flow {
	if f.jumps&^caught&(breaks|returns) == 0 {
		caught |= detours
	}
	f.jumps, f.splits = f.jumps&^caught, f.splits&^caught
	return f
}

type flowReader struct {
	functions map[*clc.Function]flow
	changed   map[*clc.Symbol]bool
	// same holds the variables that have one value throughout a work-group.
	same map[*clc.Symbol]bool
	// fixed holds the counters of enclosing loops with a fixed number of turns, and what is computed from them alone.
	fixed map[*clc.Symbol]bool
}

func (s *flowReader) function(f *clc.Function, launched bool) flow {
	if known, found := s.functions[f]; found && !launched {
		return known
	}
	s.functions[f] = flow{} // ends recursion
	note := func(e *clc.Expr) {
		if assigns(e) {
			s.changed[e.Args[0].Root()] = true
		}
	}
	f.Body.Walk(func(statement *clc.Stmt) bool {
		statement.Expr.Walk(note)
		statement.Step.Walk(note)
		for _, variable := range statement.Variables {
			variable.Init.Walk(note)
		}
		return true
	})
	for _, v := range f.Locals {
		given := launched && v.Slot < len(f.Params) || v.Init != nil && !s.varies(v.Init)
		s.same[v] = given && !s.changed[v] && !v.Addressed && v.Type.Kind != clc.Array
	}
	found := s.statement(f.Body).catching(returns)
	if s.functions[f] = found; launched {
		delete(s.functions, f) // called by another kernel, it may get arguments that vary
	}
	return found
}

// varies reports whether e may differ within a work-group.
func (s *flowReader) varies(e *clc.Expr) (may bool) {
	e.Walk(func(part *clc.Expr) {
		switch {
		case part.Exact:
		case part.Form == clc.Name:
			may = may || part.Symbol != nil && len(part.Symbol.Declarations) == 0 && part.Symbol.Role == clc.Variable && !s.same[part.Symbol]
		case part.Form == clc.Call:
			may = may || part.Symbol != nil ||
				!slices.Contains([]string{"get_group_id", "get_num_groups", "get_local_size", "get_global_size", "min", "max"}, part.Op)
		}
	})
	return may
}

// choice returns the flow of a test and of the arms that it chooses between.
func (s *flowReader) choice(test *clc.Expr, arms ...flow) flow {
	total, varies := s.expression(test).and(flow{branches: true}), s.varies(test)
	for _, arm := range arms {
		if varies {
			arm = arm.partial()
		}
		total = total.and(arm)
	}
	return total
}

func (s *flowReader) statement(t *clc.Stmt) (total flow) {
	if t == nil {
		return total
	}
	switch t.Form {
	case clc.Block:
		return s.sequence(t.List)
	case clc.If:
		return s.choice(t.Expr, s.statement(t.Body), s.statement(t.Else))
	case clc.Switch:
		var arms []flow
		for _, inner := range t.Body.List {
			arms = append(arms, s.statement(inner))
		}
		return s.choice(t.Expr, arms...).catching(breaks)
	case clc.Loop, clc.DoWhile:
		start, counter := s.statement(t.Init), fixedCounter(t)
		s.fixed[counter] = counter != nil
		total = s.statement(t.Body).and(s.expression(t.Step)).and(s.expression(t.Expr))
		delete(s.fixed, counter)
		total.overreaches = total.overreaches || total.slides && (counter == nil || total.wraps)
		total.branches, total.wrapsInLoop = true, total.wrapsInLoop || total.stores && total.wraps
		if total.splits&detours != 0 {
			total.ways = 2
		}
		return start.and(total.catching(breaks | continues))
	case clc.Break:
		total.jumps = breaks
	case clc.Continue:
		total.jumps = continues
	case clc.Return:
		total.jumps = returns
	}
	for _, variable := range t.Variables {
		s.fixed[variable] = variable.Init != nil && !s.changed[variable] && !variable.Addressed && s.isFixed(variable.Init)
		total = total.and(s.expression(variable.Init))
	}
	return total.and(s.expression(t.Expr))
}

func (s *flowReader) sequence(list []*clc.Stmt) (rest flow) {
	flows := make([]flow, len(list))
	for i, t := range list { // declarations must be read before their uses
		flows[i] = s.statement(t)
	}
	for _, first := range slices.Backward(flows) {
		if first.splits != 0 {
			rest = rest.partial()
		}
		rest = first.and(rest)
	}
	if rest.branches && slices.ContainsFunc(list, func(t *clc.Stmt) bool { return t.Form == clc.Break || t.Form == clc.Return }) {
		rest.jumps |= detours
	}
	return rest
}

func (s *flowReader) expression(e *clc.Expr) (total flow) {
	if e == nil {
		return total
	}
	var parts []flow
	if e.Form == clc.Choice || e.Form == clc.Binary && (e.Op == "&&" || e.Op == "||") {
		if slices.ContainsFunc(e.Args[1:], needsGuard) {
			for _, arm := range e.Args[1:] {
				parts = append(parts, s.expression(arm))
			}
			return s.choice(e.Args[0], parts...)
		}
	}
	if e.Form == clc.Call && e.Symbol != nil && e.Symbol.Definition != nil {
		total = s.function(e.Symbol.Definition, false)
	}
	total = total.and(flow{stores: stores(e), wraps: s.wraps(e), slides: s.slides(e)})
	for _, arg := range e.Args {
		total = total.and(s.expression(arg))
	}
	return total
}

// wraps reports whether e may be a remainder: by %, by a mask, by a cast to a byte, or spelt out as in i - i / 4 * 4.
func (s *flowReader) wraps(e *clc.Expr) bool {
	isData := func(part *clc.Expr) bool {
		return part.Form == clc.Index || part.Symbol != nil && s.changed[part.Symbol]
	}
	counts := func(part *clc.Expr) bool {
		return s.changed[part.Symbol] && part.Symbol != nil && part.Symbol.Type.Kind == clc.Integer
	}
	switch {
	case e.Form == clc.Cast:
		return e.Type.Size() == 1 && has(e, counts) && !has(e, addresses)
	case e.Exact || e.Form != clc.Binary && e.Form != clc.Assign:
		return false
	case e.Op == "&":
		return !has(e.Args[0], isData) || !has(e.Args[1], isData)
	case e.Op == "-":
		return has(e.Args[1], func(part *clc.Expr) bool { return (part.Op == "/" || part.Op == ">>") && has(part.Args[0], counts) })
	}
	return e.Op == "%"
}

func assigns(e *clc.Expr) bool { return e.Form == clc.Assign || e.Op == "++" || e.Op == "--" }

func addresses(e *clc.Expr) bool { return e.Form == clc.Index || e.Form == clc.Unary && e.Op == "*" }

func stores(e *clc.Expr) bool {
	return assigns(e) && has(e.Args[0], addresses) || e.Form == clc.Call && strings.HasPrefix(e.Op, "vstore")
}

func has(e *clc.Expr, test func(*clc.Expr) bool) (found bool) {
	e.Walk(func(part *clc.Expr) { found = found || test(part) })
	return found
}

// needsGuard reports whether a compiler has to jump over e, because it cannot compute it and drop the value.
func needsGuard(e *clc.Expr) bool {
	return has(e, func(part *clc.Expr) bool {
		return addresses(part) || assigns(part) || part.Form == clc.Call || part.Op == "/" || part.Op == "%"
	})
}
