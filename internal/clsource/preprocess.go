package clsource

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Limits on preprocessing one program.
const (
	maxTokensHandled = 4 << 20
	maxNesting       = 200 // of includes, of macro arguments and of brackets in a condition
)

// Token is a token of preprocessed code. A pragma is one token, whose text is its whole line.
type Token struct {
	Text string
	Line int
}

// Preprocessed is a program as the compiler parses it, except that the compiler's own macros are not expanded.
type Preprocessed struct {
	Tokens []Token
	// Assumed lists conditions on the compiler's own macros. Tokens is right only if all of them hold.
	Assumed []string
}

// Predefined guesses whether the compiler defines a macro, and as what number.
type Predefined func(name string) (value int64, defined bool)

// CompilerOptions returns the options that the compiler is given, without -I and -D.
func (u *Unit) CompilerOptions() []string { return u.settings.options }

// Preprocess follows the program's directives and expands its macros.
func (u *Unit) Preprocess(guess Predefined) (result *Preprocessed, err error) {
	if u.il != nil {
		return nil, errors.New("it is SPIR-V")
	}
	if !u.complete || u.settings.isCPlusPlus() {
		return nil, errors.New("its options or includes were not understood")
	}
	p := preprocessor{guess: guess, macros: map[string]*definition{}, once: map[*file]bool{}, assumed: map[string]bool{}}
	defer func() {
		switch problem := recover().(type) {
		case nil:
		case notUnderstood:
			err = fmt.Errorf("line %d was not understood", p.line)
		default:
			panic(problem)
		}
	}()
	p.read(u.defines)
	p.read(u.main)
	return &p.Preprocessed, nil
}

// notUnderstood unwinds the preprocessor.
type notUnderstood struct{}

func expect(ok bool) {
	if !ok {
		panic(notUnderstood{})
	}
}

type preprocessor struct {
	Preprocessed
	guess Predefined
	// macros holds nil for a name that the program has undefined.
	macros  map[string]*definition
	once    map[*file]bool
	assumed map[string]bool

	line, depth, handled int
}

func (p *preprocessor) spend(tokens int) {
	p.handled += tokens
	expect(p.handled <= maxTokensHandled)
}

// nest counts a level of recursion, until the function that it returns is called.
func (p *preprocessor) nest() func() {
	p.depth++
	expect(p.depth <= maxNesting)
	return func() { p.depth-- }
}

// conditional is an #if that is open.
type conditional struct{ active, settled bool }

func (p *preprocessor) read(f *file) {
	defer p.nest()()
	p.spend(len(f.text) / 16)
	var open []conditional
	var code []word
	line, counted := 1, 0
	f.eachLine(func(tokens []token) {
		start := f.code.original(tokens[0].start)
		line, counted = line+strings.Count(f.text[counted:start], "\n"), start
		p.line = line
		p.spend(len(tokens))
		active := len(open) == 0 || open[len(open)-1].active
		directive := directiveOf(tokens)
		expect(tokens[0].text != "%:" && tokens[0].text != "??")
		if directive == "" {
			if active {
				code = append(code, wordsOf(tokens, line)...)
			}
			return
		}
		operands := wordsOf(tokens[min(2, len(tokens)):], line)
		switch directive {
		case "if", "ifdef", "ifndef":
			taken := active && p.holds(directive, operands)
			open = append(open, conditional{taken, taken || !active})
		case "elif", "else":
			expect(len(open) > 0)
			last := &open[len(open)-1]
			last.active = !last.settled && (directive == "else" || p.holds("if", operands))
			last.settled = last.settled || last.active
		case "endif":
			expect(len(open) > 0)
			open = open[:len(open)-1]
		case "elifdef", "elifndef": // only some compilers know these
			expect(false)
		default:
			if active {
				p.emit(code)
				code, p.line = nil, line
				p.obey(f, start, directive, operands)
			}
		}
	})
	expect(len(open) == 0)
	p.emit(code)
}

// obey carries out a directive that starts at a byte of f.
func (p *preprocessor) obey(f *file, start int, directive string, operands []word) {
	switch directive {
	case "define":
		expect(len(operands) > 0)
		p.macros[operands[0].text] = define(operands[1:])
	case "undef":
		expect(len(operands) > 0)
		p.macros[operands[0].text] = nil
	case "include", "include_next":
		at, found := slices.BinarySearchFunc(f.references, start, func(r *reference, start int) int { return r.start - start })
		expect(found)
		p.include(f.references[at], operands)
	case "pragma":
		if text := spellWords(operands); text == "once" {
			p.once[f] = true
		} else if strings.HasPrefix(text, "unroll") {
			p.pragma(spellWords(p.expand(operands)))
		} else {
			p.pragma(text)
		}
	default:
		expect(directive == "#" || directive == "line" || directive == "warning")
	}
}

func (p *preprocessor) include(ref *reference, operands []word) {
	spelling := ref.operand
	if ref.kind == computed {
		spelling = spellWords(p.expand(operands))
	}
	at := slices.IndexFunc(ref.headers, func(h header) bool { return h.spelling == spelling })
	expect(at >= 0)
	if target := ref.headers[at].target; target == nil {
		expect(strings.HasPrefix(spelling, "<opencl-c"))
	} else if !p.once[target] {
		p.read(target)
	}
}

func (p *preprocessor) pragma(text string) {
	expect(!strings.Contains(text, "_macro")) // push_macro and pop_macro
	p.Tokens = append(p.Tokens, Token{"#pragma " + text, p.line})
}

func (p *preprocessor) emit(code []word) {
	code = p.expand(code)
	for i := 0; i < len(code); i++ {
		w := code[i]
		p.line = w.line
		expect(w.kind != unsure && w.text[0] != '#')
		if w.text != "_Pragma" {
			p.Tokens = append(p.Tokens, Token{w.text, w.line})
			continue
		}
		expect(i+3 < len(code) && code[i+1].text == "(" && code[i+2].text[0] == '"' && code[i+3].text == ")")
		text := strings.Trim(code[i+2].text, `"`)
		expect(!strings.Contains(text, "once") && !strings.Contains(text, `\`))
		p.obey(nil, 0, "pragma", wordsOf(lex(text), w.line))
		i += 3
	}
}
