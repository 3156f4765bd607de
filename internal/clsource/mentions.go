package clsource

import (
	"slices"
	"strings"
)

// Mentions reports whether the text of the program or of a header holds any of the names.
func (u *Unit) Mentions(names ...string) bool {
	return slices.ContainsFunc(u.files, func(f *file) bool {
		return slices.ContainsFunc(names, func(name string) bool { return strings.Contains(f.text, name) })
	})
}
