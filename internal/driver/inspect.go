package driver

// What this file holds is asked only on a user's behalf, and may take as long as a build.
// A back end implements the interfaces that it can. Their methods may overlap what Kernel.Check may.

// Unknown stands for a count that the driver cannot give.
const Unknown = -1

// Resources is what one work-item of a kernel takes. Any count may be Unknown.
type Resources struct {
	Registers int
	// PrivateMemory is the bytes that it keeps outside registers. Spills is the bytes that
	// its code stores there for lack of registers.
	PrivateMemory, Spills int
}

// UnknownResources is the answer of a driver that tells nothing.
var UnknownResources = Resources{Unknown, Unknown, Unknown}

// Inspectable is a Kernel that tells of its machine code.
type Inspectable interface {
	Resources() (Resources, error)
	// Listing returns the kernel's assembly, or "".
	Listing() (string, error)
}

// Limit names what keeps more work-items from a compute unit.
type Limit string

// The limits.
const (
	NoLimit       Limit = ""
	ByRegisters   Limit = "registers"
	ByLocalMemory Limit = "localMemory"
	ByGroupSize   Limit = "groupSize"
	ByRange       Limit = "range"
)

// Residency says how many groups of a launch a compute unit holds at once.
type Residency struct {
	Groups int
	// Fraction is the share of the unit's places for sub-groups that they take.
	Fraction float64
	Limit    Limit
}

// Resident is a Kernel that knows its residency.
type Resident interface {
	// Residency takes a launch that has a local size and has passed Check. Its pointers may be null.
	Residency(*Task) (*Residency, error)
}

// Logger is a Device that tells what its compiler says of source that it accepts.
type Logger interface {
	BuildLog(Source) (string, error)
}

// Stride is a load or store of global memory in which neighbouring work-items leave gaps.
type Stride struct {
	Param int    // the pointer's index, or Unknown
	Text  string // the expression, where the source was read
	// Bytes is the distance between neighbours along the first dimension, or Unknown if an argument decides it.
	Bytes  int
	Writes bool
}
