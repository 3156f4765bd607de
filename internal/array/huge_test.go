package array

import (
	"testing"

	"kiln/internal/cltype"
	"kiln/internal/compute"
)

// TestLengthsPast32Bits goes past 2^32 elements on a GPU, and past 2^31 elsewhere.
func TestLengthsPast32Bits(t *testing.T) {
	l := ownLibrary(t)
	const columns = 251
	info, n := l.device.Info(), (1<<31/columns+99)*columns
	if info.Type == "gpu" && info.MaxAllocation > 5<<30 {
		n = (1<<32/columns + 99) * columns
	} else if !thorough() || simulated() {
		t.Skip("it takes 5 GiB and a minute without a large GPU; set KILN_TEST_THOROUGH to run it")
	}
	if info.MaxAllocation < n || info.Memory < 2*n+1<<28 {
		t.Skipf("%s has too little memory", info.Name)
	}
	trial := fixedTrial(t, l)
	check := func(what string, got numbers, want int) {
		t.Helper()
		if got.bits(0) != uint64(want) {
			t.Errorf("%s is %d, want %d", what, got.bits(0), want)
		}
	}
	at := func(b *compute.Buffer, i int) numbers { return trial.download(trial.made(b.Subarray(i, i+1))) }
	x := trial.made(l.device.NewScratch(cltype.UChar.Type(), n/columns, columns))
	defer x.Release()

	// Each row counts from 0, and the element before the last is 255 in place of 249.
	trial.made(trial.expr(x, "i == $ ? 255 : i % $", float64(n-2), float64(columns)))
	rows := n / columns
	total := rows*columns*(columns-1)/2 + 6
	check("the sum", trial.reduced(l.Reduce(Sum, x, nil)), total)
	check("argmax", trial.reduced(l.Reduce(Argmax, x, nil)), n-2)
	check("the fold", trial.reduced(l.ReduceAll(Reducing{Kind: Custom, Operation: "b"}, x, nil)), 250)
	counts := trial.made(l.Histogram(x, Bins{2, &[2]float64{0, 502}}, nil))
	check("the first bin", at(counts, 0), n-1)
	check("the second bin", at(counts, 1), 1)

	other := trial.made(l.Transpose(x, nil))
	check("the transpose", at(other, n-rows-1), 255)
	trial.made(trial.expr(other, "$ - $ + (i == $)", trial.made(x.Permute(1, 0)), trial.made(trial.made(x.Narrow(0, 1, 2)).Permute(1, 0)), float64(n-1)))
	check("a broadcast to a view", trial.reduced(l.Reduce(Sum, other, nil)), 7)
	check("its last element", at(other, n-1), 1)
	trial.ok(trial.made(other.Narrow(1, 1, rows)).Fill([]byte{2}))
	check("a filled view", trial.reduced(l.Reduce(Sum, other, nil)), 2*(n-columns))
	trial.made(l.Scan(x, nil, false, trial.made(other.Reshape(n))))
	check("the last running sum", at(other, n-1), total%256)
	trial.made(l.Random(Draw{Type: x.Type, Shape: []int{n}, Seed: 9}, other))
	check("the last random value", at(other, n-1), int(philox(uint64((n-1)/4), 9)[(n-1)%4]%256))
	other.Release()

	trial.ok(l.Sort(trial.made(x.Reshape(n)), nil, nil, false))
	for index, want := range map[int]int{0: 0, 200*rows - 1: 199, 200 * rows: 200, n - 2: 250, n - 1: 255} {
		check("a sorted element", at(x, index), want)
	}
	check("the sorted sum", trial.reduced(l.Reduce(Sum, x, nil)), total)
}
