package array

import (
	"math"
	"slices"
	"testing"

	"kiln/internal/cltype"
	"kiln/internal/compute"
	"kiln/internal/formula"
)

// runningSums adds up a, or its products with b, in plain Go.
func runningSums(t cltype.Scalar, a numbers, b *numbers) numbers {
	sums, whole, real := zeros(t, a.len()+1), uint64(0), 0.0
	for i := range a.len() {
		if b == nil {
			whole, real = whole+a.bits(i), real+a.float(i)
		} else {
			whole, real = whole+a.bits(i)*b.bits(i), real+a.float(i)*b.float(i)
		}
		if sums.setBits(i+1, whole); t.IsFloat() {
			sums.setFloat(i+1, real)
		}
	}
	return sums
}

func (a numbers) slice(begin, end int) numbers {
	return numbers{a.Scalar, a.bytes[begin*a.Size() : end*a.Size()]}
}

// plusZero turns -0 into 0.
func (a numbers) plusZero() numbers {
	for i := range a.len() {
		if a.float(i) == 0 {
			a.setBits(i, 0)
		}
	}
	return a
}

func TestSumAndDot(t *testing.T) {
	property(t, someTypes, func(t trial, elem cltype.Scalar) {
		n, total := t.length(), summed(elem, nil)
		a, b := t.tame(elem, n), t.tame(elem, n)
		x, y := t.upload(a), t.upload(b)
		t.equal("sum", t.reduced(t.Reduce(Sum, x, nil)), runningSums(total, a, nil).slice(n, n+1))
		t.equal("dot", t.reduced(t.Dot(x, y, nil)).plusZero(), runningSums(total, a, &b).slice(n, n+1))
	})
}

func TestExtremes(t *testing.T) {
	property(t, []cltype.Scalar{cltype.Short, cltype.Double}, func(t trial, elem cltype.Scalar) {
		a := t.wild(elem, max(1, t.length()))
		if keepsNaN := t.IntN(3) == 0; !keepsNaN {
			for i := range a.len() {
				if math.IsNaN(a.float(i)) || t.IntN(500) > 0 {
					a.setFloat(i, float64(t.IntN(2000)-1000))
				}
			}
		}
		x, least, greatest := t.upload(a), 0, 0
		for i := range a.len() {
			if a.less(greatest, i) {
				greatest = i
			}
			if a.less(i, least) {
				least = i
			}
		}
		if math.IsNaN(a.float(greatest)) {
			least = greatest
		}
		for kind, index := range map[Reduction]int{Min: least, Max: greatest} {
			t.equal(string(kind), t.reduced(t.Reduce(kind, x, nil)).plusZero(), a.slice(index, index+1).plusZero())
			if got := t.reduced(t.Reduce("arg"+kind, x, nil)).bits(0); got != uint64(index) {
				t.Fatalf("arg%s is %d, want %d", kind, got, index)
			}
		}
	})
}

func TestFoldKeepsOrder(t *testing.T) {
	// Each element is the map x*m + c, with m in its upper half. Composing maps is associative but not commutative.
	const compose = "((a >> 16) * (b >> 16) << 16) | ((a & 65535) * (b >> 16) + b) & 65535"
	property(t, []cltype.Scalar{cltype.UInt}, func(t trial, elem cltype.Scalar) {
		a, want := t.tame(elem, t.length()), zeros(elem, 1)
		m, c := uint64(3), uint64(5)
		for i := range a.len() {
			a.setBits(i, a.bits(i)|1<<16)
			m, c = m*(a.bits(i)>>16), c*(a.bits(i)>>16)+a.bits(i)
		}
		want.setBits(0, m<<16|c&65535)
		t.equal("the composition", t.reduced(t.ReduceAll(Reducing{Kind: Custom, Operation: compose, Initial: &formula.Number{Value: 3<<16 | 5}}, t.upload(a), nil)), want)
	})
}

func TestScan(t *testing.T) {
	property(t, someTypes, func(t trial, elem cltype.Scalar) {
		n, exclusive := t.length(), t.IntN(2)
		a := t.tame(elem, n)
		x, want := t.upload(a), runningSums(widened(elem), a, nil).slice(1-exclusive, n+1-exclusive)
		var out *compute.Buffer
		if widened(elem) == elem && t.IntN(2) == 0 {
			out = x
		}
		t.equal("scan", t.download(t.made(t.Scan(x, nil, exclusive == 1, out))), want)
	})
}

func TestLongFloatSumsAreAccurateAndRepeat(t *testing.T) {
	eachShape(t, []cltype.Scalar{cltype.Float}, func(t *testing.T, l *Library, elem cltype.Scalar) {
		if simulated() {
			t.Skip("too slow on a simulator")
		}
		n, trial := 1<<26, fixedTrial(t, l)
		if l != libraries()[0] || !thorough() {
			n = 1 << 21
		}
		x := trial.made(l.Random(Draw{Type: elem.Type(), Shape: []int{n}, Seed: 3}, nil))
		defer x.Release()
		sums := trial.made(l.Scan(x, nil, false, nil))
		defer sums.Release()
		a, first, exact := trial.download(x), trial.download(sums), 0.0
		for i := range n {
			if exact += a.float(i); math.Abs(first.float(i)-exact) > 1e-6*exact {
				t.Fatalf("running sum %d is %v, want %v", i, first.float(i), exact)
			}
		}
		total := trial.reduced(l.Reduce(Sum, x, nil))
		if math.Abs(total.float(0)-exact) > 3e-7*exact {
			t.Fatalf("the sum is %v, want %v", total.float(0), exact)
		}
		for range 2 {
			trial.equal("a repeated sum", trial.reduced(l.Reduce(Sum, x, nil)), total)
			if !slices.Equal(trial.download(trial.made(l.Scan(x, nil, false, sums))).bytes, first.bytes) {
				t.Fatal("a repeated scan differs")
			}
		}
	})
}
