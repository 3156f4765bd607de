package array

import (
	"encoding/binary"
	"errors"
	"fmt"
	"slices"

	"kiln/internal/cltype"
	"kiln/internal/compute"
	"kiln/internal/formula"
)

// MaxOperands is the most values that one expression interpolates.
const MaxOperands = 100

// Operand is an interpolated value: a buffer or, if that is nil, a number.
type Operand struct {
	Buffer *compute.Buffer
	Number formula.Number
}

func (o Operand) formulaType() formula.Type {
	if o.Buffer != nil {
		return formula.Of(o.Buffer.Type.Scalar)
	}
	return o.Number.Type()
}

func (o Operand) hasPadding() bool { return o.Buffer != nil && o.Buffer.HasPadding() }

// Expr evaluates an expression for each element, into out or, if that is nil, a new buffer.
// parts is the text around the operands.
func (l *Library) Expr(out *compute.Buffer, parts []string, operands []Operand) (*compute.Buffer, error) {
	return l.evaluate("expr", output{given: out}, parts, operands)
}

// Arange returns 0, 1, 2 and so on, in a shape.
func (l *Library) Arange(t *cltype.Type, shape []int) (*compute.Buffer, error) {
	if err := l.checkType(t); err != nil {
		return nil, err
	}
	out, err := l.newResult(t, shape)
	if err != nil {
		return nil, err
	}
	_, err = l.evaluate("arange", output{given: out}, []string{"i"}, nil)
	return new(output).kept(out, err)
}

func (l *Library) evaluate(kind string, o output, parts []string, operands []Operand) (*compute.Buffer, error) {
	model, err := l.modelOf(o.given, operands)
	if err != nil {
		return nil, err
	}
	f, err := l.formula(parts, nil, operands, scalarOf(o.given, cltype.None))
	if err != nil {
		return nil, err
	}
	s := step{l, f, operands, o.given}
	if s.out == nil {
		if s.out, err = l.newResult(f.Result.Type(), model.Shape); err != nil {
			return nil, err
		}
		s.out.PaddedLanes = slices.ContainsFunc(operands, Operand.hasPadding)
	}
	return o.kept(s.out, l.entry(kind, s.issue))
}

// modelOf checks the buffers, and returns one that has the result's shape.
func (l *Library) modelOf(out *compute.Buffer, operands []Operand) (*compute.Buffer, error) {
	if len(operands) > MaxOperands {
		return nil, fmt.Errorf("an expression interpolates at most %d values, not %d", MaxOperands, len(operands))
	}
	if err := l.checkLanes(out); err != nil {
		return nil, fmt.Errorf("out: %w", err)
	}
	model, modelAt := out, 0
	for i, operand := range operands {
		b := operand.Buffer
		switch err := l.checkLanes(b); {
		case err != nil:
			return nil, fmt.Errorf("value %d: %w", i+1, err)
		case b == nil:
		case out != nil && b.HasPadding() && !out.HasPadding():
			return nil, fmt.Errorf("value %d: %w", i+1, paddingError(b))
		case model == nil || out == nil && model.Length == 1 && b.Length != 1:
			model, modelAt = b, i
		case b.Length != model.Length && b.Length != 1:
			other := "out"
			if out == nil {
				other = fmt.Sprint("value ", modelAt+1)
			}
			return nil, fmt.Errorf("the lengths differ: value %d has %d elements, but %s has %d", i+1, b.Length, other, model.Length)
		}
	}
	if model == nil {
		return nil, ErrNoBuffer
	}
	return model, nil
}

// ErrNoBuffer means that nothing says how long an expression's result is.
var ErrNoBuffer = errors.New("there is no buffer to take the length from; interpolate one, or use expr.into(out)")

// formula compiles an expression once for each combination of types.
func (l *Library) formula(parts, names []string, operands []Operand, result cltype.Scalar) (*formula.Formula, error) {
	key := l.key[:0]
	key = append(key, byte(result), byte(len(names)), byte(len(operands)))
	for i := range operands {
		t := operands[i].formulaType()
		key = append(key, byte(t.Scalar), byte(bit(t.Weak)))
	}
	for _, part := range parts {
		key = append(binary.AppendUvarint(key, uint64(len(part))), part...)
	}
	l.key = key
	if f := l.formulas[string(key)]; f != nil {
		return f, nil
	}
	request := formula.Request{Parts: parts, Names: names, Result: result, Associative: names != nil, NoDouble: !l.hasDouble()}
	for i := range operands {
		request.Operands = append(request.Operands, operands[i].formulaType())
	}
	f, err := formula.Compile(request)
	if err != nil {
		return nil, err
	}
	if f.UsesDouble {
		if err := l.checkType(cltype.Double.Type()); err != nil {
			return nil, fmt.Errorf("%w, which this formula needs; convert its integers with float(), or pass BigInts", err)
		}
	}
	l.formulas.put(string(key), f)
	return f, nil
}
