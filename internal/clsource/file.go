package clsource

import (
	"fmt"
	"slices"
	"strings"
)

// file is one text that the compiler reads.
type file struct {
	index   int
	name    string // a path, or a description in angle brackets
	dir     string // where its quoted includes are looked for first
	builtin bool
	text    string // with Unix line ends, the last line's included
	code    joined

	references []*reference
	macros     []macro
	included   bool // another file refers to it
	renumbered bool // it has #line directives of its own
	obscure    bool // the compiler may read more into it than the scan found
	usesLine   bool
	volatile   bool // it names the date or its own path
}

type referenceKind uint8

const (
	include     referenceKind = iota
	includeNext               // #include_next
	probe                     // the operand of __has_include
	computed                  // #include MACRO
)

// reference is a place where a file names other files.
type reference struct {
	kind       referenceKind
	start, end int    // the bytes of the file's text to replace
	operand    string // as written, with its quotes or brackets
	headers    []header
}

// header is what one spelling of a name stands for: a file, or the reason why there is none.
type header struct {
	spelling string
	target   *file
	problem  string
}

type macro struct {
	name     string
	function bool
	params   []string
	body     []token
}

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

func newFile(name, dir, text string) (*file, error) {
	if strings.IndexByte(text, 0) >= 0 {
		return nil, fmt.Errorf("%s has NUL bytes, so it is neither OpenCL C nor SPIR-V; save it as UTF-8", name)
	}
	if strings.IndexByte(text, '\r') >= 0 {
		text = lineEnds.Replace(text)
	}
	if strings.Contains(text, noBreakSpace) {
		text = withPlainSpaces(text)
	}
	if !strings.HasSuffix(text, "\n") {
		text += "\n"
	}
	f := &file{name: name, dir: dir, text: text, code: joinLines(text)}
	f.scan()
	return f, nil
}

const noBreakSpace = "\u00a0"

// withPlainSpaces mends code copied from a web page, which only some compilers accept. Literals are left alone.
func withPlainSpaces(text string) string {
	var out strings.Builder
	last := 0
	for l := (lexer{text: text}); last < len(text); {
		t := l.next()
		out.WriteString(strings.ReplaceAll(text[last:t.start], noBreakSpace, " ") + t.text)
		last = t.end()
	}
	return out.String()
}

// scan notes the directives of every branch: which ones count is for the compiler to say.
func (f *file) scan() {
	f.obscure = strings.Contains(f.text, "??/")
	f.eachLine(func(line []token) {
		for _, t := range line {
			switch t.text {
			case "__DATE__", "__TIME__", "__TIMESTAMP__", "__FILE__", "__FILE_NAME__", "__BASE_FILE__":
				f.volatile = true
			case "__LINE__":
				f.usesLine = true
			}
		}
		if line[0].kind == unsure && line[0].text != `\` && slices.ContainsFunc(line, isInclude) {
			f.obscure = true
		}
		if directiveOf(line) != "" {
			f.scanDirective(line)
		}
	})
}

// eachLine visits the lines that have tokens. The slice is reused.
func (f *file) eachLine(visit func(line []token)) {
	l := lexer{text: f.code.text}
	for line, more := l.line(nil); more; line, more = l.line(line[:0]) {
		if len(line) > 0 {
			visit(line)
		}
	}
}

func isInclude(t token) bool { return t.text == "include" || t.text == "include_next" }

// directiveOf returns the name of the directive on a line, or "" for a line of code.
func directiveOf(line []token) string {
	switch {
	case line[0].text != "#":
		return ""
	case len(line) == 1:
		return "#"
	}
	return line[1].text
}

func (f *file) scanDirective(line []token) {
	if len(line) < 3 {
		return
	}
	switch directive := line[1]; {
	case isInclude(directive):
		f.scanInclude(line)
		return
	case directive.text == "define":
		f.macros = append(f.macros, parseMacro(line[2:]))
	case directive.text == "line" || directive.kind == literal:
		f.renumbered = true
	case directive.text == "import" || directive.text == "embed":
		f.obscure = true
	}
	f.scanProbes(line)
}

func (f *file) scanProbes(line []token) {
	end := 0
	for i, t := range line[:len(line)-2] {
		if t.start < end || !strings.HasPrefix(t.text, "__has_include") || line[i+1].text != "(" || line[i-1].text == "define" {
			continue
		}
		var named bool
		if end, named = headerNameEnd(line[i+2:]); !named || t.text != "__has_include" {
			f.obscure = true
			return
		}
		f.refer(probe, line[i+2].start, line[i+2].start, end)
	}
}

func (f *file) scanInclude(line []token) {
	kind := include
	if line[1].text == "include_next" {
		kind = includeNext
	}
	end, ok := headerNameEnd(line[2:])
	if !ok {
		kind, end = computed, line[len(line)-1].end()
	}
	f.refer(kind, line[0].start, line[2].start, end)
}

func (f *file) refer(kind referenceKind, start, operand, end int) {
	f.references = append(f.references, &reference{
		kind:    kind,
		start:   f.code.original(start),
		end:     f.code.original(end-1) + 1,
		operand: f.code.text[operand:end],
	})
}

// headerNameEnd finds the end of the "name" or <name> that tokens start with.
func headerNameEnd(tokens []token) (int, bool) {
	first := tokens[0]
	if first.text == "<" {
		if i := slices.IndexFunc(tokens, func(t token) bool { return t.text == ">" }); i > 1 {
			return tokens[i].end(), true
		}
	}
	return first.end(), len(first.text) > 2 && first.text[0] == '"' && strings.HasSuffix(first.text, `"`)
}

// parseMacro reads what follows #define.
func parseMacro(tokens []token) macro {
	m := macro{name: tokens[0].text}
	body := tokens[1:]
	if len(body) > 0 && body[0].text == "(" && body[0].start == tokens[0].end() {
		m.function = true
		for len(body) > 0 {
			t := body[0]
			body = body[1:]
			if t.text == ")" {
				break
			}
			if t.kind == identifier {
				m.params = append(m.params, t.text)
			}
		}
	}
	m.body = slices.Clone(body)
	return m
}
