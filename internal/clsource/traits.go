package clsource

import (
	"slices"
	"strings"
)

// trait is something that a function may do. Only the lack of one is ever certain.
type trait uint8

const (
	seesGroups trait = 1 << iota // the local size, its group, or other work-items of the group
	seesRange                    // the global size or offset
	hasEffects                   // output, or variables that outlive the launch

	anything = seesGroups | seesRange | hasEffects
)

// everything is the node for code that any kernel may depend on. No identifier can clash with it.
const everything = "*"

// graph links the names of functions and macros. It merges all the definitions
// of a name, so that it holds whichever branches the compiler takes.
type graph struct {
	macros    map[string]bool
	functions map[string]bool
	// replaced holds the functions that a call is certain to reach in place of any builtin of that name.
	replaced map[string]bool
	users    map[string][]string // the names whose definitions use a name
	own      map[string]trait    // what a name's definitions do themselves
}

// findTraits returns the traits of each function, or nil if the program cannot be followed.
func (u *Unit) findTraits() map[string]trait {
	if u.il != nil || !u.complete || u.settings.isCPlusPlus() {
		return nil
	}
	g := graph{
		macros: map[string]bool{}, functions: map[string]bool{}, replaced: map[string]bool{},
		users: map[string][]string{}, own: map[string]trait{},
	}
	var outline outliner
	var macros []macro
	for _, f := range u.files {
		// The names in Kiln's own headers are judged like builtins.
		if !f.builtin {
			outline.read(f)
			macros = append(macros, f.macros...)
		}
	}
	for _, m := range macros {
		g.macros[m.name] = true
		outline.lost = outline.lost || !balanced(m.body)
	}
	if outline.lost {
		return nil
	}
	g.addDeclarations(&outline, declaringMacros(macros), u.Mentions("overloadable", "__overloadable__"))
	for _, m := range macros {
		params := map[string]bool{}
		for _, param := range m.params {
			params[param] = true
		}
		g.addUses(m.name, m.body, params)
		g.addStatics(m.name, m.body)
	}
	return g.spread()
}

// spread gives each function the traits of all that it can reach.
func (g *graph) spread() map[string]trait {
	traits := map[string]trait{}
	for _, t := range []trait{seesGroups, seesRange, hasEffects} {
		var starts []string
		for name, own := range g.own {
			if own&t != 0 {
				starts = append(starts, name)
			}
		}
		reached := reach(starts, g.users)
		for name := range g.functions {
			traits[name] &^= t
			if reached[name] || reached[everything] {
				traits[name] |= t
			}
		}
	}
	return traits
}

func (g *graph) addDeclarations(outline *outliner, declaring map[string]bool, overloads bool) {
	owners := make([][]string, len(outline.declarations))
	for i, d := range outline.declarations {
		name, plain := d.functionName()
		if v := judge(name); name != "" && !g.macros[name] && (v == verdict{} || v.byPrefix) {
			owners[i] = []string{name}
			if d.hasBody() {
				g.functions[name] = true
				g.replaced[name] = g.replaced[name] || plain && !d.conditional && !overloads
			}
			// Declaring a name is no use of it.
			for at, t := range d.tokens[:d.body] {
				if t.text == name {
					d.tokens[at].kind = literal
				}
			}
		}
		generated := slices.ContainsFunc(d.tokens[:d.body], func(t token) bool { return declaring[t.text] })
		// Unless it declares one function and nothing else, any kernel may use what it declares.
		if owners[i] == nil || !plain || generated || outline.nested {
			owners[i] = append(owners[i], everything)
		}
		if generated || !plain && !d.isConstant() {
			g.own[everything] |= hasEffects
		}
	}
	for i, d := range outline.declarations {
		for _, owner := range owners[i] {
			g.addUses(owner, d.tokens, nil)
			g.addStatics(owner, d.tokens[d.body:])
		}
	}
}

// addStatics notes static variables inside a function.
func (g *graph) addStatics(owner string, tokens []token) {
	for i, t := range tokens {
		if t.text == "static" && (i+1 == len(tokens) || !strings.Contains(tokens[i+1].text, "inline")) {
			g.own[owner] |= hasEffects
		}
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
			g.own[owner] = anything
		}
		if t.kind != identifier || params[t.text] {
			continue
		}
		defined := g.macros[t.text] || g.functions[t.text]
		called := i+1 < len(tokens) && tokens[i+1].text == "("
		v := judge(t.text)
		if called && !defined && !v.builtin {
			v.traits = anything
		}
		if v.byPrefix && (g.replaced[t.text] || params == nil && !mayCall[i]) {
			v.traits = 0
		}
		if v.traits != 0 {
			g.own[owner] |= v.traits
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
