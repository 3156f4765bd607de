package tests

import (
	"flag"
	"fmt"
	"strings"
	"testing"

	"kiln/internal/testenv"
)

var (
	shapesSeed  = flag.Int("shapes.seed", 1, "the seed of the views and formulas that are compared with NumPy")
	shapesCount = flag.Int("shapes.count", 30, "the cases for each kind of operation and type")
	shapesTypes = flag.String("shapes.types", "float32,complex64", "NumPy's names for the types to try, with commas")
)

func TestShapesAgainstNumPy(t *testing.T) {
	python, kiln := testenv.Python(t), testenv.Kiln(t)
	generator, runner := find(t, "tests/numpy/shapes.py")[0], find(t, "tests/numpy/shapes.js")[0]
	testenv.EachDriver(t, func(t *testing.T, d testenv.Driver) {
		// Large cases are past the size at which transposing goes by tiles.
		folder, large := t.TempDir(), 66000
		if d.Name == "oclgrind" {
			large = 0
		}
		run(t, folder, nil, python, generator, folder, fmt.Sprint(*shapesSeed), fmt.Sprint(*shapesCount), fmt.Sprint(large), *shapesTypes)
		if output := run(t, folder, d.Env(), kiln, runner, folder); !strings.Contains(output, "cases agree") {
			t.Fatal(output)
		}
	})
}
