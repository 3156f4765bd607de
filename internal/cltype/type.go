// Package cltype models OpenCL C's data types: their layouts and the values that they can hold.
package cltype

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"sync"

	"kiln/internal/spell"
)

// Limits on structs and arrays.
const (
	MaxSize  = 1 << 28
	MaxDepth = 32
)

// Type is a scalar, a vector, an array or a struct.
type Type struct {
	Name        string
	Size, Align int

	Scalar Scalar // None for arrays and structs
	Lanes  int    // 1 for a scalar

	Elem *Type // of an array
	Len  int

	Fields []Field // of a struct

	// Scalars and Containers count the numbers in a value, and the vectors, arrays and structs.
	Scalars, Containers int

	// Handle is the script's object for a struct type.
	Handle any

	depth int
}

// Field is a member of a struct.
type Field struct {
	Name   string
	Type   *Type
	Offset int
}

// Builtins lists every scalar and vector type, in a fixed order.
var Builtins = sync.OnceValue(func() []*Type {
	var types []*Type
	for _, lanes := range []int{1, 2, 3, 4, 8, 16} {
		for scalar := Char; scalar <= Double; scalar++ {
			name, stride := scalar.String(), lanes
			if lanes > 1 {
				name += strconv.Itoa(lanes)
			}
			if lanes == 3 {
				stride = 4
			}
			size := stride * scalar.Size()
			types = append(types, &Type{Name: name, Size: size, Align: size, Scalar: scalar, Lanes: lanes, Scalars: lanes, Containers: min(1, lanes-1)})
		}
	}
	return types
})

var builtins = sync.OnceValue(func() map[string]*Type {
	byName := map[string]*Type{}
	for _, t := range Builtins() {
		byName[t.Name] = t
	}
	for _, signed := range []string{"char", "short", "int", "long"} {
		byName["unsigned "+signed] = byName["u"+signed]
	}
	return byName
})

// Bool is the type of a bool parameter, in languages that allow one.
var Bool = &Type{Name: "bool", Size: 1, Align: 1, Scalar: UChar, Lanes: 1, Scalars: 1}

// Builtin returns the scalar or vector type of that name, or nil.
func Builtin(name string) *Type { return builtins()[name] }

// Parse reads a name such as "float", "uint4" or "float[3][3]".
func Parse(name string) (*Type, error) {
	base, lengths, isArray := strings.Cut(name, "[")
	t := Builtin(base)
	if t == nil {
		var names []string
		for _, builtin := range Builtins() {
			names = append(names, builtin.Name)
		}
		if suggestion, known := foreignNames[base]; known {
			return nil, fmt.Errorf("unknown type %q; OpenCL C calls it %q", base, suggestion)
		}
		return nil, spell.Unknown("type", base, names)
	}
	if !isArray {
		return t, nil
	}
	lengths, closed := strings.CutSuffix(lengths, "]")
	dimensions := strings.SplitN(lengths, "][", MaxDepth+1)
	for i := len(dimensions) - 1; i >= 0; i-- {
		length, err := strconv.Atoi(dimensions[i])
		if err != nil || !closed {
			return nil, fmt.Errorf("an array type is written like \"%s[4]\", nested at most %d deep", base, MaxDepth)
		}
		if t, err = ArrayOf(t, length); err != nil {
			return nil, err
		}
	}
	return t, nil
}

// foreignNames are NumPy's spellings, whose nearest OpenCL name is a vector of another size.
var foreignNames = map[string]string{
	"float32": "float", "float64": "double", "int32": "int", "uint32": "uint", "int64": "long", "uint64": "ulong",
}

// ArrayOf returns the type of length elements in a row.
func ArrayOf(elem *Type, length int) (*Type, error) {
	if length < 1 || length > MaxSize/elem.Size {
		return nil, fmt.Errorf("an array of %s holds 1 to %d elements, not %d", elem.Name, MaxSize/elem.Size, length)
	}
	base, inner := elem.Name, ""
	if elem.Elem != nil {
		at := strings.Index(base, "[")
		base, inner = base[:at], base[at:]
	}
	t := &Type{
		Name: fmt.Sprintf("%s[%d]%s", base, length, inner),
		Size: length * elem.Size, Align: elem.Align, Elem: elem, Len: length, depth: elem.depth + 1,
		Scalars: length * elem.Scalars, Containers: 1 + length*elem.Containers,
	}
	return t, t.checkLimits()
}

// Struct lays fields out as OpenCL C does, without padding if packed.
func Struct(fields []Field, packed bool) (*Type, error) {
	if len(fields) == 0 {
		return nil, errors.New("a struct needs at least one field")
	}
	t := &Type{Align: 1, Fields: fields, Containers: 1}
	names := make([]string, len(fields))
	for i := range fields {
		field := &fields[i]
		if !packed {
			t.Size = roundUp(t.Size, field.Type.Align)
			t.Align = max(t.Align, field.Type.Align)
		}
		field.Offset = t.Size
		t.Size += field.Type.Size
		t.Scalars += field.Type.Scalars
		t.Containers += field.Type.Containers
		t.depth = max(t.depth, field.Type.depth+1)
		names[i] = field.Name
	}
	t.Size = roundUp(t.Size, t.Align)
	t.Name = "struct {" + strings.Join(names, ", ") + "}"
	return t, t.checkLimits()
}

func (t *Type) checkLimits() error {
	if t.Size > MaxSize {
		return fmt.Errorf("a type takes at most %d bytes, and this one %d", MaxSize, t.Size)
	}
	if t.depth > MaxDepth {
		return fmt.Errorf("types nest at most %d deep", MaxDepth)
	}
	return nil
}

// Suits reports whether memory holding t means the same when read as other.
// Vector width and signedness may differ; structs must have one layout.
func (t *Type) Suits(other *Type) bool {
	switch {
	case t == other:
		return true
	case t.Scalar != None || other.Scalar != None:
		return t.Scalar.Size() == other.Scalar.Size() && t.Scalar.IsFloat() == other.Scalar.IsFloat()
	case t.Size != other.Size || len(t.Fields) != len(other.Fields):
		return false
	case t.Elem != nil:
		return t.Elem.Suits(other.Elem)
	}
	for i, field := range t.Fields {
		twin := other.Fields[i]
		if field.Offset != twin.Offset || field.Type.Size != twin.Type.Size || !field.Type.Suits(twin.Type) {
			return false
		}
	}
	return true
}

func roundUp(n, multiple int) int { return (n + multiple - 1) / multiple * multiple }
