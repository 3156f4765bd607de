package clsource

import (
	"slices"
	"strings"
)

// Limits on the search for what computed includes may name.
const (
	maxExpansionLength = 4096
	maxExpansionSteps  = 50_000_000 // bytes and tokens handled, for the whole program
	maxExpansions      = 2000       // for one include
)

// expander works out the names that #include MACRO may stand for. It cannot
// know which definitions are in force, so it tries all of them in every order,
// and the compiler picks among the results.
type expander struct {
	macros map[string][]macro
	sites  []site
	steps  int
}

type site struct {
	from *file
	ref  *reference
}

func (e *expander) learn(f *file) {
	if e.macros == nil {
		e.macros = map[string][]macro{}
	}
	for _, m := range f.macros {
		e.macros[m.name] = append(e.macros[m.name], m)
	}
	for _, ref := range f.references {
		if ref.kind == computed {
			e.sites = append(e.sites, site{from: f, ref: ref})
		}
	}
}

// headerNames returns what operand can expand to, and whether that is all.
func (e *expander) headerNames(operand string) (names []string, all bool) {
	if len(operand) > maxExpansionLength {
		return nil, false
	}
	all = true
	queue := []string{spell(lex(operand))}
	seen := map[string]bool{queue[0]: true}
	for ; len(queue) > 0; queue = queue[1:] {
		text := queue[0]
		tokens := lex(text)
		if len(tokens) == 0 {
			continue
		}
		if end, ok := headerNameEnd(tokens); ok && end == len(text) {
			names = append(names, text)
		}
		for i, t := range tokens {
			for _, m := range e.macros[t.text] {
				if e.steps += len(text) + len(m.params) + len(m.body); e.steps > maxExpansionSteps {
					return names, false
				}
				switch next := expandAt(text, tokens[i:], m); {
				case seen[next]:
				case len(next) > maxExpansionLength || len(seen) > maxExpansions:
					all = false
				default:
					seen[next] = true
					queue = append(queue, next)
				}
			}
		}
	}
	return names, all
}

// expandAt replaces the use of m that tokens start with.
func expandAt(text string, tokens []token, m macro) string {
	end := tokens[0].end()
	var args []string
	if m.function {
		if args, end = arguments(text, tokens[1:]); args == nil {
			return text
		}
	}
	var out strings.Builder
	for i, t := range m.body {
		if out.Len() > maxExpansionLength {
			break
		}
		if t.text == "##" || t.text == "#" {
			continue
		}
		word := t.text
		if param := slices.Index(m.params, word); param >= 0 && param < len(args) {
			word = args[param]
		} else if word == "__VA_ARGS__" && len(m.params) < len(args) {
			word = strings.Join(args[len(m.params):], ",")
		}
		switch {
		case i == 0 || m.body[i-1].text == "##":
		case m.body[i-1].text == "#":
			word = `"` + word + `"`
		case m.body[i-1].end() != t.start:
			out.WriteByte(' ')
		}
		out.WriteString(word)
	}
	return strings.TrimSpace(text[:tokens[0].start] + out.String() + text[end:])
}

// arguments splits the bracketed list that tokens start with. It returns nil if there is none.
func arguments(text string, tokens []token) (args []string, end int) {
	if len(tokens) == 0 || tokens[0].text != "(" {
		return nil, 0
	}
	depth, start := 0, tokens[0].end()
	for _, t := range tokens {
		switch {
		case t.text == "(":
			depth++
		case depth == 1 && (t.text == "," || t.text == ")"):
			args = append(args, strings.TrimSpace(text[start:t.start]))
			if start = t.end(); t.text == ")" {
				return args, start
			}
		case t.text == ")":
			depth--
		}
	}
	return nil, 0
}
