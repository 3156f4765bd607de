package driver

// Language names a language of kernels, as scripts do.
type Language string

// The languages. Every back end takes OpenCL C, which is the zero value.
const (
	OpenCLC Language = ""
	CUDAC   Language = "cuda"
)

// Type is a data type as a compiler describes it. Back ends give these for languages other than OpenCL C.
type Type struct {
	Name        string // as declared
	Size, Align int
	// Builtin is the scalar or vector that it stands for, as OpenCL C names it, or "bool".
	// Its Size tells whether a vector of three has a fourth lane.
	Builtin string `json:",omitempty"`
	// An array has Elem and Len, and a struct or union Fields, without its bit-fields.
	Elem     *Type   `json:",omitempty"`
	Len      int     `json:",omitempty"`
	Fields   []Field `json:",omitempty"`
	IsStruct bool    `json:",omitempty"`
	// Partial says that some members are not among Fields.
	Partial bool `json:",omitempty"`
}

// Field is a member of a struct.
type Field struct {
	Name   string
	Offset int
	Type   *Type
}

// Traits is what the code of a kernel tells, in a language whose source Kiln does not read.
type Traits struct {
	// SeesGroups says how its results may depend on the local size, as in "it has a barrier".
	SeesGroups string
	// Splittable says that it takes a global offset, and cannot tell one launch from several.
	Splittable bool
	// SideEffects says that it may print, or write memory other than its arguments.
	SideEffects bool
	// TakesShared says that it uses the memory that Task.Shared asks for.
	TakesShared bool
}

// Variable is memory that belongs to a program, and lives as long as that does.
type Variable struct {
	Name string
	Type *Type
	Region
}

// VariableOwner is a Program whose variables the host can reach. Their Memory is not released by itself.
type VariableOwner interface{ Variables() []Variable }
