package tests

import (
	"cmp"
	"flag"
	"fmt"
	"strings"
	"testing"

	"kiln/internal/testenv"
)

var (
	shapesSeed  = flag.Int("shapes.seed", 1, "the seed of the views and formulas that are compared with NumPy")
	shapesCount = flag.Int("shapes.count", 30, "the cases for each kind of operation and type")
	shapesTypes = flag.String("shapes.types", "", "NumPy's names for the types to try, with commas")
)

func TestShapesAgainstNumPy(t *testing.T) {
	python, kiln := testenv.Python(t), testenv.Kiln(t)
	generator, runner := find(t, "tests/numpy/shapes.py")[0], find(t, "tests/numpy/shapes.js")[0]
	testenv.EachDriver(t, func(t *testing.T, d testenv.Driver) {
		// Large cases are past the size at which transposing goes by tiles.
		folder, large, types := t.TempDir(), 66000, "float32,complex64"
		switch d.Name {
		case "oclgrind":
			large = 0
		case "system", "pocl7":
			types = "float32" // PoCL takes seconds to build each complex formula here
		}
		run(t, folder, nil, python, generator, folder, fmt.Sprint(*shapesSeed), fmt.Sprint(*shapesCount), fmt.Sprint(large), cmp.Or(*shapesTypes, types))
		if output := run(t, folder, d.Env(), kiln, runner, folder); !strings.Contains(output, "cases agree") {
			t.Fatal(output)
		}
	})
}
