package lws

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func entryFor(kernel string) Entry {
	key := Key{Device: "device", Driver: "1", Backend: "opencl", Program: "program", Kernel: kernel, Range: request(largeGPU, 64).Range}
	return Entry{Key: key, Local: [3]int{8, 1, 1}, Speedup: 2}
}

func has(store *Store, entry Entry) bool {
	local, found := store.Lookup(entry.Key)
	return found && local == entry.Local
}

// storeHolding returns a cache folder whose file for a program has the given content.
func storeHolding(t *testing.T, program string, content []byte) (dir, path string) {
	dir = t.TempDir()
	path = OpenStore(dir).folder.fileOf(program)
	must(t, os.MkdirAll(filepath.Dir(path), 0o777))
	must(t, os.WriteFile(path, content, 0o666))
	return dir, path
}

func version1(t testing.TB) []byte {
	data, err := os.ReadFile("testdata/version1.json")
	must(t, err)
	return data
}

var version1Entry = Entry{
	Key: Key{
		Device: "Example GPU™", Driver: "580.1", Backend: "cuda", Program: "0123456789abcdef", Kernel: "transpose",
		Range: Range{Dims: 2, Global: [3]int{4099, 2048, 1}, Offset: [3]int{0, 16, 0}},
	},
	Local: [3]int{4, 64, 1}, Speedup: 1.25, Date: time.Date(2027, 1, 2, 10, 0, 0, 0, time.UTC),
}

func TestVersion1AlwaysOpens(t *testing.T) {
	dir := t.TempDir()
	must(t, os.Mkdir(filepath.Join(dir, "tuning"), 0o777))
	// The file's name is part of the format.
	must(t, os.WriteFile(filepath.Join(dir, "tuning", "9f9f5111f7b27a781f1f1ddd.json"), version1(t), 0o666))
	if !has(OpenStore(dir), version1Entry) {
		t.Error("the entry is not found")
	}
}

func TestDecodeTakesFilesAsEditorsSaveThem(t *testing.T) {
	clean := version1(t)
	windows := bytes.ReplaceAll(clean, []byte("\n"), []byte("\r\n"))
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().Bytes(windows)
	must(t, err)
	for name, data := range map[string][]byte{"clean": clean, "BOM and CRLF": append([]byte("\ufeff"), windows...), "UTF-16": wide} {
		if entries, err := Decode(data); err != nil || !slices.Equal(entries, []Entry{version1Entry}) {
			t.Errorf("%s: got %v, %v", name, entries, err)
		}
	}
}

func TestDecodeNamesWhatIsWrong(t *testing.T) {
	edited := func(from, to string) string { return strings.Replace(string(version1(t)), from, to, 1) }
	for text, want := range map[string]string{
		"":                             "not a file of tuned sizes",
		`{"benchmarks": []}`:           `needs "version"`,
		`{"version": 2, "entries": 5}`: "newer Kiln",
		edited("[4, 64]", "[0, 64]"):   "entry 1: local [0 64]",
		edited("[4, 64]", "[4]"):       "same length",
		edited("™", "\x99"):            "not UTF-8",
	} {
		if _, err := Decode([]byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}

func TestEveryPartOfTheKeyCounts(t *testing.T) {
	dir, entry := t.TempDir(), entryFor("kernel")
	must(t, OpenStore(dir).Put(entry))
	store := OpenStore(dir)
	if !has(store, entry) {
		t.Fatal("the entry was not saved")
	}
	for i, change := range []func(*Key){
		func(k *Key) { k.Device += "x" }, func(k *Key) { k.Driver += "x" }, func(k *Key) { k.Backend += "x" },
		func(k *Key) { k.Program += "x" }, func(k *Key) { k.Kernel += "x" },
		func(k *Key) { k.Range.Dims++ }, func(k *Key) { k.Range.Global[0]++ }, func(k *Key) { k.Range.Offset[0]++ },
	} {
		other := entry
		if change(&other.Key); has(store, other) {
			t.Errorf("change %d is ignored", i)
		}
	}
}

func TestRemove(t *testing.T) {
	dir, a, b := t.TempDir(), entryFor("a"), entryFor("b")
	store := OpenStore(dir)
	must(t, store.Put(a, b))
	removed, err := store.Remove(func(e Entry) bool { return e.Kernel == "a" })
	must(t, err)
	left, err := OpenStore(dir).Entries()
	if err != nil || removed != 1 || has(store, a) || !slices.Equal(left, []Entry{b}) {
		t.Errorf("removed %d, left %v, error %v", removed, left, err)
	}
}

func TestDamagedFileIsSetAside(t *testing.T) {
	entry, damaged := entryFor("kernel"), version1(t)[:100]
	dir, path := storeHolding(t, entry.Program, damaged)
	must(t, OpenStore(dir).Put(entry))
	aside, _ := filepath.Glob(path + ".damaged-*")
	if len(aside) != 1 || !has(OpenStore(dir), entry) {
		t.Fatalf("set aside: %v", aside)
	}
	if kept, _ := os.ReadFile(aside[0]); !bytes.Equal(kept, damaged) {
		t.Errorf("the damaged file became %q", kept)
	}
}

func TestNewerFileIsNeverChanged(t *testing.T) {
	entry, newer := entryFor("kernel"), []byte(`{"version": 2, "entries": {}}`)
	dir, path := storeHolding(t, entry.Program, newer)
	store := OpenStore(dir)
	if err := store.Put(entry); !errors.Is(err, ErrNewerFormat) || !has(store, entry) {
		t.Errorf("Put: %v", err)
	}
	if _, err := store.Remove(func(Entry) bool { return true }); !errors.Is(err, ErrNewerFormat) {
		t.Errorf("Remove: %v", err)
	}
	if kept, _ := os.ReadFile(path); !bytes.Equal(kept, newer) {
		t.Errorf("the file became %q", kept)
	}
}

func TestUnwritableStoreStillServesItsProcess(t *testing.T) {
	// A file in the folder's place stops even root.
	blocked, entry := filepath.Join(t.TempDir(), "file"), entryFor("kernel")
	must(t, os.WriteFile(blocked, nil, 0o666))
	store := OpenStore(blocked)
	if err := store.Put(entry); err == nil || !has(store, entry) {
		t.Errorf("Put: %v", err)
	}
	if store = OpenStore(""); store.Put(entry) != nil || !has(store, entry) {
		t.Error("a store with no folder forgets")
	}
}

// Each writer names an entry once Put has returned, and is killed while it writes a later one.
func TestKilledWritersLoseNoFinishedEntry(t *testing.T) {
	if dir := os.Getenv("LWS_WRITER"); dir != "" {
		for store, i := OpenStore(dir), 0; ; i++ {
			name := fmt.Sprint("k", os.Getpid(), "_", i)
			must(t, store.Put(entryFor(name)))
			fmt.Println(name)
		}
	}
	dir, finished := t.TempDir(), make([][]string, 8)
	var writers sync.WaitGroup
	for i := range finished {
		writer := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
		writer.Env = append(os.Environ(), "LWS_WRITER="+dir)
		output, err := writer.StdoutPipe()
		must(t, err)
		must(t, writer.Start())
		writers.Go(func() {
			for lines := bufio.NewScanner(output); lines.Scan(); {
				if finished[i] = append(finished[i], lines.Text()); len(finished[i]) == 3+i {
					time.Sleep(time.Duration(i) * 300 * time.Microsecond)
					_ = writer.Process.Kill()
				}
			}
			_ = writer.Wait()
		})
	}
	writers.Wait()
	store := OpenStore(dir)
	for _, name := range slices.Concat(finished...) {
		if !has(store, entryFor(name)) {
			t.Errorf("lost %q", name)
		}
	}
	must(t, store.Put(entryFor("after")))
}

func FuzzDecode(f *testing.F) {
	f.Add(version1(f))
	f.Fuzz(func(t *testing.T, data []byte) {
		entries, err := Decode(data)
		if err != nil {
			return
		}
		encoded, err := Encode(entries)
		must(t, err)
		if again, err := Decode(encoded); err != nil || !slices.Equal(again, entries) {
			t.Fatalf("%v became %v, %v", entries, again, err)
		}
	})
}
