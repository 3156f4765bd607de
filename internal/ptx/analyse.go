package ptx

import (
	"kiln/internal/driver"
)

// effects is a set of things that code may do.
type effects uint32

const (
	// A stray access is to global or constant memory, by an address not
	// known to come from a pointer parameter of the kernel or from a variable.
	strayWrite effects = 1 << iota
	strayRead
	usesVariable // at program scope, and one that can change, which a cast makes of a constant
	writesVariable
	writesConstants // what it loads as constant may be what it writes
	movableLoads    // of memory that is taken not to change, which the assembler may read before a wait
	prints
	readsGlobalSize                        // in x; y and z follow
	readsWord       = readsGlobalSize << 3 // the first of the Environment; the others follow

	readsEnvironment = readsWord<<environmentWords - readsWord
	strays           = strayWrite | strayRead | usesVariable
)

func (e effects) any(of effects) bool { return e&of != 0 }

// effectsOf returns what a function and its callees do between them.
func (m *Module) effectsOf(function *symbol) effects {
	own := m.about(function)
	if !own.summed {
		for _, s := range m.reach(function) {
			own.all |= m.about(s).effects
		}
		own.summed = true
	}
	return own.all
}

// Analyse says what a kernel does with memory. It returns nil if the module defines no such kernel.
func (m *Module) Analyse(kernel string) *driver.Analysis {
	entry := m.byName[kernel]
	if entry == nil || entry.kind != ".entry" || entry.body == nil {
		return nil
	}
	all, own := m.effectsOf(entry), m.about(entry)
	if m.foreign != nil {
		all |= strayWrite
	}
	a := &driver.Analysis{Prints: all.any(prints), Strays: all.any(strays), Accesses: findStrides(entry.body)}
	for axis := range a.ReadsGlobalSize {
		a.ReadsGlobalSize[axis] = all.any(readsGlobalSize << axis)
	}
	for _, s := range m.reach(entry) {
		if a.Prints && mayBeFormat(s) {
			_, values := spellOut(characters(s))
			a.PrintedValues = max(a.PrintedValues, len(values))
		}
	}
	for _, p := range own.params {
		a.ReadOnly = append(a.ReadOnly, p.texture || p.isBuffer() && !all.any(strayWrite) && !own.exposed[p.name])
		a.Sizes = append(a.Sizes, p.Size)
	}
	return a
}
