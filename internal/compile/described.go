package compile

import (
	"fmt"
	"strings"

	"kiln/internal/cltype"
	"kiln/internal/driver"
)

// In a language other than OpenCL C, the back end describes types and code, and nothing is probed or scanned.

// Language is that of the program's source.
func (p *Program) Language() driver.Language { return p.unit.Language() }

// Variables returns those of the program that the host can reach.
func (p *Program) Variables() []driver.Variable {
	if owner, has := p.Code.(driver.VariableOwner); has {
		return owner.Variables()
	}
	return nil
}

// UnknownKernel adds a likely cause to the error for a name that the program lacks.
func (p *Program) UnknownKernel(name string, err error) error {
	if hint := p.unit.HintAtInstance(name); hint != "" {
		return fmt.Errorf("%w\n%s", err, hint)
	}
	return err
}

func describedFacts(info *driver.KernelInfo) Facts {
	facts, traits := FactsOf(info), info.Analysis.Traits
	facts.NeedsSize, facts.TakesShared = traits.SeesGroups, traits.TakesShared
	facts.LocalMemory = facts.LocalMemory || traits.TakesShared
	facts.SeesGroups = unlessRuledOut(traits.SeesGroups != "", Likely)
	facts.SeesRange = unlessRuledOut(!traits.Splittable, Likely)
	facts.SideEffects = unlessRuledOut(traits.SideEffects, Likely)
	return facts
}

// BuiltinOf returns the scalar or vector that a type stands for, or nil. A vector of three
// with no fourth lane gives its scalar and 3, and any other its own type and 1.
func BuiltinOf(t *driver.Type) (builtin *cltype.Type, count int) {
	if t.Builtin == cltype.Bool.Name {
		return cltype.UChar.Type(), 1
	}
	if builtin = cltype.Builtin(t.Builtin); builtin != nil && builtin.Size != t.Size {
		return builtin.Scalar.Type(), builtin.Lanes
	}
	return builtin, 1
}

func (p *Param) describe() {
	t, byValue := p.Element, p.Class == driver.ByValue
	for !byValue && t.Elem != nil { // a pointer to rows
		t = t.Elem
	}
	builtin, count := BuiltinOf(t)
	p.Element, p.Elem, p.ElemName, p.Size, p.Align, p.IsStruct = t, builtin, t.Name, t.Size, t.Align, t.IsStruct
	switch {
	case byValue && t.Builtin == cltype.Bool.Name:
		p.Elem = cltype.Bool
	case byValue && count > 1:
		packed := *cltype.Builtin(t.Builtin)
		packed.Size, packed.Align, p.Elem = t.Size, t.Align, &packed
	}
}

func (p *Param) describedPointer() string {
	base := strings.TrimRight(p.Type, "*")
	if p.Const {
		return "const " + base + " " + p.Type[len(base):] + p.Name
	}
	return base + " " + p.Type[len(base):] + p.Name
}

// describedMembers finds each member of a script's struct in a kernel's: by its name, or else by its place.
func describedMembers(t *driver.Type, members []member) []typeInfo {
	infos := make([]typeInfo, len(members))
	for i, m := range members {
		found, offset := memberNamed(t, m.path)
		if found == nil && m.t.Scalar != cltype.None {
			// Only the kind of number can differ: the two structs may group their members otherwise.
			if found = numberAt(t, m.offset); found != nil {
				infos[i] = typeInfo{Builtin: found.Builtin, Size: m.t.Size, Offset: m.offset}
			}
		} else if found != nil {
			infos[i] = typeInfo{Builtin: found.Builtin, Size: found.Size, Offset: offset}
		}
	}
	return infos
}

// memberNamed follows a path such as "inner.items[0]".
func memberNamed(t *driver.Type, path string) (_ *driver.Type, offset int) {
	for step := range strings.SplitSeq(strings.ReplaceAll(path, "[0]", ".[0]"), ".") {
		within := t
		if t = nil; step == "[0]" {
			if t = within.Elem; t == nil && within.Builtin != "" { // the lanes of a vector
				t = &driver.Type{Builtin: within.Builtin, Size: laneSize(within)}
			}
		}
		for _, field := range within.Fields {
			if field.Name == step {
				t, offset = field.Type, offset+field.Offset
			}
		}
		if t == nil {
			return nil, 0
		}
	}
	return t, offset
}

func laneSize(t *driver.Type) int {
	builtin, _ := BuiltinOf(t)
	return builtin.Scalar.Size()
}

// numberAt returns the scalar or vector that covers an offset. It returns nil for padding, and where members overlap.
func numberAt(t *driver.Type, offset int) (found *driver.Type) {
	switch {
	case offset < 0 || offset >= t.Size:
		return nil
	case t.Builtin != "":
		return t
	case t.Elem != nil:
		return numberAt(t.Elem, offset%t.Elem.Size)
	}
	for _, field := range t.Fields {
		if inside := numberAt(field.Type, offset-field.Offset); inside != nil && found != nil {
			return nil
		} else if inside != nil {
			found = inside
		}
	}
	return found
}
