package driver

import "slices"

// The values of Info.Platform whose behaviour beyond the specification Kiln relies on.
const (
	PoCL     = "Portable Computing Language"
	Intel    = "Intel(R) OpenCL"
	Oclgrind = "Oclgrind"
	NVIDIA   = "NVIDIA CUDA"
	Rusticl  = "rusticl"
)

// Info describes a device and its limits.
type Info struct {
	Name, Vendor, Platform string
	Type                   string // "gpu", "cpu", "accelerator" or "custom"
	Backend                string // "opencl" or "cuda"
	DriverVersion          string
	UUID                   [16]byte // zero where the driver cannot say
	Version                string   // CL_DEVICE_VERSION
	LanguageVersions       []string // each value that -cl-std takes, such as "CL1.2"
	Extensions             []string
	Features               []string   // OpenCL C 3.0 feature macros
	ReplayModes            []Mode     // fastest first
	Languages              []Language // beside OpenCL C

	// BuildSettings differs whenever the same source may be built into other code, as under the driver's environment variables.
	BuildSettings string

	ComputeUnits     int
	MaxWorkGroupSize int
	MaxWorkItemSizes [3]int
	SubgroupSize     int // as reported, which a launch need not match; 0 if unknown

	// Sizes in bytes.
	Memory, MaxAllocation, LocalMemory, ConstantMemory, CacheSize int
	// VettedLocalMemory, if it is more than LocalMemory, is what the local arguments of Kiln's own kernels may take.
	VettedLocalMemory int

	MaxImage2D [2]int // zero without image support
	MaxImage3D [3]int
	// MaxImageLayers bounds an array of images, and MaxImageBuffer the pixels of an image1d_buffer_t.
	MaxImageLayers, MaxImageBuffer int

	SPIRV bool
	// Integrated says that the device's memory is the host's.
	Integrated bool
	// Simulated says that the device is a tool for testing, which is the default only if there is no other.
	Simulated bool

	Quirks
}

// Quirks is how a driver behaves where the specification leaves it free. Layers above
// the back ends ask these, never a driver's name.
type Quirks struct {
	// ZeroesMemory says that Alloc returns zero-filled memory.
	ZeroesMemory bool
	// ChecksBounds says that accesses are checked against the size allocated.
	ChecksBounds bool
	// CompilesEachLocalSize says that a kernel is compiled again for each local size.
	CompilesEachLocalSize bool
	// InlinePTX says that kernels may hold PTX, and run in warps of 32.
	InlinePTX bool
	// TakesAssembly says that programs give their Assembly, and that Build takes it back.
	TakesAssembly bool
	// ForwardProgress says that a group which has started goes on while others wait for it.
	ForwardProgress bool
	// FetchesValues says that the device itself reads most fetched arguments, so that the host need not wait.
	FetchesValues bool
	// Macros are defined as 1 in every program. They tell Kiln's own source how the device does sub-groups, and what its compiler gets wrong.
	Macros []string
	// SubgroupLanguage is the -cl-std without which the device's sub-groups are missing, or "".
	SubgroupLanguage string
	// AlignsViews says that a kernel's ViewAlignment is more than 1 unless it has shifts.
	AlignsViews bool
	// MisreadsPackedValues says that a struct passed by value is misread if a member is not at a multiple of its size.
	MisreadsPackedValues bool

	// ContractsByExpression says that a product is fused with a sum only where one expression has
	// both, and that quotients and square roots are correctly rounded.
	ContractsByExpression bool
	// UnsteadyMath holds how the names start of the builtins whose bits depend on whether a call is vectorized.
	UnsteadyMath []string
	// ReordersSums says that a sum or product over a loop may be taken in any order, whatever the options.
	ReordersSums bool
	// VectorizesItems says that a CPU runs a group's work-items in vector lanes, even through their loops.
	VectorizesItems bool
	// NewestLanguage says that, without -cl-std, source is built as the last of LanguageVersions and not as 1.2.
	NewestLanguage bool
	// SuggestsByOccupancy says that Kernel.Suggest weighs only the kernel's resources, and not the range.
	SuggestsByOccupancy bool
	// HiddenOptions says that the environment adds build options of its own.
	HiddenOptions bool
}

// Has reports whether the device has an extension or an OpenCL C feature.
func (i *Info) Has(name string) bool {
	return slices.Contains(i.Extensions, name) || slices.Contains(i.Features, name)
}

// KernelInfo describes a kernel on one device.
type KernelInfo struct {
	Name   string
	Params []Param
	// StandsFor, if set by the kernel's owner, is the name that errors give in place of Name.
	StandsFor string
	// Origin is set by the owner too, for a profile.
	Origin *Origin `json:"-"`
	// Declared is its name in the source, where the compiler gives the code another.
	Declared string

	// MaxWorkGroupSize is the largest group known to launch. GroupLimit is the
	// largest that might: NVIDIA's OpenCL reports less than it runs.
	MaxWorkGroupSize, GroupLimit int
	PreferredMultiple            int    // 0 where the driver cannot say
	RequiredSize                 [3]int // zero without reqd_work_group_size
	LocalMemory                  int    // bytes, without local arguments

	// ViewAlignment divides every Region.Offset that the back end can pass to this kernel.
	ViewAlignment int
	// Shifts says that it has further parameters for the back end to set; see ShiftName.
	Shifts bool `json:",omitempty"`
	// Fallback says why a kernel of a CUDA device runs through OpenCL instead.
	Fallback string
	// Analysis is nil where the back end cannot read machine code.
	Analysis *Analysis
}

// Class says how a parameter is passed.
type Class uint8

// The classes of parameter.
const (
	ByValue Class = iota
	GlobalPointer
	ConstantPointer
	LocalPointer
	ImageParam
	SamplerParam
)

// Param describes a kernel parameter.
type Param struct {
	Name  string
	Type  string // as the driver spells it, such as "float*", "real" or "image2d_t"
	Class Class
	Const bool // declared const, which a kernel can cast away
	// ReadOnly is set only when the kernel certainly never writes through the parameter.
	ReadOnly bool
	// ReadWrite marks an image that is declared so.
	ReadWrite bool `json:",omitempty"`
	// Element is the type that it holds or points to, in a language other than OpenCL C.
	Element *Type `json:",omitempty"`
}

// SamplerOptions describes a sampler.
type SamplerOptions struct {
	Normalized bool
	// Addressing and Filter are cl_addressing_mode and cl_filter_mode values.
	Addressing, Filter uint32
}
