package clsource

import (
	"fmt"
	"slices"
	"strings"
)

const maxWarnings = 100

// Warnings returns those in the log of a successful build, each with its place in the user's files and its notes.
func (u *Unit) Warnings(log string) []string {
	found, seen := []string{}, map[Diagnostic]bool{}
	shown, omitted := false, 0
	log = strings.ReplaceAll(log, "\x00", "")
	for _, d := range parseLog(log) {
		u.unmirror(&d)
		located := u.locate(&d)
		if d.Severity == "note" {
			if shown && located {
				found[len(found)-1] += "\n" + d.String()
			}
			continue
		}
		// A driver that preprocesses first gives some warnings twice.
		shown = located && !seen[d]
		if seen[d] = true; shown && len(found) == maxWarnings {
			shown, omitted = false, omitted+1
		} else if shown {
			found = append(found, d.String())
		}
	}
	for line := range strings.Lines(log) {
		// These have no place, as those about an option or from the optimizer.
		line = printable(strings.TrimSpace(line))
		if strings.HasPrefix(strings.ToLower(line), "warning:") && parseLog(line) == nil && len(found) < maxWarnings && !slices.Contains(found, line) {
			found = append(found, line)
		}
	}
	if omitted > 0 {
		found = append(found, fmt.Sprintf("and %d more", omitted))
	}
	return found
}

// Name is the program's file, or the place in a script that passed its text.
func (u *Unit) Name() string {
	if r := &u.request; r.Path == "" {
		return fmt.Sprintf("%s:%d", shortPath(r.Script), r.Line)
	}
	return shortPath(u.request.Path)
}
