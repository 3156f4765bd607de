package formula

import (
	"fmt"
	"math"
	"math/big"

	"kiln/internal/cltype"
)

// Numbers gives the value of each operand that a tree mentions.
type Numbers func(operand int) Number

// evaluate computes a checked tree on the host: fractions as doubles, and integers exactly unless they have a type to wrap in.
func (n *node) evaluate(numbers Numbers) (Number, error) {
	switch n.kind {
	case literalNode:
		if n.Type == WholeNumber && n.number.Value == 0 {
			return Number{}, nil // an integer has no -0
		}
		return n.number, nil
	case operandNode:
		return numbers(n.operand), nil
	}
	var args [3]Number
	whole, huge := true, false
	for i, arg := range n.args {
		value, err := arg.evaluate(numbers)
		if err != nil {
			return value, err
		}
		if n.kind == castNode {
			return value.converted(arg.Scalar, n.Scalar), nil
		}
		switch role := n.op.role(i); {
		case role == condition:
			value = value.truth()
		case !value.IsWhole() && (role == count || n.op.floats == ""):
			return value, fmt.Errorf("%s takes whole numbers, not %v", n.name, value.Value)
		}
		args[i], whole, huge = value, whole && value.IsWhole(), huge || value.Magnitude != 0
	}
	name := n.name
	if n.op == &square {
		name, args[1] = "*", args[0]
	}
	if t := n.common; whole && n.op.integers != "" && (huge || !t.Scalar.IsFloat()) {
		if exact := onIntegers(name, t, args[0].big(), args[1].big(), args[2].big()); exact != nil {
			if t.Weak || t.Scalar.IsFloat() {
				return numberOf(exact), nil
			}
			return numberOf(wrapped(exact, t.Scalar)), nil
		}
	}
	return Number{Value: onDoubles()[name](args[0].Value, args[1].Value, args[2].Value)}, nil
}

func (n Number) truth() Number { return Number{Value: indicator(n.Value != 0)} }

// converted is what a conversion in a formula gives, except that floating types do not round.
func (n Number) converted(from, to cltype.Scalar) Number {
	switch {
	case to.IsFloat():
		return Number{Value: n.Value}
	case math.IsNaN(n.Value):
		return Number{}
	case from.IsFloat():
		return numberOf(saturated(n.big(), to))
	}
	return numberOf(wrapped(n.big(), to))
}

// big cuts the number towards zero. NaN gives 0.
func (n Number) big() *big.Int {
	whole := new(big.Int).SetUint64(n.Magnitude)
	switch {
	case n.Magnitude == 0 && !math.IsNaN(n.Value):
		big.NewFloat(min(max(n.Value, -math.MaxFloat64), math.MaxFloat64)).Int(whole)
	case n.Value < 0:
		whole.Neg(whole)
	}
	return whole
}

// numberOf rounds an integer that is past 64 bits.
func numberOf(x *big.Int) Number {
	if x.BitLen() <= 64 {
		return Whole(x.Sign() < 0, new(big.Int).Abs(x).Uint64())
	}
	value, _ := x.Float64()
	return Number{Value: value}
}

// span returns an integer type's least value, and how many values it has.
func span(t cltype.Scalar) (least, count *big.Int) {
	least, count = new(big.Int), new(big.Int).Lsh(big.NewInt(1), uint(8*t.Size()))
	if t.IsSigned() {
		least.Neg(least.Rsh(count, 1))
	}
	return least, count
}

func wrapped(x *big.Int, t cltype.Scalar) *big.Int {
	least, count := span(t)
	return x.Add(x.Mod(x.Sub(x, least), count), least)
}

func saturated(x *big.Int, t cltype.Scalar) *big.Int {
	least, count := span(t)
	return lesser(greater(x, least), count.Sub(count.Add(count, least), big.NewInt(1)))
}
