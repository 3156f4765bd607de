package array

import (
	"math"
	"slices"
	"sort"
	"testing"

	"pgregory.net/rapid"

	"kiln/internal/cltype"
)

func (t trial) checkSort(a numbers, descending bool) {
	n := a.len()
	order := make([]int, n)
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(i, j int) int {
		if descending && !math.IsNaN(a.float(i)) && !math.IsNaN(a.float(j)) {
			i, j = j, i
		}
		return bit(a.less(j, i)) - bit(a.less(i, j))
	})
	wantKeys, wantOrder := zeros(a.Scalar, n), zeros(cltype.Int, n)
	for i, from := range order {
		copy(wantKeys.at(i), a.at(from))
		wantOrder.setBits(i, uint64(from))
	}
	keys := t.upload(a)
	t.equal("argsort", t.download(t.made(t.Argsort(keys, nil, descending, nil))), wantOrder)
	t.ok(t.Sort(keys, nil, nil, descending))
	t.equal("sort", t.download(keys), wantKeys)
}

func TestSort(t *testing.T) {
	eachShape(t, []cltype.Scalar{cltype.Char, cltype.UInt, cltype.Double, cltype.Half}, func(t *testing.T, l *Library, elem cltype.Scalar) {
		rapid.Check(t, trials(l, func(t trial) {
			t.checkSort(t.wild(elem, min(t.length(), 70001)), elem == cltype.Char || elem == cltype.Half)
		}))
	})
}

func TestSortOfManyTiles(t *testing.T) {
	eachShape(t, []cltype.Scalar{cltype.UInt}, func(t *testing.T, l *Library, elem cltype.Scalar) {
		if !thorough() || l != libraries()[0] || simulated() {
			t.Skip("it is slow without a GPU; set KILN_TEST_THOROUGH to run it")
		}
		const n = 17_000_023
		trial := fixedTrial(t, l)
		x := trial.made(l.Random(Draw{Type: elem.Type(), Shape: []int{n}}, nil))
		defer x.Release()
		a, order := trial.download(x), trial.download(trial.made(l.Argsort(x, nil, false, nil)))
		for i := 1; i < n; i++ {
			// Strict order on pairs of key and index also shows that no index repeats.
			if before, after := order.bits(i-1), order.bits(i); a.bits(int(before))<<32|before >= a.bits(int(after))<<32|after {
				t.Fatalf("elements %d and %d are out of order at %d", before, after, i)
			}
		}
	})
}

func TestHistogram(t *testing.T) {
	property(t, []cltype.Scalar{cltype.UChar, cltype.Long, cltype.Float}, func(t trial, elem cltype.Scalar) {
		a, count := t.wild(elem, t.length()), []int{1, 7, 256, 1000, 70001}[t.IntN(5)]
		if simulated() {
			count = min(count, 1000)
		}
		low := float64(t.IntN(600)-300) / 3
		high := low + float64(1+t.IntN(900))/3
		edges := make([]float64, count+1)
		for i := range edges {
			edges[i] = float64(float64(i)*((high-low)/float64(count))) + low
		}
		edges[count] = high
		for i := range edges {
			if elem == cltype.Float {
				edges[i] = float64(float32(edges[i]))
			}
		}
		want := zeros(cltype.UInt, count)
		for i := range a.len() {
			// Values on the edges are where arithmetic alone goes wrong.
			if edge := edges[t.IntN(len(edges))]; t.IntN(2) == 0 && elem.IsFloat() {
				a.setFloat(i, edge)
			} else if t.IntN(2) == 0 {
				a.setFloat(i, math.Round(edge))
			}
			if value := a.float(i); value >= edges[0] && value <= edges[count] {
				bin := sort.Search(count, func(bin int) bool { return edges[bin] > value }) - 1
				want.setBits(bin, want.bits(bin)+1)
			}
		}
		t.equal("counts", t.download(t.made(t.Histogram(t.upload(a), Bins{count, &[2]float64{low, high}}, nil))), want)
	})
}
