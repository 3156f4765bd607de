// Package tests runs the kiln binary as users do: the script suite, the examples and
// the documentation's code, on each driver that is present.
package tests

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"kiln/internal/testenv"
)

// hangAfter ends a command that will never finish. It is no speed target.
const hangAfter = 30 * time.Minute

func TestMain(m *testing.M) {
	scratch, err := os.MkdirTemp("", "kiln-tests")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(scratch)
	if err := errors.Join(os.Setenv("TMPDIR", scratch), os.Setenv("KILN_CACHE", filepath.Join(scratch, "cache"))); err != nil {
		panic(err)
	}
	m.Run()
}

// run returns all that a command printed, and fails the test unless it succeeds.
func run(t *testing.T, folder string, env []string, program string, args ...string) string {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), hangAfter)
	defer cancel()
	command := exec.CommandContext(ctx, program, args...)
	command.Dir, command.Env, command.WaitDelay = folder, env, time.Second
	output, err := command.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", command, err, output)
	}
	return string(output)
}

// find returns the files of the checkout that match a pattern, of which there must be some.
func find(t *testing.T, pattern string) []string {
	t.Helper()
	root := testenv.Root(t)
	files, err := fs.Glob(os.DirFS(root), pattern)
	if err != nil || len(files) == 0 {
		t.Fatalf("nothing matches %s (%v)", pattern, err)
	}
	for i, file := range files {
		files[i] = filepath.Join(root, file)
	}
	return files
}
