package clc

import (
	"cmp"
	"slices"
	"strings"

	"kiln/internal/clsource"
)

// Outline is what must be known of a type before a compiler can be asked for its layout. Unlike Parse,
// finding it needs no understanding of function bodies, attributes or constants.
type Outline struct {
	// Dimensions counts the array lengths around the rest.
	Dimensions int
	Pointer    bool
	// Body is nil for all but structs and unions. Other types have the last Word of their name.
	Body *Body
	Word string
	// Target is the struct that a pointer leads to.
	Target *Body
}

// Body is the inside of a struct or union, shared by all its uses.
type Body struct {
	Members []Declared
	// BitFields says that it has some with names, which Members leaves out.
	BitFields bool
}

// Declared has no name if it is an anonymous struct or union.
type Declared struct {
	Name string
	Outline
}

// OutlineOf finds a type at file scope, by a name such as "Body" or "struct body". Its Body is nil if it is no known struct.
func OutlineOf(tokens []clsource.Token, name string) Outline {
	o := outliner{words: withoutAttributes(tokens), typedefs: map[string]Outline{}, tags: map[string]*Body{}}
	for len(o.words) > 0 {
		o.declaration(&Body{}, 0)
	}
	if _, tag, tagged := strings.Cut(name, " "); tagged {
		return Outline{Body: o.tags[tag]}
	}
	return o.typedefs[name]
}

func nesting(word string) int {
	switch word {
	case "(", "[", "{":
		return 1
	case ")", "]", "}":
		return -1
	}
	return 0
}

func withoutAttributes(tokens []clsource.Token) (words []string) {
	depth, skipping := 0, false
	for _, token := range tokens {
		switch word := token.Text; {
		case word[0] == '#' || word == "__extension__":
		case skipping:
			depth += nesting(word)
			skipping = depth > 0
		case word == "__attribute__" || word == "__attribute" || word == "_Alignas" || word == "_Static_assert":
			depth, skipping = 0, true
		default:
			words = append(words, word)
		}
	}
	return words
}

type outliner struct {
	words    []string
	typedefs map[string]Outline
	tags     map[string]*Body
}

func (o *outliner) peek() string {
	if len(o.words) == 0 {
		return ""
	}
	return o.words[0]
}

// take passes over a word, or a bracket with all that is in it, and returns the first word.
func (o *outliner) take() string {
	first := o.peek()
	for depth := 0; len(o.words) > 0; {
		depth += nesting(o.words[0])
		if o.words = o.words[1:]; depth <= 0 {
			break
		}
	}
	return first
}

func isQualifier(word string) bool {
	return slices.Contains([]string{
		"const", "volatile", "restrict", "global", "local", "constant", "private", "__generic", "typedef", "static", "extern", "inline", "kernel",
	}, Keyword(word))
}

// declaration reads at least one word, and adds the members that it declares to body.
func (o *outliner) declaration(body *Body, depth int) {
	base, typedef, anonymous := o.specifiers(depth)
	if o.peek() == ";" && anonymous {
		body.Members = append(body.Members, Declared{Outline: base})
	}
	for end := ","; end == ","; {
		var member Declared
		var bitField bool
		switch member, bitField, end = o.declarator(base); {
		case member.Name == "":
		case typedef:
			o.typedefs[member.Name] = member.Outline
		case bitField:
			body.BitFields = true
		default:
			body.Members = append(body.Members, member)
		}
	}
}

func (o *outliner) specifiers(depth int) (base Outline, typedef, anonymous bool) {
	for named := false; ; {
		switch word := o.peek(); {
		case isQualifier(word):
			typedef = o.take() == "typedef" || typedef
			continue
		case word == "struct" || word == "union" || word == "enum":
			base, anonymous = o.tagged(depth)
		case slices.Contains([]string{"signed", "unsigned", "char", "short", "int", "long"}, word):
			base = Outline{Word: o.take()}
		case named || !isIdentifier(word):
			return base, typedef, anonymous
		default:
			var known bool
			if base, known = o.typedefs[o.take()]; !known {
				base.Word = word
			}
			if strings.Trim(word, "_") == "typeof" {
				o.take()
			}
		}
		named = true
	}
}

func (o *outliner) tagged(depth int) (_ Outline, anonymous bool) {
	keyword, tag, body := o.take(), "", &Body{}
	if isIdentifier(o.peek()) {
		if tag = o.take(); o.tags[tag] == nil {
			o.tags[tag] = body
		}
		body = o.tags[tag]
	}
	if keyword == "enum" || depth == maxDepth {
		if o.peek() == "{" {
			o.take()
		}
		return Outline{Word: keyword}, false
	}
	if o.peek() == "{" {
		for o.words = o.words[1:]; o.peek() != "}" && o.peek() != ""; {
			o.declaration(body, depth+1)
		}
		o.take()
	}
	return Outline{Body: body}, tag == ""
}

// declarator returns the word that ended it too: a comma, a semicolon, or the brace of a function's body.
func (o *outliner) declarator(base Outline) (member Declared, bitField bool, end string) {
	member.Outline = base
	for initialised, outside := false, false; ; {
		if o.peek() == "(" && member.Name == "" { // as in (*rows)[4], whose lengths are not the member's own
			o.words = o.words[1:]
			continue
		}
		switch word := o.take(); {
		case word == "," || word == ";" || word == "" || word == "{" && !initialised:
			return member, bitField, word
		case word == "=" || word == ":" || initialised:
			initialised, bitField = true, bitField || word == ":"
		case word == "*":
			member.Outline = Outline{Pointer: true, Target: cmp.Or(member.Body, member.Target)}
		case word == ")" && member.Pointer:
			outside = true
		case word == "[" && !outside:
			member.Dimensions++
		case member.Name == "" && isIdentifier(word) && !isQualifier(word):
			member.Name = word
		}
	}
}
