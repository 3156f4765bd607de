package cache

import (
	"encoding/hex"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

const (
	pendingSuffix = ".tmp"
	// A pending file this old was left by a process that was killed.
	abandonedAfter = time.Hour
	// Other processes add entries too, so the folder is counted again every so many puts.
	recountEvery = 64
)

type usage struct{ bytes, entries int64 }

func (u *usage) add(bytes, entries int64) {
	u.bytes += bytes
	u.entries += entries
}

func (u *usage) exceeds(limit usage) bool { return u.bytes > limit.bytes || u.entries > limit.entries }

// account notes a new entry and keeps the folder within its bounds.
func (c *Cache) account(size int64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.used.add(size, 1)
	if c.puts%recountEvery == 0 || c.used.exceeds(c.limit) {
		c.trim()
	}
	c.puts++
}

// trim makes a tenth more room than it must, so that a full cache is not listed at every put.
func (c *Cache) trim() {
	entries := c.list()
	c.used = usage{}
	for _, entry := range entries {
		c.used.add(entry.Size(), 1)
	}
	if !c.used.exceeds(c.limit) {
		return
	}
	slices.SortFunc(entries, func(a, b fs.FileInfo) int { return a.ModTime().Compare(b.ModTime()) })
	target := usage{bytes: c.limit.bytes - c.limit.bytes/10, entries: c.limit.entries - c.limit.entries/10}
	for _, entry := range entries {
		if !c.used.exceeds(target) {
			break
		}
		_ = os.Remove(filepath.Join(c.dir, entry.Name()))
		c.used.add(-entry.Size(), -1)
	}
}

// list returns the entries and removes abandoned pending files. Anything else in the folder is left alone.
func (c *Cache) list() []fs.FileInfo {
	found, _ := os.ReadDir(c.dir)
	var entries []fs.FileInfo
	for _, file := range found {
		stem, _, _ := strings.Cut(file.Name(), ".")
		if key, err := hex.DecodeString(stem); err != nil || len(key) != len(Key{}) {
			continue
		}
		info, err := file.Info()
		switch {
		case err != nil:
		case file.Name() == stem+suffix:
			entries = append(entries, info)
		case strings.HasSuffix(file.Name(), pendingSuffix) && time.Since(info.ModTime()) > abandonedAfter:
			_ = os.Remove(filepath.Join(c.dir, file.Name()))
		}
	}
	return entries
}
