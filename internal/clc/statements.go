package clc

import "strings"

func (p *parser) statement() *Stmt {
	defer p.restoreDepth(p.depth)
	p.deeper()
	s := &Stmt{Span: Span{From: p.at}}
	for p.peek() == "__attribute__" && p.ahead(3) == "opencl_unroll_hint" || strings.Contains(p.peek(), "unroll") && p.peek()[0] == '#' {
		if p.peek()[0] == '#' {
			p.at++
		} else {
			p.attribute(&Type{})
		}
	}
	if p.startsType() {
		s.Form, s.Variables = Declare, p.variables()
	} else {
		p.command(s)
	}
	s.To = p.at
	return s
}

func (p *parser) command(s *Stmt) {
	switch word := Keyword(p.take()); word {
	case "{":
		s.Form = Block
		for p.enter(); !p.accept("}"); {
			s.List = append(s.List, p.statement())
		}
		p.leave()
	case "if":
		s.Form, s.Expr, s.Body = If, p.bracketed(), p.body()
		if p.accept("else") {
			s.Else = p.body()
		}
	case "while":
		s.Form, s.Expr, s.Body = Loop, p.bracketed(), p.body()
	case "for":
		p.expect("(")
		p.enter()
		s.Form, s.Init, s.Expr, s.Step, s.Body = Loop, p.statement(), p.until(";"), p.until(")"), p.body()
		p.leave()
	case "do":
		s.Form, s.Body = DoWhile, p.body()
		p.expect("while")
		s.Expr = p.bracketed()
		p.expect(";")
	case "switch":
		s.Form, s.Expr, s.Body = Switch, p.bracketed(), p.body()
		p.require(s.Body.Form == Block)
	case "case", "default":
		s.Form, s.Expr = Case, p.until(":")
	case "break":
		s.Form, s.Expr = Break, p.until(";")
	case "continue":
		s.Form, s.Expr = Continue, p.until(";")
	case "return":
		s.Form, s.Expr = Return, p.until(";")
	case "asm":
		p.assembly(s)
	default:
		if s.Form = Pragma; word[0] != '#' {
			p.at--
			s.Form, s.Expr = Simple, p.until(";")
		}
	}
}

// body reads the one statement that another governs.
func (p *parser) body() *Stmt {
	s := p.statement()
	p.require(s.Form != Case && s.Form != Pragma && s.Form != Declare)
	return s
}

func (p *parser) bracketed() *Expr {
	p.expect("(")
	p.require(p.peek() != ")")
	return p.until(")")
}

// until reads an expression, which may be missing, and the token that ends it.
func (p *parser) until(end string) (e *Expr) {
	if p.peek() != end {
		e = p.expression()
	}
	p.expect(end)
	return e
}

func (p *parser) assembly(s *Stmt) {
	if s.Form = Assembly; Keyword(p.peek()) == "volatile" {
		p.at++
	}
	p.expect("(")
	s.Text = p.text()
	for _, operands := range []*[]*Expr{&s.Outputs, &s.Inputs} {
		for more := p.accept(":") && p.peek() != ":" && p.peek() != ")"; more; more = p.accept(",") {
			p.text()
			*operands = append(*operands, p.bracketed())
		}
	}
	p.expect(")")
	p.expect(";")
}

// text joins adjacent strings.
func (p *parser) text() string {
	var joined strings.Builder
	for strings.HasPrefix(p.peek(), `"`) {
		joined.WriteString(strings.Trim(p.take(), `"`))
	}
	return joined.String()
}
