package driver

// Analysis is what a kernel's machine code tells. It is cached with the binary.
type Analysis struct {
	// ReadOnly marks the buffer and image parameters that the kernel certainly never writes through.
	// A cast can write through a constant pointer too.
	ReadOnly []bool
	// Sizes holds the bytes that each parameter takes, or 0 where that is not known.
	Sizes  []int
	Prints bool
	// PrintedValues is the most that one of its formats takes.
	PrintedValues int
	// Strays says that the kernel may reach memory other than its arguments:
	// by a pointer that it loaded, in a program-scope variable, or by code that is not understood.
	Strays bool
	// ReadsGlobalSize marks the dimensions whose get_global_size the kernel may compute.
	ReadsGlobalSize [3]bool
	// Accesses is an estimate, heaviest first, and may guide only speed.
	Accesses []Access
	// Traits is nil for OpenCL C.
	Traits *Traits `json:",omitempty"`
}

// Prints reports whether the kernel's machine code is known to call printf.
func (k *KernelInfo) Prints() bool { return k.Analysis != nil && k.Analysis.Prints }

// Access stands for the loads and stores of global memory that share a pattern.
type Access struct {
	// Stride is the distance in bytes between the addresses of neighbouring
	// work-items along each dimension, up to CacheLine.
	Stride [3]int
	Weight float64 // roughly how many of them a work-item makes
}

// CacheLine is the number of bytes that a GPU fetches together.
const CacheLine = 128
