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

// specifiers is what comes before the first declarator.
type specifiers struct {
	Span
	base                    *Type
	typedef, static, kernel bool
	attributes              []Span
}

// Keyword returns a keyword without the underscores that may surround it, and any other word unchanged.
func Keyword(word string) string {
	switch plain := strings.TrimSuffix(strings.TrimPrefix(word, "__"), "__"); plain {
	case "global", "local", "constant", "private", "kernel", "const", "volatile", "restrict", "inline",
		"read_only", "write_only", "read_write", "asm":
		return plain
	}
	return word
}

// qualifier reads a qualifier or an attribute into q, if one comes next.
func (p *parser) qualifier(q *Type, attributes *[]Span) bool {
	switch word := Keyword(p.peek()); word {
	case "global", "local", "constant", "private":
		q.Space = word
	case "const":
		q.Const = true
	case "volatile":
		q.Volatile = true
	case "restrict", "read_only", "write_only", "read_write":
	case "__attribute__":
		*attributes = append(*attributes, p.attribute(q))
		return true
	default:
		return false
	}
	p.at++
	return true
}

func (p *parser) attribute(q *Type) Span {
	from := p.at
	p.at++
	p.expect("(")
	p.expect("(")
	for more := true; more; more = p.accept(",") {
		switch strings.Trim(p.take(), "_") {
		case "aligned", "packed":
			q.Realigned = true
		case "always_inline", "noinline", "unused", "const", "pure", "opencl_unroll_hint",
			"reqd_work_group_size", "work_group_size_hint", "vec_type_hint", "intel_reqd_sub_group_size":
		default:
			p.require(false)
		}
		if p.accept("(") {
			if p.startsType() {
				p.typeName()
			} else {
				p.expression()
			}
			p.expect(")")
		}
	}
	p.expect(")")
	p.expect(")")
	return Span{from, p.at}
}

func (p *parser) startsType() bool {
	switch word := Keyword(p.peek()); word {
	case "global", "local", "constant", "private", "const", "volatile", "typedef", "static",
		"struct", "union", "enum", "signed", "unsigned", "__attribute__":
		return true
	default:
		if s := p.lookUp(word); s != nil {
			return s.Role == TypeName
		}
		return Builtin(word) != nil
	}
}

func (p *parser) specifiers() (s specifiers) {
	s.From = p.at
	var q Type
	integer := map[string]bool{}
	for {
		if p.qualifier(&q, &s.attributes) {
			continue
		}
		switch word := Keyword(p.peek()); word {
		case "typedef", "static", "kernel", "inline":
			s.typedef, s.static, s.kernel = s.typedef || word == "typedef", s.static || word == "static", s.kernel || word == "kernel"
		case "signed", "unsigned", "char", "short", "int", "long":
			p.require(!integer[word]) // long long is wider on some devices
			integer[word] = true
		case "struct", "union", "enum":
			s.base = p.tagged()
			continue
		default:
			if s.base != nil || len(integer) > 0 {
				s.To, s.base = p.at, p.integerOr(s.base, integer).qualified(&q)
				return s
			}
			if named := p.lookUp(word); named == nil {
				s.base = Builtin(word)
			} else if p.use(named, p.at).Role == TypeName {
				s.base = named.Type
			}
			p.require(s.base != nil)
		}
		p.at++
	}
}

func (p *parser) integerOr(named *Type, words map[string]bool) *Type {
	if p.require(named == nil || len(words) == 0); named != nil {
		return named
	}
	for _, size := range []int{1, 2, 8} {
		if words[integerNames[size]] {
			return IntegerOf(size, !words["unsigned"])
		}
	}
	return IntegerOf(4, !words["unsigned"])
}

// tagged reads a struct, union or enum.
func (p *parser) tagged() *Type {
	defer p.restoreDepth(p.depth)
	p.deeper()
	keyword, q := p.take(), Type{}
	for p.peek() == "__attribute__" {
		p.attribute(&q)
	}
	tag := &Symbol{Type: None}
	if p.peek() != "{" {
		at := p.at
		if tag = p.lookUp("tag " + p.identifier()); tag == nil || p.peek() == "{" || p.peek() == ";" {
			tag = p.declare("tag ", at, TypeName)
		}
		p.use(tag, at)
	}
	if tag.Type == None && keyword != "enum" {
		tag.Type = &Type{Kind: Struct, Record: &Record{}}
	}
	if !p.accept("{") {
		return tag.Type
	}
	if keyword == "enum" {
		tag.Type = p.enumerators()
		p.require(!q.Realigned && p.peek() != "__attribute__")
		return tag.Type
	}
	p.require(tag.Type.Kind == Struct && tag.Type.Record.Fields == nil)
	fields := p.fields()
	for p.peek() == "__attribute__" {
		p.attribute(&q)
	}
	if tag.Type.Record.Fields = fields; !q.Realigned {
		tag.Type.Record.layOut(keyword == "union")
	}
	return tag.Type
}

func (p *parser) fields() (fields []Field) {
	for !p.accept("}") {
		s := p.specifiers()
		for more := true; more; more = p.accept(",") {
			t, name := p.declarator(s.base)
			p.require(name >= 0)
			fields = append(fields, Field{Name: p.Tokens[name].Text, Type: t})
		}
		p.expect(";")
	}
	return fields
}

func (p *parser) enumerators() *Type {
	t := Uint
	for next := int64(0); !p.accept("}"); next++ {
		at := p.at
		if p.identifier(); p.accept("=") {
			// A minus is understood only before one signed number.
			negative := p.accept("-")
			value := p.choice()
			n, known := value.constant()
			p.require(known && (!negative || value.Form == Literal && value.Type.Signed))
			if next = n; negative && n != 0 {
				next, t = -n, Int
			}
		}
		s := p.declare("", at, Enumerator)
		s.Type, s.Value = Int, next
		p.require(p.accept(",") || p.peek() == "}")
	}
	return t
}

// declarator returns the declared type and the index of the name, which is -1 if there is none.
// It stops before a function's parameters.
func (p *parser) declarator(t *Type) (_ *Type, name int) {
	var ignored []Span
	for p.accept("*") {
		p.require(t.depth() < maxDepth)
		for t = (&Type{Kind: Pointer, Elem: t}); p.qualifier(t, &ignored); {
		}
	}
	// (*name)[n] is the one form in brackets that kernels use.
	pointer, bracketed := &Type{Kind: Pointer}, p.peek() == "(" && p.ahead(1) == "*"
	if bracketed {
		for p.at += 2; p.qualifier(pointer, &ignored); {
		}
	}
	if name = -1; isIdentifier(p.peek()) && p.peek() != "__attribute__" {
		name = p.at
		p.at++
	}
	p.require(!bracketed || p.accept(")") && p.peek() == "[")
	var lengths []int64
	for p.accept("[") {
		length := int64(0)
		if p.peek() != "]" {
			length, _ = p.choice().constant()
		}
		lengths = append(lengths, length)
		p.expect("]")
	}
	p.require(t.depth()+len(lengths) < maxDepth)
	for _, length := range slices.Backward(lengths) {
		t = &Type{Kind: Array, Elem: t, Len: int(length), Space: t.Space, Volatile: t.Volatile}
	}
	if bracketed {
		pointer.Elem, t = t, pointer
	}
	for t = t.qualified(None); p.peek() == "__attribute__"; {
		p.attribute(t)
	}
	return t, name
}

func (t *Type) depth() (n int) {
	for ; t != nil; t = t.Elem {
		n++
	}
	return n
}

func (p *parser) typeName() *Type {
	t, name := p.declarator(p.specifiers().base)
	p.require(name < 0)
	return t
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
