package cli

import (
	"path/filepath"
	"slices"
	"strings"

	"kiln/internal/usage"
)

var (
	scriptEndings = []string{".js", ".mjs", ".cjs", ".ts", ".mts", ".cts"}
	sourceEndings = append([]string{".cl", ".h", ".cu", ".cuh"}, scriptEndings...)
)

// checkNotSource refuses an output that is named like a script or a kernel, as when
// "kiln --trace main.js" has left the timeline's name out.
func checkNotSource(what, path string) error {
	if slices.Contains(sourceEndings, strings.ToLower(filepath.Ext(path))) {
		return usage.Errorf("%s takes the file to write, and %s is named like source code", what, path)
	}
	return nil
}
