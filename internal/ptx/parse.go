package ptx

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
)

var errCutShort = errors.New("the text ends inside a declaration")

// parser reads tokens. After an error it has none left, which ends every loop.
type parser struct {
	rest []token
	err  error
}

// Parse reads a program's PTX.
func Parse(text string) (*Module, error) {
	tokens, err := lex(text)
	p := &parser{rest: tokens, err: err}
	m := &Module{byName: map[string]*symbol{}, metadata: map[string][][]token{}}
	for len(p.rest) > 0 {
		p.topLevel(m)
	}
	if strings.Contains(text, reserved) {
		m.foreign = errors.New("it uses the reserved name " + reserved)
	}
	if m.version == "" || m.target == "" {
		p.fail(errors.New("it has no .version and .target"))
	}
	if p.err != nil {
		return nil, notUnderstood(p.err)
	}
	return m, nil
}

func notUnderstood(reason error) error { return fmt.Errorf("its PTX is not understood: %w", reason) }

// tokensOf and statementsOf read what a pass adds.
func tokensOf(format string, values ...any) []token {
	tokens, _ := lex(fmt.Sprintf(format, values...))
	return tokens
}

func statementsOf(format string, values ...any) (body []statement) {
	for p := (parser{rest: tokensOf(format, values...)}); len(p.rest) > 0; {
		body = append(body, p.statement())
	}
	return body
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

// items takes a list in brackets.
func (p *parser) items() [][]token {
	if list := p.group(); len(list) > 1 {
		return splitList(list[1 : len(list)-1])
	}
	return nil
}

func (p *parser) topLevel(m *Module) {
	foreign := func(format string, value any) { m.foreign = cmp.Or(m.foreign, fmt.Errorf(format, value)) }
	switch word := p.peek(0); word {
	case ".version":
		m.version = join(p.line())
	case ".target":
		target := append(names(p.line()), "")
		m.target, m.native = target[0], len(target) > 1 && !slices.Contains(target, "texmode_independent")
		if m.native && len(target) != 2 || !m.native && len(target) != 3 {
			foreign("its target is %q", target[:len(target)-1])
		}
	case ".address_size":
		if size := join(p.line()); size != "64" {
			foreign("its addresses have %s bits", size)
		}
	case ".file":
		p.line()
	case ".section":
		p.until("{")
		p.group()
	case ".metadata_section":
		for p.take(2); p.peek(0) == ".metadata"; {
			number := p.peek(1)
			p.take(2)
			m.metadata[number] = p.items()
		}
		p.until("}")
		p.take(1)
	case ".visible", ".weak", ".extern":
		p.take(1)
		if next := p.peek(0); word == ".extern" && next == ".shared" {
			s := p.variable()
			s.kind = externalShared
			p.add(m, s)
		} else if word == ".extern" && next != ".func" {
			foreign("it declares an external %s variable", next)
		}
	case ".entry", ".func":
		p.add(m, p.function())
	case ".global", ".const", ".shared":
		p.add(m, p.variable())
	default:
		foreign("it has %q at program scope", word)
		p.until(";")
		p.take(1)
	}
}

func (p *parser) add(m *Module, s *symbol) {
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
		s.params = p.items()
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
