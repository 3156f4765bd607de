package clsource

import "slices"

// declaration is a run of top-level code up to a semicolon or the end of a function.
type declaration struct {
	tokens []token
	body   int // the index of the brace that opens the function, or of the semicolon
	// conditional is set if the compiler may skip it.
	conditional bool
}

// branch is an #if that is being read.
type branch struct {
	depth int  // of brackets, at the #if
	dead  bool // never compiled
}

// outliner cuts a file into declarations, reading all branches of a conditional one after another.
type outliner struct {
	declarations []declaration
	// lost is set when the compiler may match brackets differently, so that the outline means nothing.
	lost bool
	// nested is set when a file is included in the middle of a declaration.
	nested bool

	current  declaration
	depth    int
	branches []branch
}

func (o *outliner) read(f *file) {
	f.eachLine(func(line []token) {
		switch directive := directiveOf(line); directive {
		case "":
			if !o.dead() {
				for _, t := range line {
					o.code(t)
				}
			}
		case "if", "ifdef", "ifndef", "elif", "elifdef", "elifndef", "else", "endif":
			o.conditional(directive, spell(line[1:]))
		case "include", "include_next":
			o.nested = o.nested || len(o.current.tokens) > 0
		case "pragma":
			o.lost = o.lost || len(line) > 2 && (line[2].text == "weak" || line[2].text == "redefine_extname")
		}
	})
	o.lost = o.lost || o.depth != 0 || len(o.branches) > 0
	o.finish()
}

func (o *outliner) dead() bool { return len(o.branches) > 0 && o.branches[len(o.branches)-1].dead }

func (o *outliner) conditional(directive, text string) {
	if len(o.current.tokens) > 0 {
		o.current.tokens = append(o.current.tokens, token{kind: seam})
	}
	if directive[0] == 'e' {
		last := len(o.branches) - 1
		if last < 0 || o.branches[last].depth != o.depth {
			o.lost = true
			return
		}
		o.branches = o.branches[:last]
	}
	if directive != "endif" {
		never := text == "if 0" || text == "ifdef __cplusplus" || text == "if defined(__cplusplus)"
		o.branches = append(o.branches, branch{depth: o.depth, dead: never || o.dead()})
	}
}

func (o *outliner) code(t token) {
	if t.text == "{" && o.depth == 0 {
		o.current.body = len(o.current.tokens)
	}
	o.current.tokens = append(o.current.tokens, t)
	o.current.conditional = o.current.conditional || len(o.branches) > 0
	o.depth += nesting(t)
	floor := 0
	if len(o.branches) > 0 {
		floor = o.branches[len(o.branches)-1].depth
	}
	o.lost = o.lost || t.kind == unsure || o.depth < floor
	switch {
	case o.depth != 0:
	case t.text == ";":
		o.current.body = len(o.current.tokens) - 1
		o.finish()
	case t.text == "}":
		// A struct or an initialiser goes on to its semicolon.
		if body := o.current.body; body == 0 || o.current.tokens[body-1].text == ")" || o.current.tokens[body-1].kind == seam {
			o.finish()
		}
	}
}

func (o *outliner) finish() {
	if len(o.current.tokens) > 0 {
		o.declarations = append(o.declarations, o.current)
	}
	o.current = declaration{}
}

func nesting(t token) int {
	switch t.text {
	case "(", "{":
		return 1
	case ")", "}":
		return -1
	}
	return 0
}

// balanced reports whether a macro's body closes exactly the brackets that it opens.
func balanced(tokens []token) bool {
	var open []string
	for _, t := range tokens {
		switch nesting(t) {
		case 1:
			open = append(open, t.text)
		case -1:
			if len(open) == 0 || (open[len(open)-1] == "(") != (t.text == ")") {
				return false
			}
			open = open[:len(open)-1]
		}
	}
	return len(open) == 0
}

// hasBody tells a function's definition from its prototype.
func (d declaration) hasBody() bool { return d.tokens[d.body].text == "{" }

// isConstant reports whether d declares only types or constants.
func (d declaration) isConstant() bool {
	if last := len(d.tokens) - 1; last == 0 || d.tokens[last-1].text == "}" && isTag(d.tokens[0].text) && !d.has("=") {
		return true
	}
	return !d.hasBody() && (d.has("typedef") || d.has("sampler_t") || (d.has("constant") || d.has("__constant")) && !d.pointsToConstant())
}

func isTag(word string) bool { return word == "struct" || word == "union" || word == "enum" }

// pointsToConstant tells whether "constant" may describe a pointer's target instead of the variable.
func (d declaration) pointsToConstant() bool {
	end := slices.IndexFunc(d.tokens, func(t token) bool { return t.text == "=" || t.text == "[" })
	return declaration{tokens: d.tokens[:max(end, 0)]}.has("*") || end < 0
}

func (d declaration) has(text string) bool {
	return slices.ContainsFunc(d.tokens, func(t token) bool { return t.text == text })
}

// functionName returns the name before the parameter list, or "" if d does not look like a function.
// The head is plain if nothing in it could declare another name, macros apart.
func (d declaration) functionName() (name string, plain bool) {
	head := d.tokens[:d.body]
	plain = true
	depth, closed := 0, -1
	for i, t := range head {
		switch {
		case t.text == "{" || t.text == "typedef":
			plain = false
		case depth > 0:
		case t.kind == seam || t.text == "," || t.text == "=":
			plain = false
		case t.text == "(" && i > 0 && head[i-1].text == "__attribute__":
		case t.text == "(":
			name, closed = "", i
			if i > 0 && head[i-1].kind == identifier {
				name = head[i-1].text
			}
		}
		depth += nesting(t)
	}
	if name == "" || !onlyAttributes(head[closed:]) {
		return "", false
	}
	return name, plain
}

// onlyAttributes reports whether nothing but attributes stands outside the brackets in tokens.
func onlyAttributes(tokens []token) bool {
	depth := 0
	return !slices.ContainsFunc(tokens, func(t token) bool {
		outside := depth == 0
		depth += nesting(t)
		return outside && t.text != "(" && t.text != "__attribute__" && t.kind != seam
	})
}
