package formula

import (
	"errors"
	"slices"

	"kiln/internal/cltype"
)

// ErrComplexStored means that a complex value was to be stored as a real one.
var ErrComplexStored = errors.New("the value is complex, and would lose its imaginary part; take its real(), imag() or abs()")

// IsComplex reports whether formulas take elements of a type as complex numbers.
func IsComplex(t *cltype.Type) bool {
	return t.Lanes == 2 && (t.Scalar == cltype.Float || t.Scalar == cltype.Double)
}

// realValued are the functions of a complex number that give a real one.
var realValued = []string{"real", "imag", "abs", "arg"}

// involvesComplex reports whether an application makes a complex value, or computes with one.
func (n *node) involvesComplex() bool {
	return n.name == "complex" || slices.ContainsFunc(n.sharedArgs(), func(arg *node) bool { return arg.Complex })
}

func (c *compiler) checkComplex(n *node) (err error) {
	if n.name == "**" || n.name == "pow" {
		n.op = operations()["**"]
	}
	switch {
	case c.Names != nil:
		return errors.New("this formula cannot use complex numbers")
	case n.name == "complex" && (n.args[0].Complex || n.args[1].Complex):
		return errors.New("it takes the real and the imaginary part, which are not complex themselves")
	case !takesComplex(n.name):
		return errors.New("it takes no complex numbers; take their real(), imag() or abs() first")
	}
	common, floating := Fraction, c.floating
	for _, arg := range n.sharedArgs() {
		if arg.bits == 64 {
			floating = cltype.Double
		}
		part := arg.Type
		if part.Complex = false; part.Weak {
			continue
		}
		if common, err = meet(common, part, floating); err != nil {
			return err
		}
	}
	if common.mixed {
		common = Of(floating)
	}
	common.Scalar = Computed(common.Scalar)
	switch n.common, n.Type = common, common; {
	case n.op.isTest:
		n.Type = WholeNumber
	case !slices.Contains(realValued, n.name):
		n.Complex = true
	}
	return nil
}

// complexValue is value for a complex result. A real value gets an imaginary part of zero.
func (c *compiler) complexValue(n *node, want cltype.Scalar) pair {
	if !n.Complex {
		return pair{re: c.value(n, want)}
	}
	have := n.Scalar
	if n.Weak {
		have = want
	}
	var z pair
	switch n.kind {
	case operandNode:
		name := c.emit(n, have)
		z = pair{c.assign(have, name+".x"), c.assign(have, name+".y")}
	case castNode:
		z = c.complexValue(n.args[0], have)
	default:
		z = c.complexApplication(n, have)
	}
	if have == want {
		return z
	}
	z = arithmetic{c, have}.whole(z)
	return pair{c.assign(want, Convert(z.re, have, want)), c.assign(want, Convert(z.im, have, want))}
}

// complexApplication computes in t. A result that is real, or a truth, is in re.
func (c *compiler) complexApplication(n *node, t cltype.Scalar) pair {
	a := arithmetic{c, t}
	z := c.complexValue(n.args[0], t)
	if len(n.args) == 1 {
		return complexUnary[n.name](a, a.whole(z))
	}
	if exponent := n.args[1]; n.op == operations()["**"] && exponent.isSmallWhole() {
		return a.wholePower(a.whole(z), int(exponent.number.Value))
	}
	w := c.complexValue(n.args[1], t)
	if n.name == "select" {
		return a.choose(c.condition(n.args[2]), a.whole(w), a.whole(z))
	}
	return complexBinary[n.name](a, z, w)
}

// isSmallWhole marks the exponents for which multiplying is better than a logarithm.
func (n *node) isSmallWhole() bool {
	return n.kind == literalNode && n.Type == WholeNumber && max(n.number.Value, -n.number.Value) < 100
}

func takesComplex(name string) bool {
	return name == "select" || complexUnary[name] != nil || complexBinary[name] != nil
}
