package clsource

import (
	"regexp"
	"slices"
	"strings"
)

// Mentions reports whether the text of the program or of a header holds any of the identifiers.
func (u *Unit) Mentions(identifiers ...string) bool {
	return slices.ContainsFunc(identifiers, func(identifier string) bool {
		word := regexp.MustCompile(`\b` + regexp.QuoteMeta(identifier) + `\b`)
		return slices.ContainsFunc(u.files, func(f *file) bool { return strings.Contains(f.text, identifier) && word.MatchString(f.text) })
	})
}
