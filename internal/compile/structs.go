package compile

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"kiln/internal/cltype"
	"kiln/internal/driver"
)

// StructOf returns the struct that a parameter holds or points to, laid out as the compiler has it.
// Within a program, equal structs are one type.
func (p *Program) StructOf(param *Param) (*cltype.Type, error) {
	if !param.IsStruct {
		return nil, fmt.Errorf("%s is no struct, or none whose size the compiler would give", param.Declaration())
	}
	described := param.Element
	if described == nil {
		var err error
		if described, err = p.describeStruct(param.ElemName); err != nil {
			return nil, err
		}
	}
	t, err := p.TypeOf(described)
	if err != nil {
		return nil, undescribable(param.ElemName, err)
	}
	// Its layout came from the compiler, so no launch need ask again.
	if p.layouts == nil {
		p.layouts = map[structPair]error{}
	}
	p.layouts[structPair{param.ElemName, param.Element, t}] = nil
	return t, nil
}

func undescribable(name string, cause error) error {
	return fmt.Errorf("%s cannot be taken from the kernel: %w; list its fields instead, as in gpu.struct({ mass: \"float\" })", name, cause)
}

// structTable holds a program's structs, once they have been asked for.
type structTable struct {
	described map[string]*driver.Type // by name
	converted map[*driver.Type]*cltype.Type
	distinct  map[string]*cltype.Type // by layout
}

func (p *Program) structTable() *structTable {
	if p.structs == nil {
		p.structs = &structTable{map[string]*driver.Type{}, map[*driver.Type]*cltype.Type{}, map[string]*cltype.Type{}}
	}
	return p.structs
}

// describeStruct does for OpenCL C what a back end does for other languages.
func (p *Program) describeStruct(name string) (described *driver.Type, err error) {
	if described = p.structTable().described[name]; described != nil {
		return described, nil
	}
	store, key := p.compiler.Cache, p.compiler.cacheKey(p.unit.Hash(), "struct 1", name)
	if entry, found := store.Get(key); !found || json.Unmarshal(entry, &described) != nil || described == nil {
		if described, err = p.surveyStruct(name); err != nil {
			return nil, err
		}
		if entry, err := json.Marshal(described); err == nil && p.unit.Cacheable() {
			store.Put(key, entry)
		}
	}
	p.structs.described[name] = described
	return described, nil
}

// TypeOf returns Kiln's type for one that the compiler has described, or says why it has none.
func (p *Program) TypeOf(described *driver.Type) (t *cltype.Type, err error) {
	table := p.structTable()
	if t = table.converted[described]; t != nil {
		return t, nil
	}
	switch builtin, count := BuiltinOf(described); {
	case count > 1:
		t, err = cltype.ArrayOf(builtin, count)
	case builtin != nil:
		return builtin, nil
	case described.Elem != nil:
		if t, err = p.TypeOf(described.Elem); err == nil {
			t, err = cltype.ArrayOf(t, described.Len)
		}
	default:
		t, err = p.placeFields(described)
	}
	if err == nil && t.Size != described.Size {
		err = fmt.Errorf("it takes %d bytes, and not the %d of its elements", described.Size, t.Size)
	}
	if err != nil {
		return nil, err
	}
	table.converted[described] = table.intern(t)
	return table.converted[described], nil
}

func (p *Program) placeFields(described *driver.Type) (*cltype.Type, error) {
	switch {
	case !described.IsStruct:
		return nil, errors.New("Kiln has no type like it") //nolint:staticcheck // a name
	case described.Partial:
		return nil, errors.New("it has bit-fields, or too many members")
	case len(described.Fields) == 0:
		return nil, errors.New("the compiler names none of its fields")
	}
	fields, seen := make([]cltype.Field, len(described.Fields)), map[string]bool{}
	for i, field := range described.Fields {
		t, err := p.TypeOf(field.Type)
		if err != nil {
			return nil, fmt.Errorf("field %s: %w", field.Name, err)
		}
		if seen[field.Name] {
			return nil, fmt.Errorf("two of its fields are named %s", field.Name)
		}
		fields[i], seen[field.Name] = cltype.Field{Name: field.Name, Type: t, Offset: field.Offset}, true
	}
	return cltype.Placed(fields, described.Size, described.Align)
}

// intern returns the first type that was like t. The types within t must have been through it.
func (table *structTable) intern(t *cltype.Type) *cltype.Type {
	var key strings.Builder
	fmt.Fprintf(&key, "%d %d %p", t.Size, t.Align, t.Elem)
	for _, field := range t.Fields {
		fmt.Fprintf(&key, " %s %d %p", field.Name, field.Offset, field.Type)
	}
	if table.distinct[key.String()] == nil {
		table.distinct[key.String()] = t
	}
	return table.distinct[key.String()]
}
