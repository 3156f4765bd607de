package driver

// Origin says whose work a kernel does, in the user's terms. Back ends make no use of it.
type Origin struct {
	Name string
	// Program tells kernels of one name apart, and Place says where the source is.
	Program, Place string
	// Optimized says what was done, if the kernel is a variant. Reason says why one that is not has none.
	Optimized, Reason string
	// Repeats says that the last argument is the number of passes that a launch makes.
	Repeats bool
}
