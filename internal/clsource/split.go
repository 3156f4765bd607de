package clsource

import "slices"

// everything is the node for code that any kernel may depend on. No identifier can clash with it.
const everything = "*"

// graph links the names of functions and macros. It merges all the definitions
// of a name, so that it holds whichever branches the compiler takes.
type graph struct {
	macros    map[string]bool
	functions map[string]bool
	users     map[string][]string // the names whose definitions use a name
	revealing []string            // names whose own definitions can tell how a range was cut
	verdicts  map[string]verdict
}

type verdict struct{ reveals, callable bool }

// findSplittable returns the functions from which nothing that sees the shape of a launch can be reached.
func (u *Unit) findSplittable() map[string]bool {
	if u.il != nil || !u.complete || u.settings.isCPlusPlus() {
		return nil
	}
	g := graph{
		macros: map[string]bool{}, functions: map[string]bool{},
		users: map[string][]string{}, verdicts: map[string]verdict{},
	}
	var outline outliner
	var macros []macro
	for _, f := range u.files {
		// The built-in headers are about sub-groups. Left out, their names are unknown, and so count against their users only.
		if !f.builtin {
			outline.read(f)
			macros = append(macros, f.macros...)
		}
	}
	if outline.lost || slices.ContainsFunc(macros, func(m macro) bool { return !balanced(m.body) }) {
		return nil
	}
	for _, m := range macros {
		g.macros[m.name] = true
	}
	g.link(outline, macros)

	blocked := reach(g.revealing, g.users)
	if blocked[everything] {
		return nil
	}
	for name := range blocked {
		delete(g.functions, name)
	}
	return g.functions
}

func (g *graph) link(outline outliner, macros []macro) {
	declaring := declaringMacros(macros)
	owners := make([][]string, len(outline.declarations))
	for i, d := range outline.declarations {
		name, plain := d.functionName()
		if name != "" && !g.macros[name] && !g.judge(name).reveals {
			owners[i] = []string{name}
			g.functions[name] = g.functions[name] || d.hasBody()
		}
		// Unless it declares one function and nothing else, any kernel may use what it declares.
		if owners[i] == nil || !plain || outline.nested ||
			slices.ContainsFunc(d.tokens[:d.body], func(t token) bool { return declaring[t.text] }) {
			owners[i] = append(owners[i], everything)
		}
	}
	for i, d := range outline.declarations {
		for _, owner := range owners[i] {
			g.addUses(owner, d.tokens, nil)
		}
	}
	for _, m := range macros {
		params := map[string]bool{}
		for _, param := range m.params {
			params[param] = true
		}
		g.addUses(m.name, m.body, params)
	}
}

// declaringMacros returns the macros whose expansion could hold a declaration of its own.
func declaringMacros(macros []macro) map[string]bool {
	var direct []string
	users := map[string][]string{}
	for _, m := range macros {
		for _, t := range m.body {
			if t.text == "{" || t.text == ";" || t.text == "##" || t.text == "typedef" {
				direct = append(direct, m.name)
			} else if t.kind == identifier {
				users[t.text] = append(users[t.text], m.name)
			}
		}
	}
	return reach(direct, users)
}

// addUses links owner to what its tokens name. params is nil except for a macro's body.
func (g *graph) addUses(owner string, tokens []token, params map[string]bool) {
	mayCall := g.possibleCalls(tokens)
	for i, t := range tokens {
		if t.kind == unsure || t.text == "##" {
			g.revealing = append(g.revealing, owner)
		}
		if t.kind != identifier || params[t.text] {
			continue
		}
		defined := g.macros[t.text] || g.functions[t.text]
		called := i+1 < len(tokens) && tokens[i+1].text == "("
		if v := g.judge(t.text); v.reveals || called && !defined && !v.callable {
			g.revealing = append(g.revealing, owner)
		}
		if g.macros[t.text] || params != nil || mayCall[i] {
			g.users[t.text] = append(g.users[t.text], owner)
		}
	}
}

// possibleCalls marks the tokens that a bracket may follow once macros are expanded,
// so that a variable named like some other kernel is not taken for a call to it.
func (g *graph) possibleCalls(tokens []token) []bool {
	marks := make([]bool, len(tokens))
	for i, follows := len(tokens)-1, true; i >= 0; i-- {
		marks[i] = follows
		if t := tokens[i]; t.text != ")" {
			follows = t.text == "(" || t.kind == seam || g.macros[t.text]
		}
	}
	inArguments := 0 // the depth within what may be a macro's arguments
	for i, t := range tokens {
		if inArguments > 0 {
			marks[i] = true
			inArguments += nesting(t)
		} else if t.text == "(" && i > 0 {
			if before := tokens[i-1]; g.macros[before.text] || before.text == ")" || before.kind == seam {
				inArguments = 1
			}
		}
	}
	return marks
}

func (g *graph) judge(name string) verdict {
	v, known := g.verdicts[name]
	if !known {
		excepted := harmless().MatchString(name)
		v = verdict{reveals: !excepted && revealing().MatchString(name), callable: excepted || ownWork().MatchString(name)}
		g.verdicts[name] = v
	}
	return v
}

// reach returns the starts and every name that edges lead to from them.
func reach(starts []string, edges map[string][]string) map[string]bool {
	found := map[string]bool{}
	for pending := slices.Clone(starts); len(pending) > 0; {
		name := pending[len(pending)-1]
		pending = pending[:len(pending)-1]
		if !found[name] {
			found[name] = true
			pending = append(pending, edges[name]...)
		}
	}
	return found
}
