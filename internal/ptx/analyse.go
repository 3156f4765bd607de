package ptx

import "kiln/internal/driver"

// Analyse says what a kernel does with memory. It returns nil if the module defines no such kernel.
func (m *Module) Analyse(kernel string) *driver.Analysis {
	entry := m.byName[kernel]
	if entry == nil || entry.kind != ".entry" || entry.body == nil {
		return nil
	}
	all, own := m.sum(m.reach(entry)), m.about(entry)
	a := &driver.Analysis{
		Prints: all.prints, Strays: all.strays(), ReadsGlobalSize: all.readsGlobalSize, Accesses: findStrides(entry.body),
	}
	for _, p := range own.params {
		a.ReadOnly = append(a.ReadOnly, p.texture || p.isBuffer() && !all.strayWrite && !own.exposed[p.name])
		a.Sizes = append(a.Sizes, p.Size)
	}
	return a
}

// effects is what a kernel and its callees do between them.
type effects struct {
	access          // without exposed, whose names are each function's own
	prints          bool
	movableLoads    bool
	readsGlobalSize [3]bool
}

func (e *effects) strays() bool { return e.strayWrite || e.strayRead || e.usesVariable }

func (m *Module) sum(reached []*symbol) (all effects) {
	for _, s := range reached {
		f := m.about(s)
		all.prints = all.prints || s.name == printFunction
		all.strayWrite = all.strayWrite || f.strayWrite || f.obscure || m.foreign != nil
		all.strayRead = all.strayRead || f.strayRead
		all.usesVariable = all.usesVariable || f.usesVariable
		all.constantsMayChange = all.constantsMayChange || f.constantsMayChange
		all.movableLoads = all.movableLoads || f.movableLoads
		for axis, reads := range f.readsGlobalSize {
			all.readsGlobalSize[axis] = all.readsGlobalSize[axis] || reads
		}
	}
	all.constantsMayChange = all.constantsMayChange || all.strayWrite || all.usesVariable
	return all
}
