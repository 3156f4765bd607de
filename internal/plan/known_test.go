package plan

import (
	"encoding/json"
	"testing"

	"pgregory.net/rapid"

	"kiln/internal/cltype"
	"kiln/internal/compile"
	"kiln/internal/driver"
	"kiln/internal/variant"
)

func newKernel(name string) *compile.Kernel {
	k := &compile.Kernel{Name: name, Program: &compile.Program{}, Params: make([]compile.Param, 3)}
	k.Params[0].Class, k.Params[1].Class, k.Params[2].Elem = driver.GlobalPointer, driver.GlobalPointer, cltype.UChar.Type()
	return k
}

func newLaunch(k *compile.Kernel, to, from driver.Region, n byte) *Launch {
	return &Launch{
		Kernel: k, Args: []driver.Arg{{Region: to}, {Region: from}, {Value: []byte{n}}},
		Range: variant.Range{Dims: 2, Global: [3]int{8, 8, 1}, Local: [3]int{4, 1, 1}},
	}
}

// drawLike returns a launch that differs a little.
func drawLike(t *rapid.T, l *Launch) *Launch {
	like := (&Node{Launch: l}).Clone().Launch
	pick := func(of ...int) int { return rapid.SampledFrom(of).Draw(t, "pick") }
	switch at := pick(0, 1); pick(0, 1, 1, 1, 2, 3) {
	case 0:
		like.Args[at].Region = driver.Region{}
	case 1:
		like.Args[at].Region = span(pick(0, 1, 2), pick(0, 0, 4, 16, 64), pick(64, 64, 32))
	case 2:
		like.Args[2].Value[0] = byte(pick(1, 2, 3))
	default:
		like.Range.Local[0] = pick(4, 8, 0)
	}
	return like
}

// keyOf returns the key of the variant that would be made for a launch, or "" if there would be none.
func keyOf(l *Launch, known Known) string {
	pass := passOver(nil, acceptAll)
	pass.Known = func(*Launch) Known { return known }
	if spec := pass.Segments([]Entry{{Node: &Node{Tasks: make([]driver.Task, 1), Launch: l}}})[0].Spec; spec != nil {
		return spec.Key()
	}
	return ""
}

func TestCoveredLaunchesNeedTheSameVariant(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		example := drawLike(t, newLaunch(newKernel("map"), span(0, 0, 64), span(1, 0, 64), 1))
		known := example.Known()
		if example.Range.Local[0] == 0 {
			return
		}
		for l, round := example, 0; round < 30; round++ {
			if l = drawLike(t, l); known.Covers(l) && keyOf(l, known) != keyOf(example, known) {
				t.Fatalf("%+v covers %+v as well as %+v", known, l, example)
			}
			if theirs := l.Known(); known.SharesLike(&theirs) && l.Range.Local[0] != 0 {
				if known = known.Common(&theirs); !known.Covers(l) || !known.Covers(example) {
					t.Fatalf("%+v does not cover both %+v and %+v", known, l, example)
				}
			}
		}
	})
}

func TestUpdatesThatHoldNeedTheSameVariant(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		old, changing := newLaunch(newKernel("map"), span(0, 0, 64), span(1, 0, 64), 1), Changing(nil)
		key := func(l *Launch) string { return keyOf(l, Knowledge([]Entry{{Node: &Node{Launch: l}}}, changing)(l)) }
		for range 30 {
			updated, before, wasChanging := drawLike(t, old), key(old), changing[old.Kernel] != 0
			var holds bool
			if changing, holds = changing.After(old, updated); holds && key(updated) != before {
				t.Fatalf("the variant of %+v does not hold for %+v", old, updated)
			}
			if wasChanging && old.Args[2].Value[0] != updated.Args[2].Value[0] && !holds {
				t.Fatal("an integer that had changed was frozen again")
			}
			old = updated
		}
	})
}

func TestManyValuesInAPlanStayAnArgument(t *testing.T) {
	k := newKernel("map")
	var leaves []Entry
	for n := range byte(mostDistinct + 1) {
		l := newLaunch(k, span(0, 0, 64), span(1, 0, 64), n)
		leaves = append(leaves, Entry{Node: &Node{Launch: l}})
		if known := Knowledge(leaves, nil)(l); known.Args[2].Frozen != (n < mostDistinct) || known.Range != l.Range {
			t.Errorf("with %d values: %+v", n+1, known)
		}
	}
}

func TestStoredSketchNeedsTheSameVariant(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		l := drawLike(t, drawLike(t, newLaunch(newKernel("map"), span(0, 0, 64), span(1, 0, 64), 1)))
		var stored Sketch
		if text, err := json.Marshal((&Node{Launch: l}).Sketch()); err != nil || json.Unmarshal(text, &stored) != nil {
			t.Fatalf("%s: %v", text, err)
		}
		if sketched := stored.Node(l.Kernel).Launch; keyOf(sketched, sketched.Known()) != keyOf(l, l.Known()) {
			t.Fatalf("%+v became %+v", l, sketched)
		}
	})
}
