package strided

import (
	"encoding/binary"
	"math/rand/v2"
	"slices"
	"testing"
)

// places lists where each element lies in each of two views.
func places(w Walk) (all [][2]int) {
	for index := range w.Count() {
		place := [2]int{w.Views[0].Start, w.Views[1].Start}
		for axis, size := range slices.Backward(w.Shape) {
			place[0] += index % size * w.Views[0].Strides[axis]
			place[1] += index % size * w.Views[1].Strides[axis]
			index /= size
		}
		all = append(all, place)
	}
	return all
}

func samePairs(whole Walk, parts []Walk) bool {
	counts := map[[2]int]int{}
	for _, place := range places(whole) {
		counts[place]++
	}
	for _, part := range parts {
		for _, place := range places(part) {
			if counts[place]--; counts[place] == 0 {
				delete(counts, place)
			}
		}
	}
	return len(counts) == 0
}

func anyWalk(random *rand.Rand) Walk {
	w := Walk{Views: []View{{Start: random.IntN(40)}, {Start: random.IntN(40)}}}
	for range random.IntN(4) {
		w.Shape = append(w.Shape, 1+random.IntN(4))
		for i := range w.Views {
			w.Views[i].Strides = append(w.Views[i].Strides, random.IntN(19)-6)
		}
	}
	return w
}

func TestPiecesOfAWalkPairTheSameElements(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		w := anyWalk(random)
		pieces := w.Simplified().within(9)
		for _, piece := range pieces {
			if low, high := Reach(piece.Shape, piece.Views[1].Strides); piece.Count() > 9 || high-low > 9 {
				t.Fatalf("%v has the piece %v", w, piece)
			}
		}
		if !samePairs(w, pieces) {
			t.Fatalf("%v became %v", w, pieces)
		}
	}
}

func TestTilesPairTheSameElements(t *testing.T) {
	for _, c := range []struct{ shape, strides []int }{
		{[]int{301, 259}, []int{1, 301}}, {[]int{3, 30001}, []int{1, 3}}, {[]int{30001, 3}, []int{-1, 30001}},
		{[]int{131, 2, 259}, []int{1, 131, 262}},
	} {
		w := Walk{c.shape, []View{{Strides: Dense(c.shape)}, {Start: 5, Strides: c.strides}}}
		for _, serial := range []bool{false, true} {
			if pieces := w.Pieces(serial); serial && len(pieces) == 1 || !samePairs(w, pieces) {
				t.Errorf("%v became %v", w, pieces)
			}
		}
	}
}

func TestALongRepeatedRowIsReadOnce(t *testing.T) {
	const n = 1 << 20
	pieces := Walk{[]int{3, n + 5}, []View{{Strides: []int{n + 5, 1}}, {Strides: []int{0, 1}}}}.Pieces(false)
	if len(pieces) != 2 || !slices.Equal(pieces[0].Views[1].Strides, []int{8192, 0, 1}) || pieces[0].Count() != 3*n || pieces[1].Views[1].Start != n {
		t.Fatal(pieces)
	}
}

func TestMayMeetIsExactForSmallViews(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 5000 {
		a, b := anyWalk(random), anyWalk(random)
		meet := slices.ContainsFunc(places(a), func(p [2]int) bool {
			return slices.ContainsFunc(places(b), func(q [2]int) bool { return p[0] == q[0] })
		})
		if MayMeet(a, b) != meet {
			t.Fatalf("%v and %v: want %v", a, b, meet)
		}
	}
}

func TestEncodedDivisionIsExactUpToTheLimit(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	for range 5000 {
		size := 1 + random.IntN(1<<random.IntN(31))
		w := Walk{[]int{size}, []View{{Strides: []int{1}}}}
		row := w.Form().Encode(w)[5*4:]
		magic, shift := uint64(binary.LittleEndian.Uint32(row[4:])), binary.LittleEndian.Uint32(row[8:])
		for _, n := range []int{size - 1, size, maxReach, maxReach / size * size, maxReach/size*size - 1, random.IntN(maxReach)} {
			if got := (uint32(uint64(n)*magic>>32) + uint32(n)) >> shift; int(got) != n/size {
				t.Fatalf("%d / %d gave %d", n, size, got)
			}
		}
	}
}
