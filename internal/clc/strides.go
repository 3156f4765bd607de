package clc

import (
	"slices"
	"strings"

	"kiln/internal/driver"
)

// slope is how a value changes from one work-item to the next along the first dimension.
type slope struct {
	by      int64 // in bytes for a pointer
	far     bool  // it is multiplied by an argument, which is usually a row's length
	unknown bool
	// exact says that the value is the same number everywhere.
	exact  bool
	number int64
	// param is the global pointer that it points into, and elem what it points at.
	param *Symbol
	elem  *Type
}

func (s slope) uniform() bool { return s.by == 0 && !s.far && !s.unknown }

func (s slope) times(factor slope) slope {
	switch {
	case !factor.uniform() && s.uniform():
		return factor.times(s)
	case factor.exact:
		s.by, s.number = s.by*factor.number, s.number*factor.number
		return s
	case s.uniform():
		return slope{}
	}
	return slope{far: true, unknown: s.unknown || !factor.uniform()}
}

func (s slope) plus(t slope) slope {
	if t.elem != nil {
		s, t = t, s
	}
	if s.elem != nil {
		t = t.times(exactly(int64(s.elem.Size())))
	}
	s.unknown = s.unknown || t.unknown || s.far && t.far // which may cancel
	s.by, s.far, s.exact, s.number = s.by+t.by, s.far || t.far, s.exact && t.exact, s.number+t.number
	return s
}

func exactly(n int64) slope { return slope{exact: true, number: n} }

// merge returns what holds for a variable that has either value.
func (s slope) merge(t slope) slope {
	s.unknown = s.unknown || t.unknown || s.by != t.by || s.far != t.far || s.param != t.param
	s.exact = s.exact && t.exact && s.number == t.number
	return s
}

// strider follows a kernel's variables, whatever the order of the statements that set them.
type strider struct {
	file   *File
	kernel *Function
	values map[*Symbol]slope
	found  []driver.Stride
}

// Strided returns the loads and stores in a kernel's own body in which neighbouring work-items leave gaps.
// It leaves out what it would have to guess, and reports false for a kernel that was not understood.
func (f *File) Strided(kernel string) ([]driver.Stride, bool) {
	symbol := f.Symbols[kernel]
	if symbol == nil || symbol.Definition == nil {
		return nil, false
	}
	s := &strider{file: f, kernel: symbol.Definition, values: map[*Symbol]slope{}}
	for _, param := range s.kernel.Params {
		s.values[param] = slope{}
		if t := param.Type; t.Kind == Pointer && t.Elem.ElementSpace() == "global" {
			s.values[param] = slope{param: param, elem: t.Elem}
		}
	}
	const passes = 4 // for values that travel round loops
	for range passes {
		s.found = nil
		s.run(s.kernel.Body)
	}
	return s.found, true
}

func (s *strider) run(statement *Stmt) {
	if statement == nil {
		return
	}
	for _, variable := range statement.Variables {
		if variable.Init != nil {
			s.set(variable, s.evaluate(variable.Init))
		}
	}
	s.run(statement.Init)
	s.evaluate(statement.Expr)
	for _, inner := range append([]*Stmt{statement.Body, statement.Else}, statement.List...) {
		s.run(inner)
	}
	s.evaluate(statement.Step)
}

func (s *strider) set(variable *Symbol, value slope) {
	if before, known := s.values[variable]; known {
		value = before.merge(value)
	}
	value.unknown = value.unknown || variable.Addressed
	s.values[variable] = value
}

func (s *strider) evaluate(e *Expr) slope {
	switch {
	case e == nil, e.Form == Unary && e.Op == "sizeof":
		return slope{}
	case e.Form == Literal && e.Exact && e.Type.Kind == Integer:
		return exactly(e.Value)
	case e.Form == Name && e.Symbol.Role == Enumerator:
		return exactly(e.Symbol.Value)
	case e.Form == Name:
		value, known := s.values[e.Symbol]
		value.unknown = value.unknown || !known && len(e.Symbol.Declarations) == 0
		return value
	case e.Form == Assign:
		return s.assign(e.Args[0], e.Op, s.evaluate(e.Args[1]))
	case (e.Form == Unary || e.Form == Postfix) && (e.Op == "++" || e.Op == "--"):
		return s.assign(e.Args[0], "+", exactly(1))
	case e.Form == Index, e.Form == Unary && e.Op == "*":
		return s.access(e, false)
	case e.Form == Unary && e.Op == "&":
		return s.address(e.Args[0])
	}
	args := make([]slope, len(e.Args))
	for i, arg := range e.Args {
		args[i] = s.evaluate(arg)
	}
	return apply(e, args)
}

func apply(e *Expr, args []slope) slope {
	switch op := e.Op; {
	case e.Form == Binary:
		return combine(op, args...)
	case e.Form == Unary && op == "-":
		return args[0].times(exactly(-1))
	case e.Form == Cast && e.Type.Kind == Pointer && args[0].elem != nil:
		args[0].elem = e.Type.Elem
		return args[0]
	case e.Form == Cast && e.Type.Kind == Integer:
		return args[0]
	case e.Form != Call:
	case (op == "get_global_id" || op == "get_local_id") && len(args) == 1:
		if args[0].exact && args[0].number == 0 {
			return slope{by: 1}
		}
		return slope{unknown: !args[0].exact}
	case op == "mul24" && len(args) == 2:
		return args[0].times(args[1])
	case op == "mad24" && len(args) == 3:
		return args[0].times(args[1]).plus(args[2])
	case e.Symbol != nil, len(args) == 0:
		return slope{unknown: true} // it may ask for an id itself
	}
	return combine("", args...)
}

func combine(op string, args ...slope) slope {
	switch {
	case op == "+":
		return args[0].plus(args[1])
	case op == "-" && args[1].elem == nil:
		return args[0].plus(args[1].times(exactly(-1)))
	case op == "*":
		return args[0].times(args[1])
	case op == "<<" && args[1].exact:
		return args[0].times(exactly(1 << (args[1].number & 63)))
	case op == ",":
		return args[1]
	}
	return slope{unknown: slices.ContainsFunc(args, func(arg slope) bool { return !arg.uniform() })}
}

func (s *strider) assign(target *Expr, op string, value slope) slope {
	if op != "" {
		value = combine(op, s.evaluate(target), value)
	}
	whole := target
	for whole.Form == Member {
		whole = whole.Args[0]
	}
	switch {
	case target.Form == Name:
		s.set(target.Symbol, value)
	case whole.Form == Name:
		s.set(whole.Symbol, slope{unknown: true})
	default:
		s.access(whole, true)
	}
	return value
}

func (s *strider) address(e *Expr) slope {
	switch {
	case e.Form == Index:
		return s.evaluate(e.Args[0]).plus(s.evaluate(e.Args[1]))
	case e.Form == Unary && e.Op == "*":
		return s.evaluate(e.Args[0])
	}
	return slope{unknown: true}
}

// access notes a load or store, and returns the value that is there.
func (s *strider) access(e *Expr, writes bool) slope {
	at := s.address(e)
	switch {
	case at.elem == nil || at.unknown || at.elem.Size() == 0:
		return slope{unknown: true}
	case at.elem.Kind == Array:
		at.elem = at.elem.Elem
		return at
	}
	if gap := int(max(at.by, -at.by)); at.far || gap > at.elem.Size() {
		stride := driver.Stride{Param: slices.Index(s.kernel.Params, at.param), Text: s.file.spell(e.Span), Bytes: gap, Writes: writes}
		if at.far {
			stride.Bytes = driver.Unknown
		}
		s.found = append(s.found, stride)
	}
	return slope{unknown: !at.uniform()}
}

func (f *File) spell(span Span) string {
	const mostTokens = 40
	var text strings.Builder
	for _, t := range f.Tokens[span.From:min(span.To, span.From+mostTokens)] {
		text.WriteString(t.Text)
	}
	if span.To > span.From+mostTokens {
		text.WriteString("…")
	}
	return text.String()
}
