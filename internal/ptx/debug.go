package ptx

import (
	"cmp"
	"debug/dwarf"
	"encoding/binary"
	"fmt"
	"strconv"
	"strings"

	"kiln/internal/driver"
)

// Declarations is what a CUDA C program declares, by the symbols of its PTX.
type Declarations struct {
	Functions map[string]Function
	// Variables holds those at namespace scope, in constant or global memory, that are not const.
	Variables map[string]driver.Variable
}

// Function is a kernel or a device function.
type Function struct {
	Name   string // with its namespaces and template arguments
	Params []driver.Param
}

const (
	linkageName dwarf.Attr = 0x2007
	// The address classes of NVIDIA's DWARF.
	constantClass, globalClass = int64(4), int64(5)
)

// ReadDeclarations reads the DWARF in PTX that was compiled with -G.
func ReadDeclarations(text string) (*Declarations, error) {
	found := &Declarations{map[string]Function{}, map[string]driver.Variable{}}
	sections := debugSections(text)
	if len(sections[".debug_info"]) == 0 { // as for a program with no code
		return found, nil
	}
	data, err := dwarf.New(sections[".debug_abbrev"], nil, nil, sections[".debug_info"], nil, nil, nil, nil)
	if err != nil {
		return nil, err
	}
	var function string // whose children are being read
	for reader, depth := data.Reader(), 0; ; {
		entry, err := reader.Next()
		if entry == nil {
			return found, err
		}
		symbol, _ := entry.Val(linkageName).(string)
		switch class := entry.Val(dwarf.AttrAddrClass); {
		case entry.Tag == 0:
			depth--
		case depth == 1 && entry.Tag == dwarf.TagSubprogram:
			function = symbol
			found.Functions[symbol] = Function{Name: scopeOf(symbol) + nameOf(entry)}
		case depth == 2 && entry.Tag == dwarf.TagFormalParameter && function != "":
			f := found.Functions[function]
			f.Params = append(f.Params, paramOf(nameOf(entry), typeOf(data, entry)))
			found.Functions[function] = f
		case depth == 1:
			function = ""
			name, t := plainName(symbol), typeOf(data, entry)
			if entry.Tag == dwarf.TagVariable && (class == constantClass || class == globalClass) && name != "" && !isConst(t) {
				found.Variables[symbol] = driver.Variable{Name: name, Type: describe(t)}
			}
		}
		if entry.Children {
			depth++
		}
	}
}

func nameOf(entry *dwarf.Entry) string {
	name, _ := entry.Val(dwarf.AttrName).(string)
	return name
}

// typeOf returns nil for a type that cannot be read.
func typeOf(data *dwarf.Data, entry *dwarf.Entry) dwarf.Type {
	offset, typed := entry.Val(dwarf.AttrType).(dwarf.Offset)
	if !typed {
		return nil
	}
	t, _ := data.Type(offset)
	return t
}

// debugSections returns the bytes of each section. Labels, which only the assembler could resolve, become 0.
func debugSections(text string) map[string][]byte {
	sections, current := map[string][]byte{}, ""
	for line := range strings.Lines(text) {
		directive, operands, _ := strings.Cut(strings.Join(strings.Fields(line), " "), " ")
		if directive == ".section" {
			current, _, _ = strings.Cut(operands, " ")
		}
		size := number(strings.TrimPrefix(directive, ".b")) / 8
		if current == "" || size < 1 || size > 8 {
			continue
		}
		for operand := range strings.SplitSeq(operands, ",") {
			value, _ := strconv.ParseInt(strings.TrimSpace(operand), 0, 64)
			data := binary.LittleEndian.AppendUint64(sections[current], uint64(value))
			sections[current] = data[:len(data)-8+size]
		}
	}
	return sections
}

// mangledNames returns the plain identifiers that a mangled symbol starts with, less any unnamed namespace, and what follows them.
func mangledNames(symbol string) (parts []string, rest string) {
	rest, nested := strings.CutPrefix(strings.TrimPrefix(symbol, "_Z"), "N")
	for more := true; more; more = nested {
		rest = strings.TrimPrefix(rest, "L") // marks a static name
		name := strings.TrimLeft(rest, "0123456789")
		length := number(rest[:len(rest)-len(name)])
		if length < 1 || length > len(name) {
			break
		}
		if rest = name[length:]; !strings.HasPrefix(name, "_GLOBAL__N") && !strings.HasPrefix(name, "_INTERNAL") {
			parts = append(parts, name[:length])
		}
	}
	return parts, rest
}

// scopeOf returns the namespaces of a function, as in "physics::".
func scopeOf(symbol string) string {
	if parts, _ := mangledNames(symbol); len(parts) > 1 && strings.HasPrefix(symbol, "_ZN") {
		return strings.Join(parts[:len(parts)-1], "::") + "::"
	}
	return ""
}

// plainName returns the name of a variable or type, or "" for a template's or one inside a function.
func plainName(symbol string) string {
	if !strings.HasPrefix(symbol, "_Z") {
		return symbol
	}
	if parts, rest := mangledNames(symbol); rest == "" || rest == "E" {
		return strings.Join(parts, "::")
	}
	return ""
}

func paramOf(name string, t dwarf.Type) driver.Param {
	pointer, isPointer := underlying(t).(*dwarf.PtrType)
	if !isPointer {
		element := describe(t)
		return driver.Param{Name: name, Type: element.Name, Element: element}
	}
	element := describe(pointer.Type)
	return driver.Param{Name: name, Type: element.Name + "*", Class: driver.GlobalPointer, Const: isConst(pointer.Type), Element: element}
}

// spelling returns a type's name without its qualifiers.
func spelling(t dwarf.Type) string {
	tag := func(name string) string {
		parts, _ := mangledNames(name)
		return cmp.Or(plainName(name), strings.Join(parts, "::"), "struct")
	}
	switch t := t.(type) {
	case nil:
		return "void"
	case *dwarf.QualType:
		return spelling(t.Type)
	case *dwarf.PtrType:
		return spelling(t.Type) + "*"
	case *dwarf.ArrayType:
		base, inner, _ := strings.Cut(spelling(t.Type), "[")
		return strings.TrimSuffix(fmt.Sprintf("%s[%d][%s", base, t.Count, inner), "[")
	case *dwarf.StructType:
		return tag(t.StructName)
	case *dwarf.EnumType:
		return tag(t.EnumName)
	}
	return tag(cmp.Or(t.Common().Name, "void"))
}
