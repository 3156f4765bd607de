package npy

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"kiln/internal/cltype"
	"kiln/internal/testenv"
)

func TestNumPyAcceptsTheRoundTrip(t *testing.T) {
	python, dir := testenv.Python(t), t.TempDir()
	numpy := func(step string) {
		t.Helper()
		if out, err := exec.CommandContext(t.Context(), python, "testdata/roundtrip.py", step, dir).CombinedOutput(); err != nil {
			t.Fatalf("%s: %v\n%s", step, err, out)
		}
	}
	numpy("write")
	written, err := os.ReadDir(dir)
	if err != nil {
		t.Fatal(err)
	}
	for _, entry := range written {
		if err := copyThrough(filepath.Join(dir, entry.Name())); err != nil {
			t.Errorf("%s: %v", entry.Name(), err)
		}
	}
	numpy("check")
}

func copyThrough(path string) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	var out bytes.Buffer
	if name, single := strings.CutSuffix(filepath.Base(path), ".npy"); single {
		err = copyArray(&out, data, name)
	} else {
		err = copyArchive(&out, data, name == "compressed.npz")
	}
	if err != nil {
		return err
	}
	return os.WriteFile(path+".copy", out.Bytes(), 0o600)
}

func copyArray(out *bytes.Buffer, data []byte, name string) error {
	_, as, _ := strings.Cut(name, "@")
	array, err := load(data, cltype.Builtin(as))
	if err != nil {
		return err
	}
	if name == "bool" {
		array.Dtype = "bool"
	} else if strings.Contains(name, "-c") {
		array.Dtype = "complex"
	}
	return Write(out, array)
}

func copyArchive(out *bytes.Buffer, data []byte, compress bool) error {
	names, arrays, err := loadArchive(data)
	if err != nil {
		return err
	}
	return WriteArchive(out, names, arrays, compress)
}
