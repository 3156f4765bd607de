package clc

import (
	"slices"
	"strings"
)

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
		name := strings.Trim(p.take(), "_")
		switch name {
		case "aligned", "packed":
			q.Realigned, q.asked.packed = true, q.asked.packed || name == "packed"
		case "always_inline", "noinline", "unused", "const", "pure", "may_alias", "opencl_unroll_hint",
			"reqd_work_group_size", "work_group_size_hint", "vec_type_hint", "intel_reqd_sub_group_size":
		default:
			p.require(false)
		}
		if p.accept("(") {
			if p.startsType() {
				p.typeName()
			} else if n, known := p.expression().constant(); known && name == "aligned" && n <= largestSize {
				q.asked.aligned = max(q.asked.aligned, int(n))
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
	record := tag.Type.Record
	if record.Fields, record.asked, record.union = fields, q.asked, keyword == "union"; !q.Realigned {
		record.layOut()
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
	// (*name), as in (*name)[n], is the one form in brackets that kernels use.
	pointer, bracketed := &Type{Kind: Pointer}, p.peek() == "(" && p.ahead(1) == "*"
	if bracketed {
		for p.at += 2; p.qualifier(pointer, &ignored); {
		}
	}
	if name = -1; isIdentifier(p.peek()) && p.peek() != "__attribute__" {
		name = p.at
		p.at++
	}
	p.require(!bracketed || p.accept(")"))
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
