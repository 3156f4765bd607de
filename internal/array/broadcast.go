package array

import (
	"cmp"
	"fmt"
	"slices"

	"kiln/internal/compute"
	"kiln/internal/formula"
	"kiln/internal/strided"
)

// shapeOf checks a formula's buffers, and returns the shape to which they all broadcast.
func (l *Library) shapeOf(out *compute.Buffer, operands []Operand) (shape []int, err error) {
	if len(operands) > MaxOperands {
		return nil, fmt.Errorf("an expression interpolates at most %d values, not %d", MaxOperands, len(operands))
	}
	if err := l.checkInFormula(out); err != nil {
		return nil, fmt.Errorf("out: %w", err)
	}
	found := false
	for i, operand := range operands {
		b := operand.Buffer
		switch err := l.checkInFormula(b); {
		case err != nil:
			return nil, fmt.Errorf("value %d: %w", i+1, err)
		case b == nil:
		case !found:
			shape, found = b.Shape, true
		case !slices.Equal(b.Shape, shape):
			if shape, found = strided.Broadcast(shape, b.Shape); !found {
				return nil, mismatch(operands, i)
			}
		}
	}
	if out != nil {
		shape, err = storedShape(shape, out)
	} else if !found {
		err = ErrNoBuffer
	}
	if err != nil {
		return nil, err
	}
	return shape, checkPadding(shape, out, operands)
}

// checkInFormula is checkLanes with complex numbers allowed.
func (l *Library) checkInFormula(b *compute.Buffer) error {
	if b == nil || !formula.IsComplex(b.Type) {
		return l.checkLanes(b)
	}
	return cmp.Or(b.UsableOn(l.device), l.checkType(b.Type.Scalar.Type()))
}

// storedShape returns the shape in which out takes a result: its own, or the result's if one of them is a mere row of all the elements.
func storedShape(result []int, out *compute.Buffer) ([]int, error) {
	if slices.Equal(result, out.Shape) || strided.Fills(result, out.Shape) {
		return out.Shape, nil
	}
	if (len(result) == 1 || len(out.Shape) == 1) && (strided.Walk{Shape: result}).Count() == out.Length {
		return result, nil
	}
	return nil, fmt.Errorf("the result has shape %s, but out has shape %s", strided.Format(result), strided.Format(out.Shape))
}

// checkPadding fails unless the padding of three-lane vectors goes only to the result's padding.
func checkPadding(shape []int, out *compute.Buffer, operands []Operand) error {
	for i, operand := range operands {
		if !operand.hasPadding() {
			continue
		}
		b := operand.Buffer
		repeated := b.Length != strided.Walk{Shape: shape}.Count()
		if out != nil && !out.HasPadding() || repeated && b.Shape[len(b.Shape)-1]%4 != 0 {
			return fmt.Errorf("value %d: %w", i+1, paddingError(b))
		}
	}
	return nil
}

// mismatch names an earlier operand whose shape does not broadcast with that of operand i.
func mismatch(operands []Operand, i int) error {
	shape := operands[i].Buffer.Shape
	other := slices.IndexFunc(operands, func(o Operand) bool {
		if o.Buffer == nil {
			return false
		}
		_, fits := strided.Broadcast(o.Buffer.Shape, shape)
		return !fits
	})
	return fmt.Errorf("the shapes do not broadcast: value %d has shape %s, but value %d has shape %s",
		other+1, strided.Format(operands[other].Buffer.Shape), i+1, strided.Format(shape))
}
