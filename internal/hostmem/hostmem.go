// Package hostmem says whether an allocation would succeed, since one that fails ends a Go process.
package hostmem

import (
	"fmt"

	"golang.org/x/sys/unix"
)

// Check asks the kernel, which applies its limits, for a mapping that is never touched.
func Check(bytes int) error {
	const smallEnough = 256 << 20
	if bytes <= smallEnough {
		return nil
	}
	mapping, err := unix.Mmap(-1, 0, bytes, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON)
	if err != nil {
		return fmt.Errorf("cannot allocate %d bytes of host memory", bytes)
	}
	return unix.Munmap(mapping)
}
