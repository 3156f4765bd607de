package driver

import "errors"

var (
	// ErrOutOfMemory means that the device refused an allocation and is still usable.
	ErrOutOfMemory = errors.New("out of device memory")
	// ErrUnsupported means that the back end has no way to do what was asked.
	ErrUnsupported = errors.New("not supported")
)

// BuildError carries the log of a build that the compiler refused.
type BuildError struct{ Log string }

func (e *BuildError) Error() string { return e.Log }

// Fault means that a kernel crashed. The device is unusable afterwards.
type Fault struct{ Reason string }

func (f *Fault) Error() string { return f.Reason }
