package search

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"kiln/internal/cache"
)

// A journal is a file of lines of JSON: a heading, then a record for each result as it came.
// A line is one write, so processes can share a file, and one that is killed loses no finished result.
const (
	journalFormat  = "kiln search results"
	journalVersion = 1

	// A journal past maxJournalBytes starts again, and only the mostJournals last used are kept.
	maxJournalBytes, mostJournals = 128 << 20, 256
)

type heading struct {
	Format  string `json:"format"`
	Version int    `json:"version"`
}

// record is a result, with all that it depends on.
type record struct {
	Label string `json:"candidate"`
	// These are fingerprints of the code and device, of the range and data, and of the reference and tolerance.
	Program  string `json:"program"`
	Input    string `json:"input,omitempty"`
	Standard string `json:"standard,omitempty"`
	// Limit is how long a launch was allowed.
	Limit time.Duration `json:"limitNs"`

	Status      Status          `json:"status"`
	Problem     string          `json:"problem,omitempty"`
	Times       []time.Duration `json:"ns,omitempty"`
	Local       []int           `json:"local,omitempty"`
	Tuned       [3]int          `json:"tuned,omitzero"`
	SizeSettled bool            `json:"sizeSettled,omitempty"`
}

func (r *record) valid() bool {
	if r.Status == OK {
		return len(r.Times) > 0 && slices.Min(r.Times) > 0
	}
	return slices.Contains([]Status{WrongAnswer, OutOfBounds, Crashed, TimedOut, BuildFailed}, r.Status)
}

type journal struct {
	file    *os.File // nil if results are not stored
	warn    func(error)
	records map[string][]record // by label, oldest first
}

func short(key cache.Key) string { return key.String()[:24] }

// topic names the journal. It only keeps unrelated searches apart: each record says itself when it applies.
func (s *search) topic() string {
	request := s.Program(0)
	return short(cache.KeyOf(nameOf(s.device), request.Path, request.Text, s.Kernel))
}

func folderOf(cacheDir string) string { return filepath.Join(cacheDir, "searches") }

func openJournal(cacheDir, topic string, warn func(error)) *journal {
	j := &journal{warn: warn, records: map[string][]record{}}
	if cacheDir != "" {
		j.giveUp(j.open(filepath.Join(folderOf(cacheDir), topic+".jsonl")))
	}
	return j
}

func (j *journal) open(path string) (err error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	if j.file, err = os.OpenFile(path, os.O_RDWR|os.O_APPEND|os.O_CREATE, 0o600); err != nil {
		return err
	}
	data, err := io.ReadAll(io.LimitReader(j.file, maxJournalBytes))
	if err != nil {
		return err
	}
	version, records := decodeJournal(data)
	if version > journalVersion {
		return fmt.Errorf("%s is from a newer release", path)
	}
	if version == journalVersion && len(data) < maxJournalBytes {
		for _, r := range records {
			j.records[r.Label] = append(j.records[r.Label], r)
		}
		return nil
	}
	forgetOldest(filepath.Dir(path))
	if err := j.file.Truncate(0); err != nil {
		return err
	}
	line, _ := json.Marshal(heading{journalFormat, journalVersion}) // it cannot fail
	_, err = j.file.Write(line)
	return err
}

// decodeJournal skips what is damaged. The version is 0 without a heading.
func decodeJournal(data []byte) (version int, records []record) {
	first, rest, _ := bytes.Cut(data, []byte{'\n'})
	var h heading
	if json.Unmarshal(first, &h) != nil || h.Format != journalFormat {
		return 0, nil
	}
	for line := range bytes.Lines(rest) {
		var r record
		if json.Unmarshal(line, &r) == nil && r.valid() {
			records = append(records, r)
		}
	}
	return h.Version, records
}

func forgetOldest(folder string) {
	listing, _ := os.ReadDir(folder) // what cannot be listed stays
	var files []fs.FileInfo
	for _, item := range listing {
		if info, err := item.Info(); err == nil {
			files = append(files, info)
		}
	}
	slices.SortFunc(files, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	for _, info := range files[min(len(files), mostJournals):] {
		_ = os.Remove(filepath.Join(folder, info.Name()))
	}
}

func (j *journal) add(r record) {
	if j.file == nil {
		return
	}
	line, err := json.Marshal(r)
	// The line break comes first, to end any line that was cut short.
	_, failure := j.file.Write(append([]byte{'\n'}, line...))
	j.giveUp(errors.Join(err, failure))
}

func (j *journal) giveUp(err error) {
	if err != nil {
		j.warn(fmt.Errorf("the search's results are not being stored: %w", err))
		j.close()
	}
}

func (j *journal) close() {
	if j.file != nil {
		_ = j.file.Close()
		j.file = nil
	}
}

func (s *search) store(e *entry) {
	r := e.record
	r.Label, r.Program, r.Input, r.Standard, r.Limit = e.Candidate.Label, s.sources[e.Variant].fingerprint, "", "", s.launchLimit()
	if r.Status != BuildFailed {
		r.Input = e.launch.fingerprint()
	}
	if r.Status == OK || r.Status == WrongAnswer {
		r.Standard = s.judge.standard
	}
	if r.Program != "" {
		s.journal.add(r)
	}
}

// resume takes over the stored results that still apply.
func (s *search) resume() error {
	for i := range s.entries {
		e := &s.entries[i]
		for _, r := range slices.Backward(s.journal.records[e.Candidate.Label]) {
			if e.Status != "" || s.Afresh {
				break
			}
			applies, err := s.applies(e, r)
			if err != nil {
				return err
			}
			if applies {
				e.record, e.resumed = r, true
				s.admit(e)
			}
		}
	}
	return nil
}

func (s *search) applies(e *entry, r record) (bool, error) {
	judged := r.Status == OK || r.Status == WrongAnswer
	switch {
	case judged && (r.Standard == "" || r.Standard != s.judge.standard),
		r.Status == TimedOut && r.Limit < s.launchLimit(),
		r.Program == "" || r.Program != s.sourceOf(e.Variant).fingerprint:
		return false, nil
	case r.Status == BuildFailed:
		return true, nil
	}
	_, err := s.prepare(e)
	return e.launch != nil && r.Input == e.launch.fingerprint(), err
}
