// Package lws chooses local work sizes: it resolves one for a launch, splits
// ranges that have no good divisor, searches for the fastest, and stores what
// it found. It takes limits and callbacks, and knows no driver.
package lws

// Range is the work-items of a launch. It is never empty. Past Dims, Global holds 1 and Offset 0.
type Range struct {
	Dims           int
	Global, Offset [3]int
}

// Device holds the limits of a device. A zero means that the driver could not say.
type Device struct {
	GPU                    bool
	ComputeUnits, MaxGroup int
	MaxItems               [3]int
}

// Kernel holds the limits of a kernel on one device.
type Kernel struct {
	MaxGroup, PreferredMultiple int
	Required                    [3]int // zero without reqd_work_group_size
	// MostItems and LongestSide bound a group by the memory that the kernel has for it. 0 is no bound.
	MostItems, LongestSide int
	// SeesGroups is set when the kernel's results may depend on its local size.
	SeesGroups bool
	// Splittable is set when the kernel provably cannot tell one launch from several.
	Splittable bool
	// Accesses describes the kernel's loads and stores, where they are known. It affects speed only.
	Accesses []Access
}

// Access stands for the loads and stores of global memory that share a pattern.
type Access struct {
	// Stride is the distance in bytes between the addresses of neighbouring
	// work-items along each dimension, up to CacheLine.
	Stride [3]int
	Weight float64 // roughly how many of them a work-item makes
}

// CacheLine is the number of bytes that a GPU fetches together.
const CacheLine = 128

// Source says where a local size came from.
type Source string

// The sources, in order of precedence.
const (
	Explicit  Source = "explicit"
	Driver    Source = "driver"
	Required  Source = "required"
	Tuned     Source = "tuned"
	Suggested Source = "suggested"
	Heuristic Source = "heuristic"
)

// Part is one launch on the device. Local divides Global.
type Part struct{ Global, Local, Offset [3]int }

// Choice is a local size and the launches that cover a range with it.
type Choice struct {
	Local  [3]int
	Source Source
	// Parts hold each work-item once. The first is the body, which uses Local.
	Parts []Part
}

// Split reports whether the range runs as a body and remainders.
func (c Choice) Split() bool { return len(c.Parts) > 1 }

// Request is a launch that needs a local size.
type Request struct {
	Device Device
	Kernel Kernel
	Range  Range
	// AnySize is the user's word that the kernel is right for any power of two along each side.
	AnySize bool
	// Tuned and Suggest return a stored size and the driver's. Either may be nil.
	Tuned, Suggest func() ([3]int, bool)
	// SuggestsByOccupancy says that Suggest does not weigh the range, so its answer is only one candidate.
	SuggestsByOccupancy bool
	// Compiled holds the sizes that the kernel has been given so far, on a driver
	// that compiles it again for each. Elsewhere it is empty.
	Compiled map[[3]int]bool
}

// Tunable reports whether the choice among sizes is known not to change the launch's results.
func (r Request) Tunable() bool { return !r.Kernel.SeesGroups || r.AnySize }

func items(size [3]int) int { return size[0] * size[1] * size[2] }
