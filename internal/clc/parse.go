package clc

import (
	"fmt"
	"slices"
	"strings"

	"kiln/internal/clsource"
)

// maxDepth bounds how deep trees and types go, and so the stack of whatever walks them.
const maxDepth = 1000

// Parse reads a preprocessed program. It fails only for a pragma that may change what any code means.
func Parse(tokens []clsource.Token) (*File, error) {
	p := parser{File: &File{Tokens: tokens, Names: make([]*Symbol, len(tokens)), Symbols: map[string]*Symbol{}}}
	for _, t := range tokens {
		if words := strings.Fields(t.Text); t.Text[0] == '#' && !isKnownPragma(append(words, "", "")) {
			return nil, fmt.Errorf("the pragma on line %d was not understood", t.Line)
		}
	}
	for p.at < len(tokens) {
		p.external()
	}
	return p.File, nil
}

func isKnownPragma(words []string) bool {
	switch first, _, _ := strings.Cut(words[1], "("); first {
	case "OPENCL":
		return words[2] == "EXTENSION" || words[2] == "FP_CONTRACT"
	case "clang", "GCC":
		return words[2] == "diagnostic"
	default: // promote_to_registers is CLBlast's, and no compiler's
		return first == "unroll" || first == "nounroll" || first == "message" || first == "promote_to_registers"
	}
}

type parser struct {
	*File
	at, depth int
	scopes    []map[string]*Symbol
	contract  string

	declaration *Declaration
	function    *Function // whose parameters or body are being read
}

// problem unwinds the parser to the end of a declaration.
type problem string

func (p *parser) require(ok bool) {
	if !ok {
		panic(problem(fmt.Sprintf("line %d was not understood", p.Tokens[min(p.at, len(p.Tokens)-1)].Line)))
	}
}

// deeper counts a level of a tree. Its callers put the depth back.
func (p *parser) deeper() {
	p.depth++
	p.require(p.depth <= maxDepth)
}

func (p *parser) restoreDepth(depth int) { p.depth = depth }

func (p *parser) ahead(by int) string {
	if p.at+by < len(p.Tokens) {
		return p.Tokens[p.at+by].Text
	}
	return ""
}

func (p *parser) peek() string { return p.ahead(0) }

func (p *parser) take() string {
	p.require(p.at < len(p.Tokens))
	p.at++
	return p.Tokens[p.at-1].Text
}

func (p *parser) accept(text string) bool { return p.peek() == text && p.take() == text }

func (p *parser) expect(text string) { p.require(p.accept(text)) }

func isIdentifier(text string) bool {
	return text != "" && (text[0] == '_' || 'a' <= text[0]|0x20 && text[0]|0x20 <= 'z')
}

func (p *parser) identifier() string {
	p.require(isIdentifier(p.peek()))
	return p.take()
}

func (p *parser) lookUp(name string) *Symbol {
	for _, scope := range slices.Backward(p.scopes) {
		if s := scope[name]; s != nil {
			return s
		}
	}
	return p.Symbols[name]
}

// use notes that the token at an index means s.
func (p *parser) use(s *Symbol, at int) *Symbol {
	if s.Problem != "" {
		panic(problem(s.Problem))
	}
	p.Names[at] = s
	return s
}

// declare enters the name at a token in the innermost scope. Declaring it again there gives the same symbol.
func (p *parser) declare(prefix string, at int, role Role) *Symbol {
	scope, name := p.Symbols, p.Tokens[at].Text
	if len(p.scopes) > 0 {
		scope = p.scopes[len(p.scopes)-1]
	}
	s := scope[prefix+name]
	if s == nil {
		s = &Symbol{Name: name, Role: role, Type: None}
		scope[prefix+name] = s
	}
	if p.require(s.Role == role); len(p.scopes) == 0 {
		s.Declarations = append(s.Declarations, p.declaration)
	}
	return p.use(s, at)
}

func (p *parser) enter() { p.scopes = append(p.scopes, map[string]*Symbol{}) }
func (p *parser) leave() { p.scopes = p.scopes[:len(p.scopes)-1] }

// external reads one thing at file scope.
func (p *parser) external() {
	d := &Declaration{Span: Span{From: p.at}}
	p.declaration, p.function, p.scopes, p.depth = d, nil, nil, 0
	defer func() {
		switch cause := recover().(type) {
		case nil:
			d.To, p.Declarations = p.at, append(p.Declarations, d)
		case problem:
			p.abandon(d, string(cause))
		default:
			panic(cause)
		}
	}()
	if text := p.peek(); text[0] == '#' || text == ";" {
		if p.at++; strings.Contains(text, "FP_CONTRACT") {
			p.contract = text
		}
		return
	}
	p.variables()
}

// abandon skips a declaration, and marks whatever it has declared or may declare as a function.
func (p *parser) abandon(d *Declaration, cause string) {
	reached, depth, isFunction := p.at, 0, false
	for p.at = d.From; p.at < len(p.Tokens); {
		text := p.take()
		if s := p.Names[p.at-1]; s != nil && len(s.Declarations) > 0 && s.Declarations[len(s.Declarations)-1] == d {
			s.Problem = cause
		}
		switch {
		case text == "(" || text == "{":
			depth++
		case text == ")" || text == "}":
			depth--
		case depth > 0:
		case text == "=":
			isFunction = false
		case p.peek() == "(" && isIdentifier(text) && text != "__attribute__" && Builtin(text) == nil:
			if isFunction = true; p.Symbols[text] == nil {
				p.Symbols[text] = &Symbol{Name: text}
			}
			p.Symbols[text].Problem = cause
		}
		if depth <= 0 && p.at >= reached && (text == ";" || text == "}" && isFunction) {
			return
		}
	}
}

// variables reads a declaration in any scope, and returns the variables in it.
func (p *parser) variables() (declared []*Symbol) {
	s := p.specifiers()
	for more := p.peek() != ";"; more; more = p.accept(",") {
		from := p.at
		t, name := p.declarator(s.base)
		p.require(name >= 0)
		switch {
		case p.peek() == "(":
			p.require(len(p.scopes) == 0 && from == s.To && !s.typedef)
			p.callable(s, t, name)
			return nil
		case s.typedef:
			p.declare("", name, TypeName).Type = t
		default:
			v := p.variable(s, t, from, name)
			if declared = append(declared, v); p.accept("=") {
				v.Init = p.initializer()
			}
		}
	}
	p.expect(";")
	return declared
}

func (p *parser) variable(s specifiers, t *Type, from, name int) *Symbol {
	v := &Symbol{}
	if name >= 0 {
		v = p.declare("", name, Variable)
	}
	v.Type, v.Static, v.Specifiers, v.Declarator = t, s.static, s.Span, Span{from, p.at}
	if f := p.function; f != nil {
		v.Slot, f.Locals = len(f.Locals), append(f.Locals, v)
	}
	return v
}

// callable reads a function from its parameters on.
func (p *parser) callable(s specifiers, result *Type, name int) {
	f := &Function{Kernel: s.kernel, Attributes: s.attributes, Contract: p.contract, Head: Span{s.From, p.at}}
	f.Symbol = p.declare("", name, Callable)
	f.Symbol.Type, p.function, p.declaration.Function = result, f, f
	p.enter()
	if p.expect("("); p.peek() == "void" && p.ahead(1) == ")" {
		p.at++
	}
	for more := p.peek() != ")"; more; more = p.accept(",") {
		s := p.specifiers()
		t, name := p.declarator(s.base)
		if t.Kind == Array {
			t = &Type{Kind: Pointer, Elem: t.Part(t.Elem)}
		}
		f.Params = append(f.Params, p.variable(s, t, s.To, name))
	}
	f.Close = p.at
	for p.expect(")"); p.peek() == "__attribute__"; {
		f.Attributes = append(f.Attributes, p.attribute(&Type{}))
	}
	if !p.accept(";") {
		p.require(f.Symbol.Definition == nil && p.peek() == "{")
		f.Body = p.statement()
		f.Symbol.Definition = f
	}
}
