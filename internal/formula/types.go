package formula

import (
	"fmt"

	"kiln/internal/cltype"
)

// Type is the type of a value. A number's is weak: it gives way to the type that the number meets.
type Type struct {
	Scalar cltype.Scalar
	Weak   bool
	// Complex marks a real and an imaginary part, each a Scalar.
	Complex bool
	// mixed marks integers of up to 32 bits that have met a Real. A double holds both exactly,
	// but gives way to floating types as the integers would.
	mixed bool
}

// The weak types.
var (
	// WholeNumber is an integer literal or a BigInt.
	WholeNumber = Type{Scalar: cltype.Long, Weak: true}
	// Fraction is a literal with a point or an exponent.
	Fraction = Type{Scalar: cltype.Float, Weak: true}
	// Real is a script's number, which may be whole at one call and not at the next.
	Real = Type{Scalar: cltype.Double, Weak: true}
	// WholeReal is an operand that is a Real, and whole at this call.
	WholeReal = Type{Scalar: cltype.ULong, Weak: true}
)

var mixed = Type{Scalar: cltype.Double, mixed: true}

// Of returns the type of a buffer's elements.
func Of(s cltype.Scalar) Type { return Type{Scalar: s} }

// Elements returns the type of a buffer that holds such values.
func (t Type) Elements() *cltype.Type {
	if t.Complex {
		return cltype.Builtin(t.Scalar.String() + "2")
	}
	return t.Scalar.Type()
}

func (t Type) isFloating() bool { return !t.Weak && !t.mixed && t.Scalar.IsFloat() }

func (t Type) isInteger() bool { return !t.Weak && !t.Scalar.IsFloat() }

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
	if a.Weak && !b.Weak || b.mixed {
		a, b = b, a
	}
	switch {
	case a.Weak:
		return Type{Scalar: max(a.Scalar, b.Scalar), Weak: true}, nil
	case a.mixed && b.isFloating():
		return Of(max(b.Scalar, cltype.Float)), nil
	case a.mixed || b == Real && !a.Scalar.IsFloat():
		return mixed, nil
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
