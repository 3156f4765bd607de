package compile

import (
	"kiln/internal/clc"
	"kiln/internal/clsource"
	"kiln/internal/driver"
)

// Answer says how sure a fact is. Only No may be relied on for safety.
type Answer uint8

// The answers.
const (
	// Unknown means that nothing could show otherwise.
	Unknown Answer = iota
	// No means that it was shown not to happen.
	No
	// Likely means that the compiled code was read, and has signs of it.
	Likely
)

// May reports whether the thing has not been ruled out.
func (a Answer) May() bool { return a != No }

func unlessRuledOut(may bool, otherwise Answer) Answer {
	if may {
		return otherwise
	}
	return No
}

// Facts is what is known of a kernel, whatever it is launched with. It comes from the
// source, from the driver's description and, where the back end can read it, from the compiled code.
type Facts struct {
	// Writes has an answer for each parameter.
	Writes []Answer
	// Strays says whether the kernel reaches memory other than its arguments.
	Strays Answer
	// SideEffects says whether it prints, or uses variables that outlive a launch.
	SideEffects Answer
	// SeesGroups says whether its results depend on the local size.
	SeesGroups Answer
	// SeesRange says whether it can tell one launch from several that cover the same range.
	SeesRange Answer
	// LocalMemory says that it declares local memory or takes a local pointer.
	LocalMemory bool
	Storage     clc.Storage
	// NeedsSize says why Kiln may not choose its local size, in a language other than OpenCL C.
	NeedsSize string `json:",omitempty"`
	// TakesShared says that it uses dynamic shared memory.
	TakesShared bool `json:",omitempty"`
	// Accesses describes its loads and stores, where they are known. It affects speed only.
	Accesses []driver.Access
}

// KeepsItsPlace reports whether the kernel must be ordered against all others, whatever their arguments.
func (f *Facts) KeepsItsPlace() bool { return f.SideEffects.May() || f.Strays == Likely }

// examine adds what the source tells to what the back end does.
func examine(unit *clsource.Unit, info *driver.KernelInfo, storage clc.Storage) Facts {
	facts := FactsOf(info)
	// Some drivers count no local memory for any kernel.
	facts.Storage, facts.LocalMemory = storage, facts.LocalMemory || storage.LocalBytes > 0
	facts.SeesGroups = unlessRuledOut(unit.SeesGroups(info.Name), Unknown)
	facts.SeesRange = unlessRuledOut(!unit.Splittable(info.Name), Unknown)
	if facts.SideEffects == Unknown && !unit.SideEffects(info.Name) {
		facts.SideEffects = No
	}
	return facts
}

// FactsOf returns what a back end alone tells of a kernel.
func FactsOf(info *driver.KernelInfo) (facts Facts) {
	facts.LocalMemory = info.LocalMemory > 0
	for _, p := range info.Params {
		facts.LocalMemory = facts.LocalMemory || p.Class == driver.LocalPointer
		facts.Writes = append(facts.Writes, unlessRuledOut(!p.ReadOnly, Unknown))
	}
	if code := info.Analysis; code != nil {
		facts.Strays, facts.Accesses = unlessRuledOut(code.Strays, Likely), code.Accesses
		for i, readOnly := range code.ReadOnly {
			facts.Writes[i] = unlessRuledOut(!readOnly, Likely)
		}
		if code.Prints || !code.Strays {
			facts.SideEffects = unlessRuledOut(code.Prints, Likely)
		}
	}
	return facts
}
