package clsource

import (
	"os"
	"path/filepath"
	"testing"
)

// tree maps paths to contents.
type tree map[string]string

// write creates the files in a folder with an awkward name, and returns the folder.
func (files tree) write(t *testing.T) string {
	t.Helper()
	dir := filepath.Join(t.TempDir(), `my "noyaux" été`)
	for name, text := range files {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

// load reads main.cl from files held in memory.
func (files tree) load(request Request) (*Unit, error) {
	if request.Text == "" {
		request.Path = "/project/main.cl"
	}
	request.Dir = "/project"
	request.ReadFile = func(path string) ([]byte, error) {
		name, _ := filepath.Rel("/project", path)
		text, found := files[name]
		if !found {
			return nil, os.ErrNotExist
		}
		return []byte(text), nil
	}
	return Load(request)
}

func (files tree) mustLoad(t *testing.T, request Request) *Unit {
	t.Helper()
	unit, err := files.load(request)
	if err != nil {
		t.Fatal(err)
	}
	return unit
}
