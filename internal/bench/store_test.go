package bench

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"kiln/internal/files"

	"golang.org/x/text/encoding/unicode"
)

// The file stays as it is: every later release must open it.
func version1(t testing.TB) string {
	t.Helper()
	data, err := os.ReadFile("testdata/version1.json")
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func mustParse(t *testing.T, text string) *Results {
	t.Helper()
	results, err := Parse([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return results
}

func TestVersion1OpensWhole(t *testing.T) {
	var written bytes.Buffer
	if err := mustParse(t, version1(t)).WriteJSON(&written); err != nil {
		t.Fatal(err)
	}
	var got, want any
	if json.Unmarshal(written.Bytes(), &got) != nil || json.Unmarshal([]byte(version1(t)), &want) != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("it is written back as\n%s", &written)
	}
}

func TestWindowsCopiesReadAlike(t *testing.T) {
	windows := strings.ReplaceAll(version1(t), "\n", "\r\n")
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(windows)
	if err != nil {
		t.Fatal(err)
	}
	for name, text := range map[string]string{"CRLF": windows, "BOM": "\uFEFF" + windows, "UTF-16": wide} {
		if !reflect.DeepEqual(mustParse(t, text), mustParse(t, version1(t))) {
			t.Errorf("the %s copy differs", name)
		}
	}
}

func TestBadFilesAreRefusedByName(t *testing.T) {
	edited := func(from, to string) string { return strings.Replace(version1(t), from, to, 1) }
	const header = `{"format": "kiln-bench", "version": 1, "results": `
	for text, want := range map[string]string{
		"":                  "not JSON",
		version1(t)[:500]:   "not JSON",
		"[]":                "does not hold the results",
		`{"traceEvents":0}`: "does not hold the results",
		`{"results": "changed", "format": "kiln-bench", "version": 2}`: "version 2, and this Kiln reads up to version 1",
		header + `[null]}`:             "result 0 is null",
		header + `[{"status": "ok"}]}`: "no host times",
		header + `[{"status": "ok", "batch": 1, "host": {"samples": []}}]}`: "0 host samples",
		edited(`"samples": [`, `"samples": [-1, `):                          "sample 0 is -1",
		edited(`"samples": [`, `"samples": ["1", `):                         "samples",
		edited(`"fused"`, `"plain"`):                                        "given twice",
		edited(`"ok"`, `"fine"`):                                            `unknown status "fine"`,
	} {
		_, err := Parse([]byte(text))
		wantError(t, err, want)
	}
}

func TestHugeFileIsRefusedUnread(t *testing.T) {
	path := filepath.Join(t.TempDir(), "huge.json")
	if os.WriteFile(path, nil, 0o600) != nil || os.Truncate(path, MaxFileSize+1) != nil {
		t.Fatal("cannot make a sparse file")
	}
	_, err := Load(new(files.Access), path)
	wantError(t, err, "limit of 1024 MiB")
}

func TestCasesMatchWhateverTheOrderOfAxes(t *testing.T) {
	x, y := Coordinate{"x", "1"}, Coordinate{"y", "2"}
	baseline := NewBaseline(&Results{Results: []*Result{{Case: Case{Name: "a", Axes: []Coordinate{x, y}, Cache: Warm}, Status: StatusOK}}}, 0)
	if !baseline.Has(Case{Name: "a", Axes: []Coordinate{y, x}, Cache: Warm}) {
		t.Error("the order of the axes counts")
	}
	if baseline.Has(Case{Name: "a", Axes: []Coordinate{x, y}, Cache: Cold}) || baseline.Has(Case{Name: "a/x=1/y=2", Cache: Warm}) {
		t.Error("a different case matches")
	}
}

func TestUpdatedBaselineLosesNoFigure(t *testing.T) {
	earlier, run := mustParse(t, version1(t)), mustParse(t, version1(t))
	run.Results = []*Result{run.Results[0], {Case: run.Results[1].Case, Status: StatusSkipped}}
	updated := NewBaseline(earlier, 0).Updated(run)
	if len(updated.Results) != len(earlier.Results) || updated.Results[0] != run.Results[0] || updated.Results[1] != earlier.Results[1] {
		t.Errorf("got %+v", updated.Tally())
	}
}
