package npy

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"text/scanner"
)

const maxNesting = 100

// literalParser reads the Python literals that headers are made of, as
// map[string]any, []any (lists and tuples alike), string, int and bool.
type literalParser struct {
	scanner scanner.Scanner
	token   rune
	depth   int
}

func parseLiteral(text string) (any, error) {
	var p literalParser
	p.scanner.Init(strings.NewReader(text))
	p.scanner.Mode = scanner.ScanIdents | scanner.ScanInts
	p.scanner.Error = func(*scanner.Scanner, string) {} // a bad character arrives as an unexpected token
	p.advance()
	value, err := p.value()
	if err == nil && p.token != scanner.EOF {
		err = p.unexpected()
	}
	return value, err
}

func (p *literalParser) advance() { p.token = p.scanner.Scan() }

func (p *literalParser) unexpected() error {
	if p.token == scanner.EOF {
		return errors.New("it ends early")
	}
	return fmt.Errorf("unexpected %.20q", p.scanner.TokenText())
}

func (p *literalParser) value() (any, error) {
	switch text := p.scanner.TokenText(); {
	case p.token == '{':
		return p.dictionary()
	case p.token == '(':
		return p.sequence(')')
	case p.token == '[':
		return p.sequence(']')
	case p.token == '\'' || p.token == '"':
		return p.quoted()
	case text == "True" || text == "False":
		p.advance()
		return text == "True", nil
	case p.token == scanner.Int:
		if p.advance(); p.scanner.TokenText() == "L" { // as Python 2 wrote sizes
			p.advance()
		}
		number, err := strconv.Atoi(text)
		if err != nil {
			return nil, fmt.Errorf("%.30s is not a size", text)
		}
		return number, nil
	}
	return nil, p.unexpected()
}

func (p *literalParser) quoted() (string, error) {
	var text strings.Builder
	for c := p.scanner.Next(); c != p.token; c = p.scanner.Next() {
		if c == '\\' {
			text.WriteRune(c)
			c = p.scanner.Next()
		}
		if c == scanner.EOF {
			return "", errors.New("a quote is not closed")
		}
		text.WriteRune(c)
	}
	p.advance()
	return unescape(text.String())
}

// unescape reads Python's escapes. They are Go's, except that \xe9 is a character and either quote may be escaped.
func unescape(text string) (string, error) {
	var plain strings.Builder
	for text != "" {
		var quote byte
		if strings.HasPrefix(text, `\'`) || strings.HasPrefix(text, `\"`) {
			quote = text[1]
		}
		c, _, rest, err := strconv.UnquoteChar(text, quote)
		if err != nil {
			return "", fmt.Errorf("bad escape at %.10q", text)
		}
		plain.WriteRune(c)
		text = rest
	}
	return plain.String(), nil
}

// items calls item for each comma-separated entry up to closer.
func (p *literalParser) items(closer rune, item func() error) error {
	if p.depth++; p.depth > maxNesting {
		return fmt.Errorf("it nests more than %d deep", maxNesting)
	}
	for p.advance(); p.token != closer; {
		if err := item(); err != nil {
			return err
		}
		if p.token == ',' {
			p.advance()
		} else if p.token != closer {
			return p.unexpected()
		}
	}
	p.depth--
	p.advance()
	return nil
}

func (p *literalParser) sequence(closer rune) ([]any, error) {
	values := []any{}
	err := p.items(closer, func() error {
		value, err := p.value()
		values = append(values, value)
		return err
	})
	return values, err
}

func (p *literalParser) dictionary() (map[string]any, error) {
	entries := map[string]any{}
	err := p.items('}', func() error {
		if p.token != '\'' && p.token != '"' {
			return p.unexpected()
		}
		key, err := p.quoted()
		if err != nil {
			return err
		}
		if p.token != ':' {
			return p.unexpected()
		}
		p.advance()
		entries[key], err = p.value()
		return err
	})
	return entries, err
}
