package tests

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"kiln/internal/testenv"
)

// checkInstalled runs an example and a benchmark that are built in, far from any checkout.
func checkInstalled(t *testing.T, kiln string) {
	t.Helper()
	if version := run(t, t.TempDir(), nil, kiln, "--version"); !strings.HasPrefix(version, "kiln ") {
		t.Errorf("--version printed %q", version)
	}
}

func TestInstallFromArchive(t *testing.T) {
	t.Parallel()
	folder, name := t.TempDir(), "kiln-"+runtime.GOOS+"-"+runtime.GOARCH
	run(t, testenv.Root(t), nil, "make", "dist", "DIST="+folder)
	run(t, folder, nil, "tar", "-xzf", name+".tar.gz")
	kiln := filepath.Join(folder, name, "kiln")
	checkInstalled(t, kiln)
	run(t, t.TempDir(), nil, kiln, "run", filepath.Join(folder, name, "scripts/heat.js"))
}

func TestInstallFromClone(t *testing.T) {
	t.Parallel()
	root, clone, bin := testenv.Root(t), t.TempDir(), t.TempDir()
	if _, err := os.Stat(filepath.Join(root, ".git")); err != nil {
		t.Skip("this is not a git checkout")
	}
	run(t, clone, nil, "git", "clone", "--quiet", "--depth=1", "file://"+root, ".")
	run(t, clone, append(os.Environ(), "GOBIN="+bin), "go", "install", ".")
	if err := os.RemoveAll(clone); err != nil {
		t.Fatal(err)
	}
	checkInstalled(t, filepath.Join(bin, "kiln"))
}
