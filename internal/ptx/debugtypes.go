package ptx

import (
	"debug/dwarf"
	"fmt"
	"regexp"
	"strings"
	"sync"

	"kiln/internal/driver"
)

// maxMembers bounds the members, at any depth, that are kept of one type.
const maxMembers = 4096

// underlying looks through typedefs and qualifiers.
func underlying(t dwarf.Type) dwarf.Type {
	for {
		switch outer := t.(type) {
		case *dwarf.TypedefType:
			t = outer.Type
		case *dwarf.QualType:
			t = outer.Type
		default:
			return t
		}
	}
}

func isConst(t dwarf.Type) bool {
	switch t := t.(type) {
	case *dwarf.TypedefType:
		return isConst(t.Type)
	case *dwarf.ArrayType:
		return isConst(t.Type)
	case *dwarf.QualType:
		return t.Qual == "const" || isConst(t.Type)
	}
	return false
}

func describe(t dwarf.Type) *driver.Type {
	room := maxMembers
	return describeWithin(t, &room)
}

var integerNames = map[int]string{1: "char", 2: "short", 4: "int", 8: "long"}

// describeWithin gives void, and what is not known, no size.
func describeWithin(declared dwarf.Type, room *int) *driver.Type {
	d, t := &driver.Type{Name: spelling(declared)}, underlying(declared)
	if t == nil || t.Size() <= 0 {
		return d
	}
	d.Size = int(t.Size())
	d.Align = d.Size & -d.Size
	switch integer := integerNames[d.Size]; t := t.(type) {
	case *dwarf.BoolType:
		d.Builtin = "bool"
	case *dwarf.IntType, *dwarf.CharType, *dwarf.EnumType:
		d.Builtin = integer
	case *dwarf.UintType, *dwarf.UcharType, *dwarf.PtrType:
		if integer != "" {
			d.Builtin = "u" + integer
		}
	case *dwarf.FloatType:
		d.Builtin = map[int]string{2: "half", 4: "float", 8: "double"}[d.Size]
	case *dwarf.ArrayType:
		d.Elem, d.Len = describeWithin(t.Type, room), int(t.Count)
		d.Align = d.Elem.Align
	case *dwarf.StructType:
		describeStruct(d, t, room)
	}
	return d
}

var vectorName = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?:u?(?:char|short|int|long|longlong)|float|double|__half|dim)[1-4](?:_\d\da)?$`)
})

func describeStruct(d *driver.Type, t *dwarf.StructType, room *int) {
	d.IsStruct, d.Align = true, 1
	for _, field := range t.Field {
		if *room--; *room < 0 || field.BitSize != 0 {
			continue
		}
		member, offset := describeWithin(field.Type, room), int(field.ByteOffset)
		// DWARF has no alignments. In a packed struct a member's own does not count.
		if member.Align > 0 && (offset|d.Size)%member.Align == 0 {
			d.Align = max(d.Align, member.Align)
		}
		if field.Name != "" && !strings.HasPrefix(field.Name, "__b_") {
			d.Fields = append(d.Fields, driver.Field{Name: field.Name, Offset: offset, Type: member})
			continue
		}
		for _, inner := range member.Fields { // of a base class or an anonymous union
			inner.Offset += offset
			d.Fields = append(d.Fields, inner)
		}
	}
	const widestAlign = 16
	switch lanes := len(d.Fields); {
	case t.StructName == "__half":
		d.Builtin = "half"
	case !vectorName().MatchString(t.StructName) || lanes == 0:
		return
	case lanes == 1:
		d.Builtin = d.Fields[0].Type.Builtin
	case lanes == 3:
		d.Builtin = d.Fields[0].Type.Builtin + "3"
	default:
		d.Builtin, d.Align = fmt.Sprint(d.Fields[0].Type.Builtin, lanes), min(d.Size, widestAlign)
	}
	d.IsStruct, d.Fields = false, nil
}
