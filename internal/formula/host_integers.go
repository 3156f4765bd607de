package formula

import (
	"math/big"
	"math/bits"
)

// onIntegers is an operation on integers that meet in t, before it wraps. It may change its arguments.
// It returns nil where the operation on doubles serves as well.
func onIntegers(name string, t Type, a, b, c *big.Int) *big.Int {
	switch name {
	case "+":
		return a.Add(a, b)
	case "-":
		return a.Sub(a, b)
	case "*":
		return a.Mul(a, b)
	case "**":
		return power(a, b, t)
	case "%", "//", "mod":
		return divide(name, a, b)
	case "unary -":
		return a.Neg(a)
	case "abs":
		return a.Abs(a)
	case "min":
		return lesser(a, b)
	case "max":
		return greater(a, b)
	case "clamp":
		return lesser(greater(a, b), c)
	case "select":
		return [...]*big.Int{a, b}[c.Sign()]
	case "floor", "ceil", "trunc", "round", "rint", "real", "conj":
		return a
	case "==", "!=", "<", "<=", ">", ">=":
		return big.NewInt(int64(onDoubles()[name](float64(a.Cmp(b)), 0, 0)))
	}
	return onBits(name, t, a, b)
}

func onBits(name string, t Type, a, b *big.Int) *big.Int {
	width := uint(8 * t.Scalar.Size())
	pattern := wrapped(new(big.Int).Set(a), Wrapping(t.Scalar)).Uint64() << (64 - width) >> (64 - width)
	shift := width
	if b.IsUint64() {
		shift = uint(min(b.Uint64(), uint64(width)))
	}
	switch name {
	case "unary ~":
		return a.Not(a)
	case "&":
		return a.And(a, b)
	case "|":
		return a.Or(a, b)
	case "^":
		return a.Xor(a, b)
	case "<<":
		if shift == width {
			return new(big.Int)
		}
		return a.Lsh(a, shift)
	case ">>":
		return a.Rsh(a, shift)
	case "popcount":
		return big.NewInt(int64(bits.OnesCount64(pattern)))
	case "clz":
		return big.NewInt(int64(width) - int64(bits.Len64(pattern)))
	case "rotate":
		by := uint(b.Mod(b, big.NewInt(int64(width))).Uint64())
		return wrapped(a.SetUint64(pattern<<by|pattern>>(width-by)), t.Scalar)
	case "mul_hi":
		return a.Rsh(a.Mul(a, b), width)
	case "add_sat":
		return saturated(a.Add(a, b), t.Scalar)
	case "sub_sat":
		return saturated(a.Sub(a, b), t.Scalar)
	case "hadd":
		return a.Rsh(a.Add(a, b), 1)
	case "rhadd":
		return a.Rsh(a.Add(a.Add(a, b), big.NewInt(1)), 1)
	}
	return nil
}

func power(base, exponent *big.Int, t Type) *big.Int {
	if !t.Weak {
		_, count := span(t.Scalar)
		return base.Exp(base, exponent, count)
	}
	if exponent.Cmp(big.NewInt(64)) > 0 {
		return nil
	}
	return base.Exp(base, exponent, nil)
}

func divide(name string, a, b *big.Int) *big.Int {
	if b.Sign() == 0 {
		return b
	}
	quotient, rest := a.QuoRem(a, b, new(big.Int))
	if name != "%" && rest.Sign()*b.Sign() < 0 {
		quotient.Sub(quotient, big.NewInt(1))
		rest.Add(rest, b)
	}
	if name == "//" {
		return quotient
	}
	return rest
}

func lesser(a, b *big.Int) *big.Int {
	if a.Cmp(b) < 0 {
		return a
	}
	return b
}

func greater(a, b *big.Int) *big.Int {
	if a.Cmp(b) > 0 {
		return a
	}
	return b
}
