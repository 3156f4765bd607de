package array

import (
	"fmt"
	"testing"

	"kiln/internal/cltype"
	"kiln/internal/compute"
)

func (t trial) side() int {
	if simulated() {
		return []int{0, 1, 2, 9, 67}[t.IntN(5)]
	}
	return []int{0, 1, 2, 17, 64, 131, 1 + t.IntN(300)}[t.IntN(7)]
}

func (t trial) matrix(a numbers, rows, columns int) *compute.Buffer {
	return t.made(t.upload(a).Reshape(rows, columns))
}

func TestTranspose(t *testing.T) {
	property(t, []cltype.Scalar{cltype.Char, cltype.Float, cltype.ULong}, func(t trial, elem cltype.Scalar) {
		t.checkTranspose(elem, t.side(), t.side())
	})
}

func TestTransposeOfThinShapes(t *testing.T) {
	eachShape(t, []cltype.Scalar{cltype.Float}, func(t *testing.T, l *Library, elem cltype.Scalar) {
		fixedTrial(t, l).checkTranspose(elem, 2503, 3)
		fixedTrial(t, l).checkTranspose(elem, 2, 4099)
	})
}

func (t trial) checkTranspose(elem cltype.Scalar, rows, columns int) {
	a, want := t.wild(elem, rows*columns), zeros(elem, rows*columns)
	for i := range a.len() {
		copy(want.at(i%columns*rows+i/columns), a.at(i))
	}
	x := t.matrix(a, rows, columns)
	t.equal("a new matrix", t.download(t.made(t.Transpose(x, nil))), want)
	t.equal("in place", t.download(t.made(t.Transpose(x, t.made(x.Reshape(columns, rows))))), want)
}

func (t trial) checkProduct(elem cltype.Scalar, rows, depth, columns int) {
	a, b, want := t.tame(elem, rows*depth), t.tame(elem, depth*columns), zeros(elem, rows*columns)
	column := zeros(elem, depth)
	for c := range columns {
		for k := range depth {
			copy(column.at(k), b.at(k*columns+c))
		}
		for r := range rows {
			copy(want.at(r*columns+c), runningSums(elem, a.slice(r*depth, (r+1)*depth), &column).at(depth))
		}
	}
	t.equal(fmt.Sprint("the product of sizes ", rows, depth, columns), t.download(t.made(t.Matmul(t.matrix(a, rows, depth), t.matrix(b, depth, columns), nil))), want)
}

func TestMatmul(t *testing.T) {
	property(t, []cltype.Scalar{cltype.Short, cltype.Float, cltype.Double}, func(t trial, elem cltype.Scalar) {
		t.checkProduct(elem, t.side(), t.side(), t.side())
	})
}

func TestMatmulOfLargeShapes(t *testing.T) {
	eachShape(t, []cltype.Scalar{cltype.Float}, func(t *testing.T, l *Library, elem cltype.Scalar) {
		trial := fixedTrial(t, l)
		trial.checkProduct(elem, 5, 1301, 1)
		trial.checkProduct(elem, 3, 523, 5)
		trial.checkProduct(elem, 1, 301, 37)
		// This has a large tile for each compute unit.
		trial.checkProduct(elem, 131, 19, 64*l.device.Info().ComputeUnits+3)
	})
}
