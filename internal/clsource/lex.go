package clsource

import (
	"regexp"
	"sort"
	"strings"
	"unicode"
	"unicode/utf8"
)

type tokenKind uint8

const (
	endOfText tokenKind = iota
	endOfLine
	identifier
	literal // a number, string or character
	punctuator
	// unsure marks what a compiler may read otherwise than the lexer does:
	// a trigraph, a digraph, an unclosed comment, a backslash or a non-ASCII letter.
	unsure
	// seam stands where a conditional directive interrupts code.
	seam
)

type token struct {
	kind  tokenKind
	text  string
	start int
}

func (t token) end() int { return t.start + len(t.text) }

// lexer splits text whose continued lines are already joined into preprocessing tokens.
type lexer struct {
	text string
	pos  int
}

func (l *lexer) next() token {
	l.skipBlanks()
	start := l.pos
	kind, size := classify(l.text[start:])
	l.pos += size
	return token{kind: kind, text: l.text[start:l.pos], start: start}
}

// line appends the tokens of the next line to tokens. It reports false at the end of the text.
func (l *lexer) line(tokens []token) ([]token, bool) {
	if l.pos == len(l.text) {
		return tokens, false
	}
	for t := l.next(); t.kind != endOfLine && t.kind != endOfText; t = l.next() {
		tokens = append(tokens, t)
	}
	return tokens, true
}

// lex returns all the tokens of a short text.
func lex(text string) []token {
	var tokens []token
	for l, more := (lexer{text: text}), true; more; {
		tokens, more = l.line(tokens)
	}
	return tokens
}

func (l *lexer) skipBlanks() {
	for l.pos < len(l.text) {
		rest := l.text[l.pos:]
		r, size := utf8.DecodeRuneInString(rest)
		switch {
		case r != '\n' && unicode.IsSpace(r):
		case strings.HasPrefix(rest, "//"):
			if size = strings.IndexByte(rest, '\n'); size < 0 {
				size = len(rest)
			}
		case strings.HasPrefix(rest, "/*"):
			inside := strings.Index(rest[2:], "*/")
			if inside < 0 {
				return
			}
			size = inside + len("/**/")
		default:
			return
		}
		l.pos += size
	}
}

// classify returns the kind and length of the token at the start of text.
func classify(text string) (tokenKind, int) {
	if text == "" {
		return endOfText, 0
	}
	switch c := text[0]; {
	case c == '\n':
		return endOfLine, 1
	case isWordByte(c):
		size := 1
		for size < len(text) && isWordByte(text[size]) {
			size++
		}
		if '0' <= c && c <= '9' {
			return literal, size
		}
		return identifier, size
	case c == '"' || c == '\'':
		return literal, quotedLength(text)
	case c == '\\' || c >= utf8.RuneSelf:
		_, size := utf8.DecodeRuneInString(text)
		return unsure, size
	}
	switch text[:min(2, len(text))] {
	case "/*":
		return unsure, len(text)
	case "??", "%:", "<%", "%>", "<:", ":>":
		return unsure, 2
	case "##":
		return punctuator, 2
	}
	return punctuator, 1
}

func isWordByte(c byte) bool {
	return c == '_' || c == '$' || '0' <= c && c <= '9' || 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z'
}

// quotedLength lets an unclosed quote run to the end of its line, as compilers do in skipped text.
func quotedLength(text string) int {
	for i := 1; i < len(text); i++ {
		switch text[i] {
		case '\n':
			return i
		case text[0]:
			return i + 1
		case '\\':
			i++
		}
	}
	return len(text)
}

// joined is a text without its line continuations.
type joined struct {
	text string
	cuts []cut
}

// cut says that from offset at of the joined text on, removed bytes of the original are missing.
type cut struct{ at, removed int }

var continuation = regexp.MustCompile(`\\[ \t\f\v]*\n`)

func joinLines(text string) joined {
	var cuts []cut
	var out strings.Builder
	last := 0
	for _, match := range continuation.FindAllStringIndex(text, -1) {
		out.WriteString(text[last:match[0]])
		last = match[1]
		cuts = append(cuts, cut{at: out.Len(), removed: last - out.Len()})
	}
	if cuts == nil {
		return joined{text: text}
	}
	out.WriteString(text[last:])
	return joined{text: out.String(), cuts: cuts}
}

// original maps an offset in the joined text to the same byte of the text that it came from.
func (j joined) original(offset int) int {
	before := sort.Search(len(j.cuts), func(i int) bool { return j.cuts[i].at > offset })
	if before == 0 {
		return offset
	}
	return offset + j.cuts[before-1].removed
}
