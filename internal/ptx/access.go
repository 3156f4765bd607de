package ptx

import (
	"slices"
	"strings"
)

// flow is how values move through a function.
type flow struct {
	sources     map[string][]string // by the register that they go into
	definitions []definition
	sinks       []string
	// written and read are address operands that may be in a buffer. readAsConstant is part of read.
	written, read, readAsConstant [][]token
}

type definition struct {
	register string
	by       *statement
}

func isAddress(operand []token) bool { return len(operand) > 0 && operand[0].text == "[" }

// findAccess works out which memory a function may touch. It ignores
// control flow: a register stands for every value that it is ever given.
func (m *Module) findAccess(found *facts, body []statement) {
	f := &flow{sources: map[string][]string{}}
	for i := range body {
		if len(body[i].operands) > 0 {
			f.add(&body[i])
		}
	}
	anchors := m.findAnchors(f, found.params)
	isStray := func(address []token) bool { return !anchors.holds(address) }
	found.exposed = f.origins(f.sinks)
	found.note(strayWrite, slices.ContainsFunc(f.written, isStray) || slices.ContainsFunc(f.definitions, anchors.cancels))
	found.note(strayRead, slices.ContainsFunc(f.read, isStray))
	found.note(writesConstants, slices.ContainsFunc(f.readAsConstant, isStray))
	for name := range f.origins(names(slices.Concat(f.readAsConstant...))) {
		found.note(writesConstants, anchors.pointers[name] && found.exposed[name])
	}
	for name := range f.origins(names(slices.Concat(f.written...))) {
		s := m.byName[name]
		found.note(usesVariable|writesVariable, s != nil && (s.kind == ".const" || s.kind == ".global"))
	}
}

func (f *flow) add(line *statement) {
	operation := line.operation()
	results, inputs := names(line.operands[0]), line.operands[1:]
	if isAddress(line.operands[0]) {
		results, inputs = nil, line.operands
	}
	mentioned := names(slices.Concat(inputs...))
	// Constant memory is global memory under another name, and a cast leads from either to the other.
	mayBeGlobal := line.has("global") ||
		!line.has("shared") && !line.has("local") && !line.has("param") && !slices.Contains(imageOperations, operation)
	addresses := slices.DeleteFunc(slices.Clone(inputs), func(operand []token) bool { return !isAddress(operand) || !mayBeGlobal })

	switch {
	case operation == "prefetch" || operation == "prefetchu" || operation == "setp":
		mentioned = nil
	case (operation == "ld" || operation == "ldu") && !line.has("param"):
		// What is loaded holds a pointer only if that was stored, and so exposed, before.
		f.read, mentioned = append(f.read, addresses...), nil
		if line.has("const") {
			f.readAsConstant = append(f.readAsConstant, addresses...)
		}
	case operation == "call" || operation != "ld" && slices.ContainsFunc(inputs, isAddress):
		f.written = append(f.written, addresses...)
		f.sinks = append(f.sinks, mentioned...)
	}
	for _, register := range results {
		f.sources[register] = append(f.sources[register], mentioned...)
		f.definitions = append(f.definitions, definition{register, line})
	}
}

// origins follows values backwards from some names.
func (f *flow) origins(of []string) map[string]bool {
	found := map[string]bool{}
	for pending := slices.Clone(of); len(pending) > 0; {
		name := pending[len(pending)-1]
		if pending = pending[:len(pending)-1]; !found[name] {
			found[name] = true
			pending = append(pending, f.sources[name]...)
		}
	}
	return found
}

// anchors are the names that always hold an argument's or a variable's address, give or take an offset.
type anchors struct {
	names    map[string]bool
	pointers map[string]bool // the parameters that point to buffers
	users    map[string][]definition
}

// holds reports whether an operand, a plain value or an address, is anchored.
func (a *anchors) holds(operand []token) bool {
	mentioned := names(operand)
	return len(mentioned) == 1 && a.names[mentioned[0]]
}

// input reports whether an instruction's operand is anchored.
func (a *anchors) input(line *statement, index int) bool {
	return index < len(line.operands) && a.holds(line.operands[index])
}

// subtracts reports whether a definition takes an address away from something.
func (a *anchors) subtracts(d definition) bool { return d.by.operation() == "sub" && a.input(d.by, 2) }

// cancels reports whether a definition is the distance from an anchor to some unknown place, where adding the anchor leads.
func (a *anchors) cancels(d definition) bool { return a.subtracts(d) && !a.input(d.by, 1) }

// findAnchors starts from every register and strikes out those with a definition that is not anchored.
func (m *Module) findAnchors(f *flow, params []param) *anchors {
	a := &anchors{names: map[string]bool{}, pointers: map[string]bool{}, users: map[string][]definition{}}
	for _, p := range params {
		a.pointers[p.name] = p.isBuffer()
	}
	for name := range m.byName {
		a.names[name] = true
	}
	for _, d := range f.definitions {
		a.names[d.register] = true
		for _, name := range names(slices.Concat(d.by.operands[1:]...)) {
			a.users[name] = append(a.users[name], d)
		}
	}
	a.recheck(f.definitions)
	// The difference of two addresses is a plain number. Only now is it known which those are.
	for _, d := range slices.DeleteFunc(slices.Clone(f.definitions), func(d definition) bool { return !a.subtracts(d) }) {
		a.recheck(a.strike(d.register))
	}
	return a
}

// strike removes a register from the anchors, and returns the definitions that this may affect.
func (a *anchors) strike(register string) []definition {
	if !a.names[register] {
		return nil
	}
	a.names[register] = false
	return a.users[register]
}

func (a *anchors) recheck(definitions []definition) {
	for pending := slices.Clone(definitions); len(pending) > 0; {
		d := pending[len(pending)-1]
		if pending = pending[:len(pending)-1]; !a.keeps(d.by) {
			pending = append(pending, a.strike(d.register)...)
		}
	}
}

// keeps reports whether an instruction's result is anchored, given the names that still are.
func (a *anchors) keeps(line *statement) bool {
	input := func(index int) bool { return a.input(line, index) }
	if len(line.operands[0]) != 1 {
		return false
	}
	switch line.operation() {
	case "ld":
		return (line.has("u64") || line.has("b64")) && a.pointers[loadedParam(line)]
	case "cvta":
		return input(1) || !line.has("global") && !line.has("const")
	case "mov", "sub":
		return input(1)
	case "and": // a negative mask rounds an address down, and any other may keep only its lowest bits
		return input(1) && strings.HasPrefix(join(line.operands[len(line.operands)-1]), "-")
	case "add", "or":
		return input(1) || input(2)
	case "mad":
		return input(3)
	case "selp":
		return input(1) && input(2)
	}
	return false
}
