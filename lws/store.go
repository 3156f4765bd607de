package lws

import (
	"errors"
	"maps"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
)

// Store keeps tuned sizes, in a file for each program so that a script reads
// only its own. Several goroutines and processes can share one.
type Store struct {
	folder folder

	mutex    sync.Mutex
	programs map[string]table // those read so far
	changes  atomic.Uint64
}

type table map[Key]Entry

func (t table) add(entries []Entry) {
	for _, entry := range entries {
		t[entry.Key] = entry
	}
}

func (t table) sorted() []Entry { return slices.SortedFunc(maps.Values(t), compareEntries) }

// OpenStore returns the store under the cache folder dir, and touches no file
// until it is used. An empty dir keeps results in memory only.
func OpenStore(dir string) *Store {
	s := &Store{programs: map[string]table{}}
	if dir != "" {
		s.folder = folder(filepath.Join(dir, "tuning"))
	}
	return s
}

// Lookup returns the tuned size for a launch. A file that cannot be read holds none.
func (s *Store) Lookup(key Key) ([3]int, bool) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	entry, ok := s.program(key.Program)[key]
	return entry.Local, ok
}

// Changes counts the calls of Put and Remove, after which earlier answers of Lookup may be stale.
func (s *Store) Changes() uint64 { return s.changes.Load() }

func (s *Store) program(hash string) table {
	known, ok := s.programs[hash]
	if !ok {
		known = table{}
		if s.folder != "" {
			entries, _ := readEntries(s.folder.fileOf(hash))
			known.add(entries)
		}
		s.programs[hash] = known
	}
	return known
}

// Put adds entries, replacing any with the same key. After an error they still
// serve this Store, but may not have been saved.
func (s *Store) Put(entries ...Entry) error {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.changes.Add(1)
	byProgram := map[string][]Entry{}
	for _, entry := range entries {
		s.program(entry.Program)[entry.Key] = entry
		byProgram[entry.Program] = append(byProgram[entry.Program], entry)
	}
	if s.folder == "" {
		return nil
	}
	for hash, added := range byProgram {
		if err := s.folder.edit(s.folder.fileOf(hash), func(t table) { t.add(added) }); err != nil {
			return err
		}
	}
	return nil
}

// Entries returns every saved entry that can be read, and an error naming the files that cannot.
func (s *Store) Entries() ([]Entry, error) {
	paths, err := s.folder.files()
	all := table{}
	for _, path := range paths {
		entries, unreadable := readEntries(path)
		all.add(entries)
		err = errors.Join(err, unreadable)
	}
	return all.sorted(), err
}

// Remove deletes the entries that match, and returns how many saved ones there were.
func (s *Store) Remove(match func(Entry) bool) (int, error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.changes.Add(1)
	drop := func(t table) int {
		before := len(t)
		maps.DeleteFunc(t, func(_ Key, entry Entry) bool { return match(entry) })
		return before - len(t)
	}
	for _, known := range s.programs {
		drop(known)
	}
	paths, err := s.folder.files()
	removed := 0
	for _, path := range paths {
		dropped := 0
		failure := s.folder.edit(path, func(t table) { dropped = drop(t) })
		if failure == nil {
			removed += dropped
		}
		err = errors.Join(err, failure)
	}
	return removed, err
}
