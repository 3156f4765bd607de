package files_test

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"kiln/internal/files"
)

func writer(text string, outcome error) func(io.Writer) error {
	return func(w io.Writer) error {
		_, err := io.WriteString(w, text)
		return errors.Join(err, outcome)
	}
}

func TestWriteAtomic(t *testing.T) {
	var access *files.Access
	folder := t.TempDir()
	path, link := filepath.Join(folder, "file"), filepath.Join(folder, "link")
	if err := errors.Join(os.WriteFile(path, []byte("old"), 0o600), os.Symlink("file", link)); err != nil {
		t.Fatal(err)
	}
	holds := func(want string) {
		t.Helper()
		entries, _ := os.ReadDir(folder)
		if got, err := access.ReadFile(path, 1<<20); err != nil || string(got) != want || len(entries) != 2 {
			t.Errorf("the file holds %q (error %v) among %v, want %q", got, err, entries, want)
		}
	}
	if err := access.WriteAtomic(path, writer("half", io.ErrShortWrite)); !errors.Is(err, io.ErrShortWrite) {
		t.Errorf("got %v", err)
	}
	holds("old")
	if err := access.WriteAtomic(link, writer("new", nil)); err != nil {
		t.Error(err)
	}
	holds("new")
	if err := access.WriteAtomic(folder+"/none/file", writer("", nil)); err == nil || !strings.Contains(err.Error(), "none/file: no such") {
		t.Errorf("got %v, want an error that names the file", err)
	}
}
