package ptx

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// module is a parsed PTX file.
type module struct {
	version, target string
	// symbols holds declarations and definitions in their order; byName prefers the definition.
	symbols []*symbol
	byName  map[string]*symbol
}

// symbol is a program-scope variable, a function or a kernel.
type symbol struct {
	name string
	kind string // ".entry", ".func", or a variable's state space
	// head is a function's text up to its parameters, or all of a variable after its state space.
	head       []token
	params     [][]token
	directives []token     // between the parameters and the body, such as .reqntid
	body       []statement // with its braces; nil for a declaration
}

func (s *symbol) isFunction() bool { return s.kind == ".entry" || s.kind == ".func" }

// statement is an instruction or, with no opcode, a declaration, label or brace kept as it is.
type statement struct {
	guard    []token
	opcode   string // with its modifiers
	operands [][]token
	verbatim []token
}

func (s *statement) operation() string {
	operation, _, _ := strings.Cut(s.opcode, ".")
	return operation
}

// has reports whether the opcode has a modifier, with or without a ::qualifier.
func (s *statement) has(modifier string) bool {
	for part := range strings.SplitSeq(s.opcode, ".") {
		if name, _, _ := strings.Cut(part, "::"); name == modifier {
			return true
		}
	}
	return false
}

// calleeIndex says which operand of a call names the function; results come before it.
func (s *statement) calleeIndex() int {
	if len(s.operands) > 0 && len(s.operands[0]) > 0 && s.operands[0][0].text == "(" {
		return 1
	}
	return 0
}

// callee returns what an instruction calls, or "".
func (s *statement) callee() string {
	if at := s.calleeIndex(); s.operation() == "call" && at < len(s.operands) {
		return join(s.operands[at])
	}
	return ""
}

var errCutShort = errors.New("the text ends inside a declaration")

// parser reads tokens. After an error it has none left, which ends every loop.
type parser struct {
	rest []token
	err  error
}

func parse(text string) (*module, error) {
	tokens, err := lex(text)
	p := &parser{tokens, err}
	m := &module{byName: map[string]*symbol{}}
	for len(p.rest) > 0 {
		p.topLevel(m)
	}
	if p.err == nil && (m.version == "" || m.target == "") {
		p.err = errors.New("it has no .version and .target")
	}
	return m, p.err
}

func (p *parser) fail(err error) {
	if p.err == nil {
		p.err = err
	}
	p.rest = nil
}

func (p *parser) peek(ahead int) string {
	if ahead < len(p.rest) {
		return p.rest[ahead].text
	}
	return ""
}

func (p *parser) take(count int) []token {
	if count > len(p.rest) {
		p.fail(errCutShort)
		return nil
	}
	taken := p.rest[:count:count]
	p.rest = p.rest[count:]
	return taken
}

// until takes what comes before the first of the marks.
func (p *parser) until(marks ...string) []token {
	at := slices.IndexFunc(p.rest, func(t token) bool { return slices.Contains(marks, t.text) })
	if at < 0 {
		p.fail(errCutShort)
		return nil
	}
	return p.take(at)
}

// line takes a directive that has no semicolon and returns its operands.
func (p *parser) line() []token {
	end := 1
	for end < len(p.rest) && p.rest[end].gap != '\n' {
		end++
	}
	return p.take(end)[1:]
}

// group takes an opening bracket and all up to its partner.
func (p *parser) group() []token {
	depth := 0
	for i, t := range p.rest {
		if depth += nesting(t.text); depth <= 0 {
			return p.take(i + 1)
		}
	}
	p.fail(errCutShort)
	return nil
}

func (p *parser) topLevel(m *module) {
	switch word := p.peek(0); word {
	case ".version":
		m.version = join(p.line())
	case ".target":
		target := names(p.line())
		if len(target) != 2 || target[1] != "texmode_independent" {
			p.fail(fmt.Errorf("its target is %q", target))
			return
		}
		m.target = target[0]
	case ".address_size":
		if size := join(p.line()); size != "64" {
			p.fail(fmt.Errorf("its addresses have %s bits", size))
		}
	case ".file":
		p.line()
	case ".metadata_section", ".section":
		p.until("{")
		p.group()
	case ".visible", ".weak", ".extern":
		p.take(1)
		if next := p.peek(0); word == ".extern" && next != ".func" {
			p.fail(fmt.Errorf("it declares an external %s variable", next))
		}
	case ".entry", ".func":
		p.add(m, p.function())
	case ".global", ".const", ".shared":
		p.add(m, p.variable())
	default:
		p.fail(fmt.Errorf("it has %q at program scope", word))
	}
}

func (p *parser) add(m *module, s *symbol) {
	earlier := m.byName[s.name]
	switch {
	case !isName(s.name):
		p.fail(fmt.Errorf("a %s has no name", s.kind))
	case earlier != nil && (earlier.kind != s.kind || earlier.body != nil && s.body != nil):
		p.fail(fmt.Errorf("it defines %s twice", s.name))
	case earlier == nil || earlier.body == nil:
		m.byName[s.name] = s
	}
	m.symbols = append(m.symbols, s)
}

func (p *parser) variable() *symbol {
	s := &symbol{kind: join(p.take(1)), head: p.until(";")}
	p.take(1)
	if found := names(s.head); len(found) > 0 {
		s.name = found[0]
	}
	return s
}

func (p *parser) function() *symbol {
	s := &symbol{kind: join(p.take(1))}
	if p.peek(0) == "(" {
		s.head = p.group()
	}
	s.name = join(p.take(1))
	if p.peek(0) == "(" {
		if list := p.group(); list != nil {
			s.params = splitList(list[1 : len(list)-1])
		}
	}
	s.directives = p.until("{", ";")
	if p.peek(0) == ";" {
		p.take(1)
		return s
	}
	for depth := 0; p.err == nil; {
		if p.peek(0) == ".loc" {
			p.line()
			continue
		}
		if mark := p.peek(0); mark == "{" || mark == "}" {
			depth += nesting(mark)
		}
		if s.body = append(s.body, p.statement()); depth == 0 {
			break
		}
	}
	return s
}

func (p *parser) statement() statement {
	switch first := p.peek(0); {
	case first == "{" || first == "}" || first == ";":
		return statement{verbatim: p.take(1)}
	case p.peek(1) == ":":
		return statement{verbatim: p.take(2)}
	case strings.HasPrefix(first, "."):
		return statement{verbatim: append(p.until(";"), p.take(1)...)}
	}
	var s statement
	if p.peek(0) == "@" {
		length := 2
		if p.peek(1) == "!" {
			length++
		}
		s.guard = p.take(length)
	}
	s.opcode = join(p.take(1))
	for strings.HasPrefix(p.peek(0), ".") { // inline PTX may space its modifiers out
		s.opcode += join(p.take(1))
	}
	s.operands = splitList(p.until(";"))
	p.take(1)
	return s
}
