package clc

import (
	"strconv"
	"strings"
)

// Kind is a class of types.
type Kind uint8

// The kinds of type. Opaque is for images, samplers, events and the like.
const (
	Void Kind = iota
	Bool
	Integer
	Floating
	Vector
	Pointer
	Array
	Struct // or union
	Opaque
)

// Type is a type with its qualifiers, on a device with 64-bit addresses.
type Type struct {
	Kind   Kind
	Signed bool
	size   int     // of a scalar
	Elem   *Type   // of a vector, pointer or array
	Len    int     // of a vector or array; 0 if unknown
	Name   string  // of an opaque type
	Record *Record // shared with uses that come before the struct's body

	Space           string // "global", "local", "constant", "private" or ""
	Const, Volatile bool
	// Realigned says that an attribute may have changed the alignment.
	Realigned bool
	asked     placement
}

// Record is the body of a struct or union.
type Record struct {
	Fields []Field
	// Both are 0 if the layout is unknown.
	size, align int
	asked       placement
	union       bool
}

// Field is a member of a struct. Its offset counts only if the struct's size is known.
type Field struct {
	Name   string
	Type   *Type
	Offset int
}

// Scalar types that expressions have without naming them.
var (
	Int    = &Type{Kind: Integer, size: 4, Signed: true}
	Uint   = &Type{Kind: Integer, size: 4}
	Long   = &Type{Kind: Integer, size: 8, Signed: true}
	Ulong  = &Type{Kind: Integer, size: 8}
	Half   = &Type{Kind: Floating, size: 2}
	Float  = &Type{Kind: Floating, size: 4}
	Double = &Type{Kind: Floating, size: 8}
	None   = &Type{}
)

var integerNames = [...]string{1: "char", 2: "short", 4: "int", 8: "long"}

// IntegerOf returns the integer type of a size in bytes.
func IntegerOf(size int, signed bool) *Type { return &Type{Kind: Integer, size: size, Signed: signed} }

// VectorOf returns a vector type, or elem itself for a length of 1.
func VectorOf(elem *Type, length int) *Type {
	if length <= 1 {
		return elem
	}
	return &Type{Kind: Vector, Elem: elem, Len: length}
}

// Builtin returns the type that OpenCL C gives a one-word name, or nil.
func Builtin(name string) *Type {
	switch name {
	case "void":
		return None
	case "bool", "_Bool":
		return &Type{Kind: Bool, size: 1}
	case "size_t", "uintptr_t":
		return Ulong
	case "ptrdiff_t", "intptr_t":
		return Long
	case "cl_mem_fence_flags":
		return Uint
	case "atomic_int", "atomic_uint", "atomic_long", "atomic_ulong", "atomic_float", "atomic_double":
		return Builtin(name[len("atomic_"):]).qualified(&Type{Volatile: true})
	case "event_t", "sampler_t", "image1d_t", "image1d_array_t", "image1d_buffer_t", "image2d_t", "image2d_array_t", "image3d_t":
		return &Type{Kind: Opaque, Name: name}
	}
	scalar := strings.TrimRight(name, "0123456789")
	length, _ := strconv.Atoi(name[len(scalar):])
	switch name[len(scalar):] {
	case "", "2", "3", "4", "8", "16":
	default:
		return nil
	}
	switch scalar {
	case "half":
		return VectorOf(Half, length)
	case "float":
		return VectorOf(Float, length)
	case "double":
		return VectorOf(Double, length)
	}
	signed, unsigned := strings.CutPrefix(scalar, "u")
	for size, known := range integerNames {
		if known == signed && known != "" {
			return VectorOf(IntegerOf(size, !unsigned), length)
		}
	}
	return nil
}

// String spells a scalar or a vector without its qualifiers. It is empty for other types.
func (t *Type) String() string {
	switch {
	case t.Kind == Bool:
		return "bool"
	case t.Kind == Integer && t.Signed:
		return integerNames[t.size]
	case t.Kind == Integer:
		return "u" + integerNames[t.size]
	case t.Kind == Floating:
		return [...]string{2: "half", 4: "float", 8: "double"}[t.size]
	case t.Kind == Vector:
		return t.Elem.String() + strconv.Itoa(t.Len)
	}
	return ""
}

// Scalar returns a vector's element type, and any other type itself.
func (t *Type) Scalar() *Type {
	if t.Kind == Vector {
		return t.Elem
	}
	return t
}

// largestSize keeps sizes far from overflowing.
const largestSize = 1 << 30

// Size returns the size in bytes, or 0 if it is unknown.
func (t *Type) Size() int {
	switch t.Kind {
	case Vector:
		return t.Elem.size * (t.Len + t.Len%2)
	case Pointer:
		return 8
	case Array:
		if size := t.Len * t.Elem.Size(); size <= largestSize {
			return size
		}
	case Struct:
		if !t.Realigned {
			return t.Record.size
		}
	}
	return t.size
}

// align returns the alignment, or 0 if it is unknown.
func (t *Type) align() int {
	switch {
	case t.Realigned || t.Kind == Pointer: // a local pointer may be narrower
		return 0
	case t.Kind == Array:
		return t.Elem.align()
	case t.Kind == Struct:
		return t.Record.align
	}
	return t.Size()
}

func (r *Record) layOut() {
	size, align := 0, 1
	for i, f := range r.Fields {
		if f.Type.align() == 0 || f.Type.Size() == 0 || size > largestSize {
			return
		}
		if !r.union {
			r.Fields[i].Offset = roundUp(size, f.Type.align())
		}
		size, align = max(size, r.Fields[i].Offset+f.Type.Size()), max(align, f.Type.align())
	}
	r.size, r.align = roundUp(size, align), align
}

// qualified returns t with the qualifiers of other as well.
func (t *Type) qualified(other *Type) *Type {
	q := *t
	q.Const, q.Volatile, q.Realigned = q.Const || other.Const, q.Volatile || other.Volatile, q.Realigned || other.Realigned
	q.asked = placement{max(q.asked.aligned, other.asked.aligned), q.asked.packed || other.asked.packed}
	if other.Space != "" {
		q.Space = other.Space
	}
	return &q
}

// Part returns the type that a member or an element has inside an object of type t.
func (t *Type) Part(declared *Type) *Type { return declared.qualified(t) }
