// Package scratch finds folders in which a compiler can work.
package scratch

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"
)

// minFreeBytes is room for the files of a large build.
const minFreeBytes = 16 << 20

// Make returns a new private folder, under TMPDIR or else the first of the usual places that can hold one.
// Its path needs no quoting in an #include or a compiler option.
func Make() (string, error) {
	parents := []string{os.TempDir(), "/tmp", "/var/tmp", "/dev/shm"}
	for _, parent := range parents {
		parent, err := filepath.Abs(parent)
		if err != nil || strings.ContainsAny(parent, " \t\r\n\"'\\?") || !Usable(parent) {
			continue
		}
		if dir, err := os.MkdirTemp(parent, "kiln-"); err == nil {
			return dir, nil
		}
	}
	return "", fmt.Errorf("none of %s can be written to; name another folder in TMPDIR", strings.Join(parents, ", "))
}

// Usable reports whether dir is, or can be made, a writable folder on a disk that is not full.
func Usable(dir string) bool {
	// The slash makes a file in the folder's place an error.
	err := unix.Access(dir+"/", unix.W_OK|unix.X_OK)
	if parent := filepath.Dir(dir); errors.Is(err, fs.ErrNotExist) && parent != dir {
		return Usable(parent)
	}
	var disk unix.Statfs_t
	return err == nil && unix.Statfs(dir, &disk) == nil && disk.Bavail*uint64(disk.Bsize) >= minFreeBytes
}
