// Package spell words the error for a name that is not among the known ones.
package spell

import (
	"fmt"
	"strings"

	"github.com/agnivade/levenshtein"
)

const (
	longestName = 100
	mostListed  = 20
)

// Unknown reports that name is no known what, with the nearest spelling or else the choices.
func Unknown(what, name string, known []string) error {
	if len(name) > longestName {
		name = strings.ToValidUTF8(name[:longestName], "") + "…"
	}
	nearest, limit := "", max(2, len(name)/3)+1
	for _, candidate := range known {
		if distance := levenshtein.ComputeDistance(strings.ToLower(name), strings.ToLower(candidate)); distance < limit {
			nearest, limit = candidate, distance
		}
	}
	switch {
	case nearest != "":
		return fmt.Errorf("unknown %s %q; did you mean %q?", what, name, nearest)
	case len(known) == 0:
		return fmt.Errorf("unknown %s %q; there are none", what, name)
	case len(known) > mostListed:
		known = append(known[:mostListed:mostListed], "…")
	}
	return fmt.Errorf("unknown %s %q; choose from %s", what, name, strings.Join(known, ", "))
}
