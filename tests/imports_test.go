package tests

import (
	"slices"
	"strings"
	"testing"

	"kiln/internal/testenv"
)

// layers is the package table of docs/architecture.md, top to bottom. A package
// that it does not list is a library, whose imports count as those of its importers.
var layers = [][]string{
	{"kiln", "kiln/internal/cli", "kiln/internal/repl"},
	{"kiln/runtime"},
	{"kiln/stdlib"},
	{"kiln/bindings"},
	{"kiln/internal/workspace"},
	{"kiln/internal/array", "kiln/internal/bench", "kiln/internal/tune"},
	{"kiln/cmdbuf"},
	{"kiln/internal/compute"},
	{"kiln/internal/heap"},
	{"kiln/internal/queue", "kiln/internal/sandbox"},
	{"kiln/internal/plan"},
	{"kiln/internal/compile"},
	{"kiln/lws"},
	{"kiln/internal/devices", "kiln/internal/testenv", "kiln/internal/driver/fake"},
	backEnds,
	{"kiln/internal/driver"},
}

var backEnds = []string{"kiln/internal/driver/cuda", "kiln/internal/driver/opencl"}

func layerOf(path string) int {
	return slices.IndexFunc(layers, func(layer []string) bool { return slices.Contains(layer, path) })
}

func TestImportsRunDownTheLayers(t *testing.T) {
	listing := run(t, testenv.Root(t), nil, "go", "list", "-f", `{{.ImportPath}} {{join .Imports " "}} {{join .Deps " "}}`, "./...")
	for line := range strings.Lines(listing) {
		paths := strings.Fields(line)
		importer := paths[0]
		for _, imported := range paths[1:] {
			switch {
			case layerOf(imported) >= 0 && layerOf(imported) < layerOf(importer):
				t.Errorf("%s imports %s, which is above it", importer, imported)
			case imported == "C" && !slices.Contains(backEnds, importer):
				t.Errorf("%s uses cgo, which only back ends may", importer)
			case importer == "kiln/lws" && strings.HasPrefix(imported, "kiln/internal/driver"):
				t.Errorf("%s imports %s, but must know no driver", importer, imported)
			}
		}
	}
}
