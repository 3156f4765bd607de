package clc

import (
	"math"
	"strings"

	"kiln/internal/clsource"
)

// node finishes an expression that started at a token.
func (p *parser) node(from int, form Form, op string, args ...*Expr) *Expr {
	return &Expr{Span: Span{from, p.at}, Form: form, Op: op, Args: args}
}

func (p *parser) expression() *Expr {
	defer p.restoreDepth(p.depth)
	from := p.at
	e := p.assignment()
	for p.accept(",") {
		p.deeper()
		e = p.node(from, Binary, ",", e, p.assignment())
	}
	return e
}

func (p *parser) assignment() *Expr {
	defer p.restoreDepth(p.depth)
	p.deeper()
	from := p.at
	e := p.choice()
	if op, assigns := strings.CutSuffix(p.peek(), "="); assigns && (op == "" || clsource.Precedence(op) > 0) {
		p.at++
		return p.node(from, Assign, op, e, p.assignment())
	}
	return e
}

func (p *parser) choice() *Expr {
	defer p.restoreDepth(p.depth)
	p.deeper()
	from := p.at
	e := p.binary(1)
	if !p.accept("?") {
		return e
	}
	yes := p.expression()
	p.expect(":")
	return p.node(from, Choice, "", e, yes, p.choice())
}

func (p *parser) binary(least int) *Expr {
	defer p.restoreDepth(p.depth)
	from := p.at
	e := p.unary()
	for clsource.Precedence(p.peek()) >= least {
		p.deeper()
		op := p.take()
		e = p.node(from, Binary, op, e, p.binary(clsource.Precedence(op)+1))
	}
	return e
}

// bracketedType reads a type in brackets, if one comes next.
func (p *parser) bracketedType() *Type {
	if !p.accept("(") {
		return nil
	}
	if !p.startsType() {
		p.at--
		return nil
	}
	t := p.typeName()
	p.expect(")")
	return t
}

func (p *parser) unary() (e *Expr) {
	defer p.restoreDepth(p.depth)
	p.deeper()
	from := p.at
	switch op := p.peek(); op {
	case "sizeof":
		p.at++
		if t := p.bracketedType(); t != nil {
			return &Expr{Span: Span{from, p.at}, Type: Ulong, Value: int64(t.Size()), Exact: t.Size() > 0 && t.align() > 0}
		}
		return p.node(from, Unary, op, p.unary())
	case "+", "-", "!", "~", "*", "&", "++", "--":
		p.at++
		e = p.node(from, Unary, op, p.unary())
		if root := e.Args[0].Root(); op == "&" && root != nil {
			root.Addressed = true
		}
		return e
	}
	switch t := p.bracketedType(); {
	case t == nil:
		return p.postfix(from, p.primary())
	case p.peek() == "{":
		e = p.initializer()
		e.From, e.Type = from, t
		return p.postfix(from, e)
	case t.Kind == Vector && p.accept("("):
		if p.startsType() { // a cast of a cast
			p.at--
			e = p.node(from, Cast, "", p.unary())
			e.Type = t
			return e
		}
		e = p.node(from, List, "", p.arguments()...)
		e.Type = t
		// Compilers differ on what any other operator here applies to.
		p.require(p.peek() != "[" && p.peek() != "->" && p.peek() != "++" && p.peek() != "--")
		return p.postfix(from, e)
	default:
		e = p.node(from, Cast, "", p.unary())
		e.Type = t
		return e
	}
}

func (p *parser) postfix(from int, e *Expr) *Expr {
	for ; ; p.deeper() {
		switch op := p.peek(); op {
		case "[":
			p.at++
			p.require(p.peek() != "]")
			e = p.node(from, Index, "", e, p.until("]"))
		case "->":
			e = p.node(from, Unary, "*", e)
			fallthrough
		case ".":
			p.at++
			e = p.node(from, Member, p.identifier(), e)
		case "++", "--":
			p.at++
			e = p.node(from, Postfix, op, e)
		default:
			return e
		}
	}
}

// arguments reads a list up to its closing bracket.
func (p *parser) arguments() (args []*Expr) {
	for more := p.peek() != ")"; more; more = p.accept(",") {
		args = append(args, p.assignment())
	}
	p.expect(")")
	return args
}

func (p *parser) primary() *Expr {
	from := p.at
	if p.peek() == "(" {
		return p.bracketed()
	}
	if strings.HasPrefix(p.peek(), `"`) {
		p.text()
		return &Expr{Span: Span{from, p.at}, Type: &Type{Kind: Opaque}}
	}
	text := p.take()
	s := p.lookUp(text)
	if s != nil {
		p.use(s, from)
	}
	var e *Expr
	switch {
	case isIdentifier(text) && p.accept("("):
		p.require(s == nil || s.Role == Callable)
		e = p.node(from, Call, text, p.arguments()...)
	case s == nil:
		e = literal(text)
	case s.Role == Enumerator:
		e = &Expr{Type: Int, Value: s.Value, Exact: true}
	case s.Role == Variable:
		e = &Expr{Form: Name}
	}
	p.require(e != nil && (e.Form != Literal || e.Type != nil))
	e.Span, e.Symbol = Span{from, p.at}, s
	return e
}

func (p *parser) initializer() *Expr {
	defer p.restoreDepth(p.depth)
	p.deeper()
	from := p.at
	if !p.accept("{") {
		return p.assignment()
	}
	var items []*Expr
	for !p.accept("}") {
		if p.accept(".") {
			p.identifier()
			p.expect("=")
		}
		items = append(items, p.initializer())
		p.require(p.accept(",") || p.peek() == "}")
	}
	return p.node(from, List, "", items...)
}

// constant works out an integer whose every part lies between 0 and the greatest int, where types cannot matter.
func (e *Expr) constant() (n int64, known bool) {
	if e.Form == Binary {
		a, knownA := e.Args[0].constant()
		b, knownB := e.Args[1].constant()
		switch known = knownA && knownB; {
		case e.Op == "+":
			n = a + b
		case e.Op == "-":
			n = a - b
		case e.Op == "*":
			n = a * b
		case e.Op == "|":
			n = a | b
		case e.Op == "/" && b > 0:
			n = a / b
		case e.Op == "<<" && b < 32:
			n = a << b
		default:
			known = false
		}
	} else {
		n, known = e.Value, e.Form == Literal && e.Exact && e.Type.Kind == Integer
	}
	if !known || n < 0 || n >= math.MaxInt32 {
		return 0, false
	}
	return n, true
}
