package cuda

// Assembly returns the PTX of the kernel's program, from which local sizes are shaped.
func (k *kernel) Assembly() string { return k.program.PTX }
