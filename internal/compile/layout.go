package compile

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"kiln/internal/cltype"
	"kiln/internal/driver"
)

const (
	maxComparedMembers = 256
	maxKnownLayouts    = 1024
	// maxLayoutProbes bounds the builds spent on finding which fields the kernel's struct has.
	maxLayoutProbes = 16
)

type structPair struct {
	kernelType string
	described  *driver.Type // of which several may have one name
	scriptType *cltype.Type
}

// member is a field of a script's struct, at any depth.
type member struct {
	path   string
	t      *cltype.Type
	offset int
}

// CheckLayout holds a script's struct of the right size against the kernel's, field by field.
// A field whose name the kernel's struct lacks cannot be checked.
func (p *Program) CheckLayout(param *Param, t *cltype.Type) error {
	if !param.IsStruct {
		return nil
	}
	pair := structPair{param.ElemName, param.Element, t}
	if mismatch, known := p.layouts[pair]; known {
		return mismatch
	}
	members := appendMembers(nil, "", t, 0)
	infos, err := p.memberInfo(param, members)
	if err != nil {
		return err
	}
	if p.layouts == nil || len(p.layouts) == maxKnownLayouts {
		p.layouts = map[structPair]error{}
	}
	p.layouts[pair] = compareMembers(param.ElemName, members, infos)
	return p.layouts[pair]
}

func appendMembers(members []member, path string, t *cltype.Type, offset int) []member {
	if len(members) >= maxComparedMembers {
		return members
	}
	if path != "" {
		members = append(members, member{path, t, offset})
	}
	if t.Elem != nil {
		return appendMembers(members, path+"[0]", t.Elem, offset)
	}
	if path != "" {
		path += "."
	}
	for _, field := range t.Fields {
		members = appendMembers(members, path+field.Name, field.Type, offset+field.Offset)
	}
	return members
}

func (p *Program) memberInfo(param *Param, members []member) (infos []typeInfo, err error) {
	if param.Element != nil {
		return describedMembers(param.Element, members), nil
	}
	questions := make([]question, len(members))
	claimed := make([]typeInfo, 0, len(members))
	for i, m := range members {
		questions[i] = question{p.types[param.ElemName].Spelling, m.path}
		if info, known := p.members[questions[i].typeName+"."+m.path]; known {
			claimed = append(claimed, info)
		}
	}
	if len(claimed) == len(members) {
		return claimed, nil
	}
	store, key := p.compiler.Cache, p.compiler.cacheKey(p.unit.Hash(), fmt.Sprint(questions))
	if entry, found := store.Get(key); found && json.Unmarshal(entry, &infos) == nil {
		return infos, nil
	}
	if infos, err = p.probeMembers(questions); err != nil {
		return nil, err
	}
	if entry, err := json.Marshal(infos); err == nil && p.unit.Cacheable() {
		store.Put(key, entry)
	}
	return infos, nil
}

// probeMembers halves the list around members that do not compile, whose infos stay zero.
func (p *Program) probeMembers(questions []question) ([]typeInfo, error) {
	infos := make([]typeInfo, len(questions))
	batches := [][]question{slices.DeleteFunc(slices.Clone(questions), p.lacks)}
	for i := 0; i < min(len(batches), maxLayoutProbes) && len(batches[i]) > 0; i++ {
		batch := batches[i]
		answers, err := p.compiler.probe(p.unit, batch)
		if err != nil {
			return nil, err
		}
		for n, answer := range answers {
			infos[slices.Index(questions, batch[n])] = answer
		}
		if half := len(batch) / 2; answers == nil && half > 0 {
			batches = append(batches, batch[:half], batch[half:])
		}
	}
	return infos, nil
}

// lacks reports whether a name in the member's path is nowhere in the source. That spares
// failed builds, of which some compilers complain on standard error.
func (p *Program) lacks(q question) bool {
	names := strings.Split(strings.ReplaceAll(q.member, "[0]", ""), ".")
	return slices.ContainsFunc(names, func(name string) bool { return !p.unit.Mentions(name) })
}

func compareMembers(typeName string, members []member, infos []typeInfo) error {
	for i, actual := range infos {
		m, builtin := members[i], cltype.Builtin(actual.Builtin)
		switch {
		case actual.Size == 0:
		case builtin != nil && m.t.Scalar != cltype.None && !m.t.Suits(builtin):
			return fmt.Errorf("field %s is %s in the kernel's %s, but %s in the script's", m.path, builtin.Name, typeName, m.t.Name)
		case actual.Offset != m.offset || actual.Size != m.t.Size:
			return fmt.Errorf("field %s takes %d bytes at offset %d in the kernel's %s, but %d at offset %d in the script's",
				m.path, actual.Size, actual.Offset, typeName, m.t.Size, m.offset)
		}
	}
	return nil
}
