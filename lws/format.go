package lws

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"kiln/internal/files"
)

// formatVersion is the version that this release writes, and the newest that it reads.
const formatVersion = 1

// maxStoredSide keeps the product of three sides far from overflowing.
const maxStoredSide = 1 << 20

// ErrNewerFormat means that tuned sizes were written by a later release.
var ErrNewerFormat = errors.New("written by a newer Kiln")

// Key says which launches a tuned size is for.
type Key struct {
	Device, Driver, Backend string
	Program                 string // a hash of the program's content and options
	Kernel                  string
	Range                   Range
}

// Entry is the result of tuning one launch.
type Entry struct {
	Key
	Local   [3]int
	Speedup float64 // over the untuned size
	Date    time.Time
}

type document struct {
	Version int      `json:"version"`
	Entries []record `json:"entries"`
}

type record struct {
	Device  string    `json:"device"`
	Driver  string    `json:"driver"`
	Backend string    `json:"backend"`
	Program string    `json:"program"`
	Kernel  string    `json:"kernel"`
	Global  []int     `json:"global"`
	Offset  []int     `json:"offset"`
	Local   []int     `json:"local"`
	Speedup float64   `json:"speedup"`
	Date    time.Time `json:"date"`
}

// Encode returns entries as JSON, in the format of the store's own files.
func Encode(entries []Entry) ([]byte, error) {
	records := make([]record, len(entries))
	for i, e := range entries {
		dims := e.Range.Dims
		records[i] = record{
			Device: e.Device, Driver: e.Driver, Backend: e.Backend, Program: e.Program, Kernel: e.Kernel,
			Global: e.Range.Global[:dims], Offset: e.Range.Offset[:dims], Local: e.Local[:dims],
			Speedup: e.Speedup, Date: e.Date.UTC(),
		}
	}
	data, err := json.MarshalIndent(document{formatVersion, records}, "", "  ")
	return append(data, '\n'), err
}

// Decode reads what Encode wrote in this or any earlier release.
func Decode(data []byte) ([]Entry, error) {
	text, err := files.Text(data)
	if err != nil {
		return nil, err
	}
	if !utf8.Valid(data) && strings.ContainsRune(text, utf8.RuneError) {
		return nil, errors.New("the file is not UTF-8, so its device names would match no device")
	}
	data = []byte(text)
	// The version comes first and alone: a later format may give other fields new types.
	var header struct {
		Version int `json:"version"`
	}
	if err := json.Unmarshal(data, &header); err != nil {
		return nil, fmt.Errorf("not a file of tuned sizes: %w", err)
	}
	if header.Version > formatVersion {
		return nil, fmt.Errorf("%w (format %d; this release reads up to %d)", ErrNewerFormat, header.Version, formatVersion)
	}
	var doc document
	if err := json.Unmarshal(data, &doc); err != nil {
		return nil, fmt.Errorf("not a file of tuned sizes: %w", err)
	}
	if doc.Version < 1 || doc.Entries == nil {
		return nil, errors.New(`not a file of tuned sizes: it needs "version" and "entries"`)
	}
	entries := make([]Entry, len(doc.Entries))
	for i, rec := range doc.Entries {
		if entries[i], err = rec.entry(); err != nil {
			return nil, fmt.Errorf("entry %d: %w", i+1, err)
		}
	}
	return entries, nil
}

func (rec record) entry() (Entry, error) {
	dims := len(rec.Global)
	if dims < 1 || dims > 3 || len(rec.Local) != dims || len(rec.Offset) != dims {
		return Entry{}, errors.New("global, offset and local need the same length, from 1 to 3")
	}
	if rec.Device == "" || rec.Program == "" || rec.Kernel == "" {
		return Entry{}, errors.New("device, program or kernel is missing")
	}
	if year := rec.Date.UTC().Year(); year < 0 || year > 9999 {
		return Entry{}, fmt.Errorf("date %v is out of range", rec.Date)
	}
	span, local := Range{Dims: dims, Global: [3]int{1, 1, 1}}, [3]int{1, 1, 1}
	for d := range dims {
		if rec.Local[d] < 1 || rec.Local[d] > min(rec.Global[d], maxStoredSide) || rec.Offset[d] < 0 {
			return Entry{}, fmt.Errorf("local %v does not suit global %v at offset %v", rec.Local, rec.Global, rec.Offset)
		}
		span.Global[d], span.Offset[d], local[d] = rec.Global[d], rec.Offset[d], rec.Local[d]
	}
	key := Key{Device: rec.Device, Driver: rec.Driver, Backend: rec.Backend, Program: rec.Program, Kernel: rec.Kernel, Range: span}
	return Entry{Key: key, Local: local, Speedup: rec.Speedup, Date: rec.Date.UTC()}, nil
}

func compareEntries(a, b Entry) int {
	return cmp.Or(
		cmp.Compare(a.Device, b.Device), cmp.Compare(a.Driver, b.Driver), cmp.Compare(a.Backend, b.Backend),
		cmp.Compare(a.Kernel, b.Kernel), cmp.Compare(a.Program, b.Program), cmp.Compare(a.Range.Dims, b.Range.Dims),
		slices.Compare(a.Range.Global[:], b.Range.Global[:]), slices.Compare(a.Range.Offset[:], b.Range.Offset[:]),
	)
}
