package array

import (
	"fmt"
	"slices"

	"kiln/internal/cltype"
	"kiln/internal/compute"
	"kiln/internal/formula"
)

func shapeError(x *compute.Buffer) error {
	return fmt.Errorf("shape %v is not that of a matrix; give it one with reshape([rows, columns])", x.Shape)
}

// checkShape fails if out is a matrix of another shape. A flat buffer takes any.
func checkShape(out *compute.Buffer, shape []int) error {
	if out != nil && len(out.Shape) == 2 && len(shape) == 2 && !slices.Equal(out.Shape, shape) {
		return fmt.Errorf("the result has shape %v, but out has shape %v", shape, out.Shape)
	}
	return nil
}

// Transpose returns a matrix with its rows as columns, in out if that is not nil.
func (l *Library) Transpose(x, out *compute.Buffer) (*compute.Buffer, error) {
	from, err := l.asBits(x)
	switch {
	case err != nil:
		return nil, err
	case x.PaddedLanes && x.HasPadding():
		return nil, paddingError(x)
	case len(x.Shape) != 2:
		return nil, shapeError(x)
	case out != nil && out.Type != x.Type:
		return nil, fmt.Errorf("the result is %s, but out is %s", x.Type.Name, out.Type.Name)
	}
	rows, columns := x.Shape[0], x.Shape[1]
	o := output{given: out, elem: x.Type, shape: []int{columns, rows}, inputs: []*compute.Buffer{x}}
	if err := checkShape(out, o.shape); err != nil {
		return nil, err
	}
	return l.produce("transpose", o, func(out *compute.Buffer) error {
		if rows == 1 || columns == 1 {
			return out.Copy(x)
		}
		height, width := transposeTile(x.Type.Size, rows, columns)
		k, err := l.kernel(variant{name: "transpose", sizes: [2]int{x.Type.Size, height}}, func(s *source) {
			s.define("T", from.Type.Name, "HEIGHT", height, "WIDTH", width)
			s.include("transpose")
		})
		if err != nil {
			return err
		}
		to, err := l.asBits(out)
		if err != nil {
			return err
		}
		down := pieces(rows, height)
		return l.run(k, down*pieces(columns, width), to, from, rows, columns, down)
	})
}

// transposeTile is square, unless a long and thin matrix would leave most of a square empty.
func transposeTile(size, rows, columns int) (height, width int) {
	height, width = 64, 64
	if size > 4 {
		height, width = 32, 32
	}
	for width/2 >= columns && 2*height <= rows {
		height, width = 2*height, width/2
	}
	for height/2 >= rows && 2*width <= columns {
		height, width = height/2, 2*width
	}
	return height, width
}

// Matmul returns the product of two matrices, in out if that is not nil.
// A vector is a row on the left and a column on the right.
func (l *Library) Matmul(a, b, out *compute.Buffer) (*compute.Buffer, error) {
	if err := l.checkNumbers(a, b, out); err != nil {
		return nil, err
	}
	for _, factor := range []*compute.Buffer{a, b} {
		if len(factor.Shape) < 1 || len(factor.Shape) > 2 {
			return nil, shapeError(factor)
		}
	}
	depth, rows, columns := a.Shape[len(a.Shape)-1], 1, 1
	switch {
	case len(a.Shape) == 1 && len(b.Shape) == 1:
		return nil, fmt.Errorf("%w, or use dot() for two vectors", shapeError(a))
	case b.Shape[0] != depth:
		return nil, fmt.Errorf("shapes %v and %v do not fit: %d columns against %d rows", a.Shape, b.Shape, depth, b.Shape[0])
	}
	t, err := formula.Promote(a.Type.Scalar, b.Type.Scalar)
	if err != nil {
		return nil, err
	}
	o := output{given: out, elem: t.Type(), inputs: []*compute.Buffer{a, b}}
	if len(a.Shape) == 2 {
		rows, o.shape = a.Shape[0], append(o.shape, a.Shape[0])
	}
	if len(b.Shape) == 2 {
		columns, o.shape = b.Shape[1], append(o.shape, b.Shape[1])
	}
	if err := checkShape(out, o.shape); err != nil {
		return nil, err
	}
	return l.produce("matmul", o, func(out *compute.Buffer) error {
		if depth == 0 {
			return out.Fill(make([]byte, out.Type.Size))
		}
		return l.multiply(a, b, out, formula.Wrapping(max(t, out.Type.Scalar)), rows, columns, depth)
	})
}

// productTile returns the part of a product that one group computes.
func (l *Library) productTile(total cltype.Scalar, rows, columns, depth int) (height, width int) {
	switch {
	case columns == 1 && l.serial():
		return 16, 1
	case columns == 1 && depth > 4*l.group:
		return 1, 1
	case columns == 1:
		return l.group / 32, 1
	case l.serial():
		return 192, 64 / total.Size()
	case rows == 1:
		return 1, 16
	case total.Size() == 4 && pieces(rows, 128)*pieces(columns, 128) >= l.device.Info().ComputeUnits:
		return 128, 128
	}
	return 64, 64
}

func (l *Library) multiply(a, b, out *compute.Buffer, total cltype.Scalar, rows, columns, depth int) error {
	left, right, to := a.Type.Scalar, b.Type.Scalar, out.Type.Scalar
	height, width := l.productTile(total, rows, columns, depth)
	k, err := l.kernel(variant{name: "matmul", types: [4]cltype.Scalar{left, right, to}, sizes: [2]int{height, width}}, func(s *source) {
		s.define("A", left, "B", right, "OUT", to, "ACC", total, "HEIGHT", height, "WIDTH", width)
		s.define("LOAD_A(i)", load("a", "i", left, total), "LOAD_B(i)", load("b", "i", right, total))
		s.define("STORE(i, sum)", store("out", "i", to, "sum", total))
		s.include("matmul")
	})
	if err != nil {
		return err
	}
	return l.run(k, pieces(rows, height)*pieces(columns, width), out, a, b, rows, columns, depth)
}
