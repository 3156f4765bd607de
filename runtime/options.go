package runtime

import (
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"kiln/internal/files"
	"kiln/internal/optimize"
	"kiln/stdlib"
)

// Options configures a VM. The zero value gives the best device and access to
// all files, with no environment, no input and no output.
type Options struct {
	// Device selects the global gpu: an index, "gpu", "cpu", or part of a device or platform name.
	Device string
	// Replay is the replay mode of recordings that name none: "loop", "native" or "graph".
	Replay string
	// Optimize says which work gets specialised and fused kernels.
	Optimize Optimization
	// CacheDir holds compiled programs and tuned sizes. If empty, nothing is stored.
	CacheDir string

	// Args and Env become kiln.args and kiln.env. Env has the form of os.Environ.
	Args, Env []string
	// Stdin feeds kiln.stdin. Stdout and Stderr receive what console prints.
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	// Color styles the values that are printed to Stdout.
	Color bool

	// Root confines scripts' files and imports to a folder, which is also their working folder.
	Root string
	// NoFiles refuses scripts all files and imports on disk.
	NoFiles bool
	// Scripts is a read-only tree that scripts find under the folder ScriptsDir,
	// whatever Root and NoFiles say.
	Scripts fs.FS
	// OnRead and OnWrite are told the absolute path of each file on disk that a script
	// is about to read, import or write. They may be called from several goroutines.
	OnRead, OnWrite func(path string)

	// Trace records device work for WriteTrace.
	Trace bool
	// Profile times device work for WriteProfile.
	Profile bool
}

// Optimization says which work gets specialised and fused kernels.
type Optimization = optimize.Level

// The settings of Options.Optimize.
const (
	// OptimizeWhenHot, the default, optimises work once it has run for long enough to repay that.
	OptimizeWhenHot = optimize.WhenHot
	// OptimizeWhenAsked optimises only the recordings and benchmarks that ask for it.
	OptimizeWhenAsked = optimize.WhenAsked
	// OptimizeAtOnce optimises all work before it first runs.
	OptimizeAtOnce = optimize.AtOnce
	// OptimizeNever runs every kernel as written.
	OptimizeNever = optimize.Never
)

// ScriptsDir is where Options.Scripts appears in the file system that scripts see.
const ScriptsDir = "/$kiln/scripts"

const stdlibDir = "/$kiln/stdlib"

// DefaultCacheDir returns the folder that the kiln command uses: KILN_CACHE, or
// kiln in the user's cache folder. It is empty if there is neither.
func DefaultCacheDir() string {
	if folder := os.Getenv("KILN_CACHE"); folder != "" {
		return folder
	}
	folder, err := os.UserCacheDir()
	if err != nil {
		return ""
	}
	return filepath.Join(folder, "kiln")
}

func (o *Options) access() (*files.Access, error) {
	access := &files.Access{Off: o.NoFiles, OnRead: o.OnRead, OnWrite: o.OnWrite, Mounts: map[string]fs.FS{stdlibDir: stdlib.Files}}
	if o.Scripts != nil {
		access.Mounts[ScriptsDir] = o.Scripts
	}
	if o.Root == "" {
		return access, nil
	}
	folder, err := filepath.Abs(o.Root)
	if err != nil {
		return nil, err
	}
	access.Root, err = os.OpenRoot(folder)
	return access, err
}
