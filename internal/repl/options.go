package repl

import (
	"slices"
	"strings"

	"kiln/internal/inspect"
)

// openOptions is an object that is being typed as an argument, at a place where a key may stand.
type openOptions struct {
	callee   []string // a.b.c; an empty first name stands for any other expression
	argument int
	keys     []string // typed so far
}

// bracket is one that is open, with where each item in it starts.
type bracket struct {
	mark   byte
	starts []int
}

func openBrackets(code string) (open []bracket) {
	for i := 0; i < len(code); i++ {
		switch c := code[i]; c {
		case '"', '\'', '`':
			for i++; i < len(code) && code[i] != c; i++ {
				if code[i] == '\\' {
					i++
				}
			}
		case '(', '[', '{':
			open = append(open, bracket{c, []int{i + 1}})
		case ')', ']', '}':
			open = open[:max(len(open)-1, 0)]
		case ',':
			if last := len(open) - 1; last >= 0 {
				open[last].starts = append(open[last].starts, i+1)
			}
		}
	}
	return open
}

// optionsAt returns nil unless code, which stops before the word being typed, ends in such a place.
func optionsAt(code string) *openOptions {
	open := openBrackets(code)
	if len(open) < 2 {
		return nil
	}
	call, object := open[len(open)-2], open[len(open)-1]
	blank := func(b bracket, end int) bool { return strings.TrimSpace(code[b.starts[len(b.starts)-1]:end]) == "" }
	if call.mark != '(' || object.mark != '{' || !blank(call, object.starts[0]-1) || !blank(object, len(code)) {
		return nil
	}
	o := &openOptions{callee: strings.Split(chainAtEnd(code[:call.starts[0]-1]), "."), argument: len(call.starts) - 1}
	for _, start := range object.starts {
		item := strings.TrimSpace(code[start:])
		o.keys = append(o.keys, item[:len(item)-len(strings.TrimLeftFunc(item, inspect.IsNamePart))])
	}
	return o
}

// chainAtEnd returns the names and dots that text ends in.
func chainAtEnd(text string) string {
	return text[len(strings.TrimRightFunc(text, func(r rune) bool { return r == '.' || inspect.IsNamePart(r) })):]
}

// optionKeys returns the keys that could come next, each with its colon.
func (s *session) optionKeys(o *openOptions) (keys []string) {
	name := o.callee[len(o.callee)-1]
	var class string
	if s.paused(func() { class = s.vm.Explain(s.keys.context(), o.callee).Class }); class == "Kernel" {
		name = ""
	} else if name == "" {
		return nil
	}
	for _, key := range s.reference.OptionKeys(name, len(o.callee) > 1, o.argument) {
		if !slices.Contains(o.keys, key) {
			keys = append(keys, key+": ")
		}
	}
	return keys
}
