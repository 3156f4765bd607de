package formula

import (
	"errors"
	"fmt"

	"kiln/internal/cltype"
)

// Type is the type of a value. A number's is weak: it gives way to the type that the number meets.
type Type struct {
	Scalar cltype.Scalar
	Weak   bool
}

// The weak types.
var (
	WholeNumber = Type{cltype.Long, true}
	Fraction    = Type{cltype.Float, true}
)

// Of returns the type of a buffer's elements.
func Of(s cltype.Scalar) Type { return Type{Scalar: s} }

// Promote returns the type in which elements of two types meet.
func Promote(a, b cltype.Scalar) (cltype.Scalar, error) {
	small, large := min(a, b), max(a, b)
	switch {
	case large == cltype.Half && !small.IsFloat() && small.Size() > 1:
		return cltype.Float, nil
	case large.IsFloat() || large.IsSigned() || !small.IsSigned():
		return large, nil
	case large == cltype.ULong:
		return cltype.None, fmt.Errorf("no type holds both %s and ulong; convert one with long() or ulong()", small)
	}
	// The signed type of twice the size follows each unsigned one.
	return large + 1, nil
}

// meet extends Promote to numbers. Integers and a fraction meet in floating.
func meet(a, b Type, floating cltype.Scalar) (Type, error) {
	if a.Weak && !b.Weak {
		a, b = b, a
	}
	switch {
	case a.Weak:
		return Type{max(a.Scalar, b.Scalar), true}, nil
	case !b.Weak:
		common, err := Promote(a.Scalar, b.Scalar)
		return Of(common), err
	case b == Fraction && !a.Scalar.IsFloat():
		return Of(floating), nil
	}
	return a, nil
}

// Computed is the type in which values of type s are held and computed: half is only for storage.
func Computed(s cltype.Scalar) cltype.Scalar {
	if s == cltype.Half {
		return cltype.Float
	}
	return s
}

// Wrapping is the type in which sums and products of s overflow without undefined behaviour.
func Wrapping(s cltype.Scalar) cltype.Scalar {
	switch {
	case s.IsFloat():
		return Computed(s)
	case s.Size() == 8:
		return cltype.ULong
	}
	return cltype.UInt
}

// Convert spells a value as another type. Integers wrap; floats are cut towards zero and saturate.
func Convert(value string, from, to cltype.Scalar) string {
	switch {
	case Computed(from) == Computed(to):
		return value
	case from.IsFloat() && !to.IsFloat():
		return fmt.Sprintf("SATURATE(%s, %s)", to, value)
	}
	return fmt.Sprintf("(%s)(%s)", Computed(to), value)
}

// check sets the types of a tree, from the leaves up.
func (c *compiler) check(n *node) error {
	for _, arg := range n.args {
		if err := c.check(arg); err != nil {
			return err
		}
	}
	switch n.kind {
	case operandNode:
		n.Type = c.Operands[n.operand]
	case applyNode:
		if err := c.checkApplication(n); err != nil {
			return c.errorAt(n.at, "%s: %w", n.name, err)
		}
	}
	return nil
}

func (c *compiler) checkApplication(n *node) (err error) {
	if n.name == "**" {
		choosePower(n)
	}
	op := n.op
	n.common = WholeNumber
	for i, arg := range n.args {
		switch op.role(i) {
		case shared:
			n.common, err = meet(n.common, arg.Type, c.floating)
		case count:
			if arg.Scalar.IsFloat() {
				err = errors.New("the second operand must be an integer; convert it with int()")
			} else if n.common == WholeNumber && op.floats == "" {
				n.common = arg.Type
			}
		}
		if err != nil {
			return err
		}
	}
	if op.integers == "" {
		n.common, err = meet(n.common, Fraction, c.floating)
	} else if op.floats == "" && n.common.Scalar.IsFloat() {
		err = errors.New("it takes integers; convert the operands with int()")
	}
	if n.Type = n.common; op.isTest {
		n.Type = WholeNumber
	}
	return err
}

// choosePower multiplies where that is exact: for a square, and for an integer to a whole literal power.
func choosePower(n *node) {
	base, exponent := n.args[0], n.args[1]
	if exponent.kind != literalNode || exponent.Type != WholeNumber {
		return
	}
	if power := exponent.number.Value; power == 2 {
		n.op, n.args = &square, n.args[:1]
	} else if power >= 0 && !base.Scalar.IsFloat() {
		n.op = &integerPower
	}
}
