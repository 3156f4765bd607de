package array

import (
	"cmp"
	"fmt"
	"math/bits"

	"kiln/internal/compute"
)

func shapeError(x *compute.Buffer) error {
	return fmt.Errorf("shape %v is not that of a matrix; give it one with reshape([rows, columns]), or reorder its axes with permute()", x.Shape)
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
	}
	rows, columns := x.Shape[0], x.Shape[1]
	o := output{given: out, elem: x.Type, shape: []int{columns, rows}, inputs: []*compute.Buffer{x}}
	if err := cmp.Or(checkSameType(out, x.Type), checkShape(out, o.shape)); err != nil {
		return nil, err
	}
	return l.produce("transpose", o, func(out *compute.Buffer) error {
		if rows == 1 || columns == 1 || !x.Contiguous() {
			turned, err := x.Permute(1, 0)
			if err != nil {
				return err
			}
			return out.Copy(turned)
		}
		height, width := transposeTile(x.Type.Size, rows, columns)
		k, err := l.kernel(variant{name: "transpose", sizes: [2]int{x.Type.Size}}, func(s *source) {
			s.define("T", from.Type.Name, "AREA", height*width)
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
		return l.run(k, down*pieces(columns, width), to, from, rows, columns, down, bits.TrailingZeros(uint(height)), bits.TrailingZeros(uint(width)))
	})
}

// transposeTile is square, unless a long and thin matrix would leave most of a square empty.
func transposeTile(size, rows, columns int) (height, width int) {
	height, width = 64, 64
	if size > 4 {
		height, width = 32, 32
	}
	for width/2 >= columns && width > 2 && 2*height <= rows {
		height, width = 2*height, width/2
	}
	for height/2 >= rows && 2*width <= columns {
		height, width = height/2, 2*width
	}
	return height, width
}
