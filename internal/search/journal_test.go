package search

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func TestJournalSurvivesDamageAndLeavesNewerFilesAlone(t *testing.T) {
	dir, warnings := t.TempDir(), ""
	path := filepath.Join(folderOf(dir), "topic.jsonl")
	add := func(label string) map[string][]record {
		j := openJournal(dir, "topic", func(err error) { warnings += err.Error() })
		defer j.close()
		j.add(record{Label: label, Status: OK, Times: []time.Duration{1}})
		return j.records
	}
	replace := func(data []byte) {
		if err := os.WriteFile(path, data, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	add("whole")
	add("torn")
	data := must(os.ReadFile(path))
	replace(data[:len(data)-5])
	add("later")
	if found := add("last"); len(found) != 2 || found["whole"] == nil || found["later"] == nil || warnings != "" {
		t.Errorf("found %v; warnings: %s", found, warnings)
	}

	newer := bytes.Replace(data, []byte(`"version":1`), []byte(`"version":2`), 1)
	replace(newer)
	if found := add("more"); len(found) > 0 || !strings.Contains(warnings, "newer release") || !bytes.Equal(must(os.ReadFile(path)), newer) {
		t.Errorf("found %v; warnings: %s", found, warnings)
	}
}

func FuzzJournal(f *testing.F) {
	f.Add(`{"candidate":"1 4","status":"ok","ns":[5,7],"local":[4]}` + "\n" + `{"status":"ok"}`)
	f.Fuzz(func(t *testing.T, lines string) {
		_, records := decodeJournal([]byte(`{"format":"` + journalFormat + `","version":1}` + "\n" + lines))
		for _, r := range records {
			if e := (entry{record: r}); r.Status == OK && (e.lowest() <= 0 || estimate(e.samples()).Median <= 0) {
				t.Errorf("%+v has no time", r)
			}
		}
	})
}
