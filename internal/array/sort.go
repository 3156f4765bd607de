package array

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"kiln/internal/cltype"
	"kiln/internal/compute"
	"kiln/internal/formula"
	"kiln/internal/strided"
)

// pairs is keys and, unless nil, the values that move with them.
type pairs struct{ keys, values *compute.Buffer }

// sorting says how to sort contiguous rows.
type sorting struct {
	t cltype.Scalar
	// n is the length of a row, and bits the number of low bits in which ranks may differ.
	n, bits    int
	descending bool
}

// lineAxis returns the axis along which to sort, which only a buffer with one long axis may leave out.
func lineAxis(x *compute.Buffer, axis *int) (int, error) {
	if axis != nil {
		return findAxis(*axis, x.Shape)
	}
	if x.Length > 1 && slices.Max(x.Shape) != x.Length {
		return 0, fmt.Errorf("shape %s needs an axis: pass {axis: -1} to sort each row, or reshape([-1]) to sort all elements", strided.Format(x.Shape))
	}
	return max(0, slices.Index(x.Shape, x.Length)), nil
}

// Sort orders keys in place along an axis, stably and with NaN last, and values, if not nil, along with them.
func (l *Library) Sort(keys, values *compute.Buffer, axis *int, descending bool) error {
	if err := l.checkNumbers(keys); err != nil {
		return err
	}
	at, err := lineAxis(keys, axis)
	if err != nil {
		return err
	}
	if values != nil {
		switch _, err = l.asBits(values); {
		case err != nil:
			return fmt.Errorf("values: %w", err)
		case values.PaddedLanes && values.HasPadding():
			return fmt.Errorf("values: %w", paddingError(values))
		case values.Length != keys.Length:
			return fmt.Errorf("the lengths differ: %d keys and %d values", keys.Length, values.Length)
		case axis != nil && !slices.Equal(values.Shape, keys.Shape):
			return fmt.Errorf("the shapes differ: the keys have %s and the values %s", strided.Format(keys.Shape), strided.Format(values.Shape))
		case values.Overlaps(keys):
			return errors.New("the keys and the values share memory")
		}
	}
	return l.entry("sort", func() error {
		if keys.Length < 2 || keys.Shape[at] < 2 {
			return nil
		}
		var held temporaries
		defer held.release()
		// Each is a view with the axis last, and its elements in rows.
		var views, rows [2]*compute.Buffer
		for i, b := range []*compute.Buffer{keys, values} {
			if b == nil {
				continue
			}
			if views[i] = held.keep(l.asBits(b)); held.err == nil && axis != nil {
				views[i] = held.keep(views[i].Permute(axisLast(len(b.Shape), at)...))
			}
			rows[i] = held.contiguous(views[i])
		}
		if held.err != nil {
			return held.err
		}
		err := l.sort(pairs{rows[0], rows[1]}, sorting{keys.Type.Scalar, keys.Shape[at], 8 * keys.Type.Size, descending})
		for i := 0; i < len(views) && err == nil; i++ {
			if views[i] != rows[i] {
				err = views[i].Copy(rows[i])
			}
		}
		return err
	})
}

// axisLast is the order of axes that moves one to the end.
func axisLast(rank, axis int) []int {
	order := make([]int, 0, rank)
	for other := range rank {
		if other != axis {
			order = append(order, other)
		}
	}
	return append(order, axis)
}

// Argsort returns the indices that would sort x along an axis, in out if that is not nil.
func (l *Library) Argsort(x *compute.Buffer, axis *int, descending bool, out *compute.Buffer) (*compute.Buffer, error) {
	if err := cmp.Or(l.checkNumbers(x, out), checkShape(out, x.Shape)); err != nil {
		return nil, err
	}
	at, err := lineAxis(x, axis)
	if err != nil {
		return nil, err
	}
	b := block{1, x.Length, 1}
	if len(x.Shape) > 0 {
		b = blockAt(x.Shape, at)
	}
	if to := scalarOf(out, cltype.Long); b.n > 0 && !holdsIndex(to, b.n-1) {
		return nil, fmt.Errorf("out is %s, which cannot hold every index below %d", to, b.n)
	}
	return l.produce("argsort", output{given: out, elem: IndexType(b.n), shape: x.Shape}, func(out *compute.Buffer) error {
		var held temporaries
		defer held.release()
		keys, indices := held.reshaped(held.copyOf(x), b.outer, b.n, b.inner), held.reshaped(out, b.outer, b.n, b.inner)
		if held.err != nil {
			return held.err
		}
		numbers := []Operand{{Number: formula.Whole(false, uint64(b.inner))}, {Number: formula.Whole(false, uint64(b.n))}}
		parts := []string{"i // ", " % ", ""}
		if b.n == x.Length {
			parts, numbers = []string{"i"}, nil
		}
		if _, err := l.Expr(out, parts, numbers); err != nil {
			return err
		}
		return l.Sort(keys, indices, new(1), descending)
	})
}

// countType is uint if that can count to length, else ulong.
func countType(length int) cltype.Scalar {
	if length > math.MaxUint32 {
		return cltype.ULong
	}
	return cltype.UInt
}

// IndexType is int if that holds every index below length, else long.
func IndexType(length int) *cltype.Type {
	if length > 1<<31 {
		return cltype.Long.Type()
	}
	return cltype.Int.Type()
}
