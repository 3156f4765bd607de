package ptx

import (
	"errors"
	"strings"
)

// token is a word, a quoted string or one punctuation mark.
type token struct {
	text string
	gap  byte  // what came before it: nothing (0), ' ' or '\n'
	at   int32 // where it starts in the text
}

func isWordByte(c byte) bool {
	return c >= 'a' && c <= 'z' || c >= 'A' && c <= 'Z' || c >= '0' && c <= '9' || c == '_' || c == '$' || c == '%' || c == '.'
}

// isName reports whether a token is an identifier or an opcode, not a number, directive or mark.
func isName(text string) bool {
	return text != "" && isWordByte(text[0]) && text[0] != '.' && (text[0] < '0' || text[0] > '9')
}

// lex splits PTX into tokens and drops its comments.
func lex(text string) ([]token, error) {
	tokens := make([]token, 0, len(text)/5)
	gap, whole := byte('\n'), len(text)
	for text != "" {
		length, blank := measure(text)
		if length < 0 {
			return nil, errors.New("a comment or string does not end")
		}
		switch {
		case !blank:
			tokens, gap = append(tokens, token{text[:length], gap, int32(whole - len(text))}), 0
		case text[0] == '\n':
			gap = '\n'
		case gap == 0:
			gap = ' '
		}
		text = text[length:]
	}
	return tokens, nil
}

// measure returns the length of the token or blank that text starts with, or -1 if it has no end.
func measure(text string) (length int, blank bool) {
	switch c := text[0]; {
	case c <= ' ':
		return 1, true
	case strings.HasPrefix(text, "//"):
		line, _, _ := strings.Cut(text, "\n")
		return len(line), true
	case strings.HasPrefix(text, "/*"):
		if end := strings.Index(text[2:], "*/"); end >= 0 {
			return end + 4, true
		}
		return -1, true
	case c == '"':
		for length = 1; length < len(text); length++ {
			switch text[length] {
			case '\\':
				length++
			case '"':
				return length + 1, false
			}
		}
		return -1, false
	}
	for length < len(text) && isWordByte(text[length]) {
		if length++; strings.HasPrefix(text[length:], "::") { // as in ld.shared::cta
			length += 2
		}
	}
	return max(length, 1), false
}

// join puts tokens back together on one line.
func join(tokens []token) string {
	var text strings.Builder
	for i, t := range tokens {
		if i > 0 && t.gap != 0 {
			text.WriteByte(' ')
		}
		text.WriteString(t.text)
	}
	return text.String()
}

func joinList(parts [][]token) string {
	texts := make([]string, len(parts))
	for i, part := range parts {
		texts[i] = join(part)
	}
	return strings.Join(texts, ", ")
}

// names returns the identifiers among tokens. A vector register's lane stands for the register.
func names(tokens []token) []string {
	var found []string
	for _, t := range tokens {
		if isName(t.text) {
			name, _, _ := strings.Cut(t.text, ".")
			found = append(found, name)
		}
	}
	return found
}

// splitList cuts tokens at the commas outside any bracket.
func splitList(tokens []token) [][]token {
	var parts [][]token
	start, depth := 0, 0
	for i, t := range tokens {
		depth += nesting(t.text)
		if t.text == "," && depth == 0 {
			parts, start = append(parts, tokens[start:i]), i+1
		}
	}
	if start < len(tokens) {
		parts = append(parts, tokens[start:])
	}
	return parts
}

func nesting(text string) int {
	switch text {
	case "(", "[", "{":
		return 1
	case ")", "]", "}":
		return -1
	}
	return 0
}
