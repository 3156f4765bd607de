package files

import (
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"sync"

	"golang.org/x/sys/unix"
)

// A draft is the next content of a file. Where the file system allows, it has no name until it is
// complete, so that nothing is left however the process ends.
type draft struct {
	*os.File
	folder int
	name   string // the one that it has, or will have for a moment
	named  bool
}

// drafts holds those in progress. Its lock is held while one gains or loses a name.
var drafts = struct {
	sync.Mutex
	open map[*draft]bool
}{open: map[*draft]bool{}}

// Abandon removes what unfinished saves have written, and blocks all saves for good. The process must then exit.
func Abandon() {
	drafts.Lock()
	for d := range drafts.open {
		d.unlink()
	}
}

// replace puts what write produces under a name in a folder, with the permissions of the old file if there is one.
func replace(folder int, name string, old fs.FileInfo, write func(io.Writer) error) error {
	mode := fs.FileMode(0o666)
	if old != nil {
		mode = old.Mode().Perm()
	}
	d, err := newDraft(folder, uint32(mode))
	if err != nil {
		return err
	}
	defer d.discard()
	if old != nil {
		_ = d.Chmod(mode) // to undo the umask; some file systems have no permissions
	}
	if err := write(&writeback{file: d.File}); err != nil {
		return err
	}
	if err := d.Sync(); err != nil {
		return err
	}
	return d.publish(name)
}

// openUnnamed fails on NFS, among others. Tests replace it to stand for such a file system.
var openUnnamed = func(folder int, mode uint32) (int, error) {
	if err := unix.Access("/proc/self/fd", unix.X_OK); err != nil {
		return 0, err // publish would fail
	}
	return unix.Openat(folder, ".", unix.O_TMPFILE|unix.O_WRONLY|unix.O_CLOEXEC, mode)
}

func newDraft(folder int, mode uint32) (*draft, error) {
	drafts.Lock()
	defer drafts.Unlock()
	d := &draft{folder: folder, name: fmt.Sprintf(".kiln-%016x", rand.Uint64())}
	descriptor, err := openUnnamed(folder, mode)
	if d.named = err != nil; d.named {
		if descriptor, err = unix.Openat(folder, d.name, unix.O_CREAT|unix.O_EXCL|unix.O_WRONLY|unix.O_CLOEXEC, mode); err != nil {
			return nil, err
		}
	}
	d.File, drafts.open[d] = os.NewFile(uintptr(descriptor), d.name), true
	return d, nil
}

// publish goes by way of the draft's own name, since a link cannot replace a file.
func (d *draft) publish(name string) error {
	drafts.Lock()
	defer drafts.Unlock()
	if !d.named {
		if err := unix.Linkat(unix.AT_FDCWD, fmt.Sprint("/proc/self/fd/", d.Fd()), d.folder, d.name, unix.AT_SYMLINK_FOLLOW); err != nil {
			return err
		}
	}
	err := unix.Renameat(d.folder, d.name, d.folder, name)
	d.named = err != nil
	return err
}

func (d *draft) discard() {
	_ = d.Close() // Sync has reported any failure
	drafts.Lock()
	defer drafts.Unlock()
	d.unlink()
	delete(drafts.open, d)
}

func (d *draft) unlink() {
	if d.named {
		_ = unix.Unlinkat(d.folder, d.name, 0)
	}
}
