package array

import (
	"bytes"
	"slices"
	"testing"

	"kiln/internal/cltype"
	"kiln/internal/compute"
)

// anyView returns a view of a new buffer, and where each of its elements lies in that buffer.
func (t trial) anyView(elem *cltype.Type, shape []int) (whole, view *compute.Buffer, places []int) {
	order := t.Perm(len(shape))
	outer, cuts := make([]int, len(shape)), make([]compute.Cut, len(shape))
	for axis, size := range shape {
		cut := compute.Cut{Begin: t.IntN(3), Count: size, Step: 1 + t.IntN(3)/2}
		outer[order[axis]] = cut.Begin + size*cut.Step + t.IntN(2)
		if t.IntN(4) == 0 {
			cut.Begin, cut.Step = cut.Begin+(size-1)*cut.Step, -cut.Step
		}
		cuts[order[axis]] = cut
	}
	whole = t.made(t.device.NewScratch(elem, outer...))
	t.ok(whole.Write(t.wild(cltype.UChar, whole.Bytes()).bytes, 0))
	places = []int{0}
	for axis, size := range shape {
		var next []int
		cut, stride := cuts[order[axis]], whole.Strides()[order[axis]]
		for _, place := range places {
			for k := range size {
				next = append(next, place+(cut.Begin+k*cut.Step)*stride)
			}
		}
		places = next
	}
	return whole, t.made(t.made(whole.Slice(cuts...)).Permute(order...)), places
}

func (t trial) bytesOf(b *compute.Buffer) []byte {
	data := make([]byte, b.Bytes())
	t.ok(b.Read(data, 0))
	return data
}

func TestViewsMoveTheirOwnElementsOnly(test *testing.T) {
	t := fixedTrial(test, ownLibrary(test))
	for round := range 150 {
		elem := cltype.Builtin([]string{"uchar", "short", "float", "float2", "int4", "double4"}[round%6])
		shape, size := make([]int, 1+t.IntN(3)), elem.Size
		for axis := range shape {
			shape[axis] = 1 + t.IntN(6)
		}
		if round%10 == 0 && !simulated() {
			shape = [][]int{{67, 131}, {2, 3, 2, 2, 3, 2}, {3, 40, 70}}[round/10%3]
		}
		whole, view, places := t.anyView(elem, shape)
		want := t.bytesOf(whole)
		gathered := func() (data []byte) {
			for _, place := range places {
				data = append(data, want[place*size:][:size]...)
			}
			return data
		}
		expect := func(what string, data []byte, from int) {
			for k, element := range slices.Collect(slices.Chunk(data, size)) {
				copy(want[places[from+k]*size:], element)
			}
			if !bytes.Equal(t.bytesOf(whole), want) {
				t.Fatalf("%s is wrong for %s of shape %v and strides %v", what, elem.Name, shape, view.Strides())
			}
		}
		begin := t.IntN(view.Length)
		part := make([]byte, (1+t.IntN(view.Length-begin))*size)
		t.ok(view.Read(part, begin*size))
		expect("read", part, begin)
		expect("contiguous", t.bytesOf(t.made(t.Contiguous(view))), 0)

		part = t.wild(cltype.UChar, len(part)).bytes
		t.ok(view.Write(part, begin*size))
		expect("write", part, begin)

		mirrored := t.made(view.Slice(compute.Cut{Begin: shape[0] - 1, Count: shape[0], Step: -1}))
		rows := slices.Collect(slices.Chunk(gathered(), view.Bytes()/shape[0]))
		slices.Reverse(rows)
		t.ok(view.Copy(mirrored))
		expect("an overlapping copy", slices.Concat(rows...), 0)

		_, other, _ := t.anyView(elem, shape)
		t.ok(view.Copy(other))
		expect("copy", t.bytesOf(other), 0)

		t.ok(view.Fill(part[:size]))
		expect("fill", bytes.Repeat(part[:size], view.Length), 0)
	}
}
