package clsource

import (
	"slices"
	"strings"
)

// word is a whole preprocessing token, where the lexer splits numbers and operators.
type word struct {
	kind   tokenKind
	text   string
	line   int
	spaced bool // a gap comes before it
	// painted marks a macro's name that was met inside its own expansion, and so is never expanded.
	painted bool
	// ends is set on a mark that follows a macro's expansion.
	ends *definition
}

var longOperators = strings.Fields("-> ++ -- << >> <= >= == != && || += -= *= /= %= &= |= ^= <<= >>=")

func wordsOf(tokens []token, line int) []word {
	words := make([]word, 0, len(tokens))
	for i := 0; i < len(tokens); i++ {
		t := tokens[i]
		w := word{kind: t.kind, text: t.text, line: line, spaced: i > 0 && tokens[i-1].end() != t.start}
		for i+1 < len(tokens) && tokens[i].end() == tokens[i+1].start && continues(w.text, tokens[i+1].text) {
			i++
			w.text += tokens[i].text
		}
		if isNumber(w.text) {
			w.kind = literal
		}
		words = append(words, w)
	}
	return words
}

func isNumber(text string) bool {
	text = strings.TrimPrefix(text, ".")
	return text != "" && '0' <= text[0] && text[0] <= '9'
}

// continues reports whether next, coming straight after text, is part of the same token.
func continues(text, next string) bool {
	const longestNumber = 1024
	if isNumber(text) {
		signed := (next == "+" || next == "-") && strings.ContainsAny(text[len(text)-1:], "eEpP")
		return len(text) < longestNumber && (signed || next == "." || isWordByte(next[0]))
	}
	if text == "." || text == ".." {
		return next == "." || text == "." && isNumber(next)
	}
	return len(text) <= 2 && len(next) == 1 && !isWordByte(text[0]) && slices.Contains(longOperators, text+next)
}

func spellWords(words []word) string {
	var out strings.Builder
	for i, w := range words {
		if i > 0 && w.spaced {
			out.WriteByte(' ')
		}
		out.WriteString(w.text)
	}
	return out.String()
}

// definition is a macro that is in force.
type definition struct {
	function, variadic bool
	params             map[string]int
	body               []word
	expanding          bool
}

// define reads what follows a macro's name.
func define(words []word) *definition {
	d := &definition{body: words}
	if len(words) == 0 || words[0].text != "(" || words[0].spaced {
		return d
	}
	end := slices.IndexFunc(words, func(w word) bool { return w.text == ")" })
	expect(end > 0)
	d.function, d.body, d.params = true, words[end+1:], map[string]int{}
	for i := 1; i < end; i++ {
		w := words[i]
		if d.variadic = w.text == "..."; d.variadic && words[i-1].kind != identifier {
			d.params["__VA_ARGS__"] = len(d.params)
		} else if w.kind == identifier {
			d.params[w.text] = len(d.params)
		}
	}
	return d
}

// pending is the words that are still to be read, last first.
type pending []word

func (in *pending) push(words []word) {
	for _, w := range slices.Backward(words) {
		*in = append(*in, w)
	}
}

// more passes the ends of expansions, and reports whether a word follows.
func (in *pending) more() bool {
	for len(*in) > 0 && (*in)[len(*in)-1].ends != nil {
		in.pop().ends.expanding = false
	}
	return len(*in) > 0
}

func (in *pending) pop() word {
	w := (*in)[len(*in)-1]
	*in = (*in)[:len(*in)-1]
	return w
}

func (p *preprocessor) next(in *pending) word {
	expect(in.more())
	p.spend(1)
	w := in.pop()
	if d := p.macros[w.text]; d != nil && d.expanding {
		w.painted = true
	}
	return w
}

func (p *preprocessor) expand(words []word) (out []word) {
	defer p.nest()()
	in := make(pending, 0, len(words))
	for in.push(words); in.more(); {
		w := p.next(&in)
		d := p.macros[w.text]
		if d == nil || w.painted || d.function && (!in.more() || in[len(in)-1].text != "(") {
			out = append(out, w)
			continue
		}
		p.line = w.line
		body := p.substitute(d, p.arguments(d, &in))
		for i := range body {
			body[i].line = w.line
		}
		if len(body) > 0 {
			body[0].spaced = w.spaced
		}
		d.expanding = true
		in = append(in, word{ends: d})
		in.push(body)
	}
	return out
}

func (p *preprocessor) arguments(d *definition, in *pending) [][]word {
	if !d.function {
		return nil
	}
	in.pop()
	args := [][]word{nil}
	for depth := 0; ; {
		w := p.next(in)
		switch {
		case w.text == ")" && depth == 0:
			if d.variadic && len(args) < len(d.params) {
				args = append(args, nil)
			}
			expect(len(args) == max(len(d.params), 1))
			return args
		case w.text == "," && depth == 0 && (!d.variadic || len(args) < len(d.params)):
			args = append(args, nil)
			continue
		case w.text == "(":
			depth++
		case w.text == ")":
			depth--
		}
		args[len(args)-1] = append(args[len(args)-1], w)
	}
}

var quoteEscaper = strings.NewReplacer(`\`, `\\`, `"`, `\"`)

func (p *preprocessor) substitute(d *definition, args [][]word) (out []word) {
	expanded := map[int][]word{}
	pasting, leftEmpty := false, true
	for i := 0; i < len(d.body); i++ {
		w := d.body[i]
		piece := []word{w}
		param, isParam := d.params[w.text]
		isParam = isParam && param < len(args)
		switch {
		case w.text == "##":
			pasting = true
			continue
		case w.text == "#" && d.function && i+1 < len(d.body):
			i++
			param, isParam = d.params[d.body[i].text]
			expect(isParam && param < len(args))
			piece[0].kind, piece[0].text = literal, `"`+quoteEscaper.Replace(spellWords(args[param]))+`"`
			p.spend(len(piece[0].text))
		case isParam && (pasting || i+1 < len(d.body) && d.body[i+1].text == "##"):
			piece = args[param]
		case isParam:
			if expanded[param] == nil {
				expanded[param] = p.expand(args[param])
			}
			piece = expanded[param]
		}
		p.spend(1 + len(piece))
		empty, first := len(piece) == 0, len(out)
		switch last := len(out) - 1; {
		case !pasting || leftEmpty:
			if out = append(out, piece...); !empty {
				out[first].spaced = w.spaced
			}
		case out[last].text == "," && isParam && d.variadic && param == len(args)-1:
			if out = append(out, piece...); empty { // GNU's comma goes with the arguments
				out = out[:last]
			}
		case !empty:
			out[last] = p.paste(out[last], piece[0])
			out = append(out, piece[1:]...)
		}
		pasting, leftEmpty = false, empty && (leftEmpty || !pasting) || len(out) == 0
	}
	return out
}

func (p *preprocessor) paste(left, right word) word {
	p.spend(len(left.text) + len(right.text))
	pasted := wordsOf(lex(left.text+right.text), left.line)
	expect(len(pasted) == 1)
	pasted[0].spaced = left.spaced
	return pasted[0]
}
