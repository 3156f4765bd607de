package variant

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"kiln/internal/driver"
)

type block int

func (block) Release() {}

type named string

func (n named) ID() string                { return string(n) }
func (named) Footprint(*Launch) Footprint { return Footprint{} }

func pointer(memory, offset, size int) Arg {
	return Arg{Arg: driver.Arg{Region: driver.Region{Memory: block(memory), Offset: offset, Size: size}}, Class: driver.GlobalPointer, Frozen: true, Align: 4}
}

func row(items int) Range { return Range{Dims: 1, Global: [3]int{items, 1, 1}, Local: [3]int{1, 1, 1}} }

// ints is the use of element stride*i + shift by each work-item i.
func ints(r Range, stride, shift int64, writes bool) Use {
	return Access(r.GlobalID(0).Scale(stride).Add(Constant(shift)).Scale(4), 4, r.Box(), writes)
}

// drawUse is often private, and else near to it.
func drawUse(t *rapid.T, r Range) Use {
	pick := func(of ...int64) int64 { return rapid.SampledFrom(of).Draw(t, "pick") }
	offset := Value{Known: true, Item: [3]int64{pick(2, 2, 2, 2, 0, 1, -2), pick(16, 16, 16, 8, 0), pick(128, 128, 128, 32)}}
	return Access(offset.Add(Constant(pick(0, 0, 0, 1, 2))), int(pick(2, 1)), drawPart(t, r.Box()), pick(0, 1) == 1)
}

// ledger finds, byte by byte, whether a work-item touches what another one writes.
type ledger map[[2]int64]*struct {
	item            [3]int64
	shared, written bool
}

func (l ledger) add(arg Arg, use Use) {
	c := use.Cell
	for id := range c.Box.items() {
		for b := c.Bytes.Lo; b <= c.Bytes.Hi; b++ {
			at := [2]int64{int64(arg.Memory.(block)), int64(arg.Offset) + b + c.Stride[0]*id[0] + c.Stride[1]*id[1] + c.Stride[2]*id[2]}
			if l[at] == nil {
				l[at] = &struct {
					item            [3]int64
					shared, written bool
				}{item: id}
			}
			l[at].shared, l[at].written = l[at].shared || l[at].item != id, l[at].written || use.Writes
		}
	}
}

func (l ledger) hasRace() bool {
	for _, b := range l {
		if b.shared && b.written {
			return true
		}
	}
	return false
}

func TestPrivateUsesShareNoByte(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		for range 20 {
			r, joined, bytes := drawRange(t), Use{}, ledger{}
			for range 3 {
				use := drawUse(t, r)
				use.Writes, joined = true, joined.Join(use)
				if bytes.add(pointer(0, 0, 0), use); joined.Private() && bytes.hasRace() {
					t.Fatalf("%+v is not private", joined.Cell)
				}
			}
		}
	})
}

func TestFusedStepsHaveNoRace(t *testing.T) {
	fused := 0
	rapid.Check(t, func(t *rapid.T) {
		for range 20 {
			var spec *Spec
			for bytes, err := (ledger{}), error(nil); err == nil && (spec == nil || len(spec.Steps) < 4); {
				launch, footprint := Launch{Kernel: named("k"), Range: drawRange(t)}, Footprint{}
				for range 2 {
					arg, use := pointer(int(number(t, 0, 3)), 2*int(number(t, 0, 4)/4), 4096), drawUse(t, launch.Range)
					launch.Args, footprint.Uses = append(launch.Args, arg), append(footprint.Uses, use)
					bytes.add(arg, use)
				}
				if spec == nil {
					spec, err = Of(launch, footprint)
				} else if spec, err = spec.Then(launch, footprint); err == nil {
					fused++
				}
				if err != nil || !bytes.hasRace() {
					continue
				}
				if _, repeats := spec.Repeating(); repeats || len(spec.Steps) > 1 {
					t.Fatalf("work-items of %+v depend on each other", spec)
				}
			}
		}
	})
	if fused == 0 {
		t.Error("nothing was fused, so nothing was tested")
	}
}

func writer(t *testing.T, r Range, use Use) *Spec {
	spec, err := Of(Launch{named("writer"), r, []Arg{pointer(0, 0, 4096)}}, Footprint{Uses: []Use{use}})
	if err != nil {
		t.Fatal(err)
	}
	return spec
}

func expectRefusal(t *testing.T, name string, err error, want string) {
	t.Helper()
	if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
		t.Errorf("%s: got %v, want %q", name, err, want)
	}
}

func TestWhatMayFollowAWriter(t *testing.T) {
	r, x := row(100), pointer(0, 0, 4096)
	own, constant := ints(r, 1, 0, false), x
	constant.Class = driver.ConstantPointer
	for name, c := range map[string]struct {
		r         Range
		arg       Arg
		use       Use
		footprint Footprint
		refusal   string
	}{
		"its own element":     {r, x, own, Footprint{}, ""},
		"a rounded range":     {row(128), pointer(0, 0, 400), own, Footprint{}, ""},
		"a view beside it":    {r, pointer(0, 4096, 400), Use{Reads: true}, Footprint{}, ""},
		"a neighbour":         {r, x, ints(r, 1, 1, false), Footprint{}, "another one writes"},
		"the first element":   {r, x, ints(r, 0, 0, false), Footprint{}, "another one writes"},
		"an unknown element":  {r, x, Use{Reads: true}, Footprint{}, "another one writes"},
		"a shifted view":      {r, pointer(0, 4, 400), own, Footprint{}, "different view"},
		"another space":       {r, constant, own, Footprint{}, "different view"},
		"a far larger range":  {row(5000), x, own, Footprint{}, "ranges differ"},
		"a changing range":    {Range{}, x, own, Footprint{}, "keep changing"},
		"a barrier":           {r, x, own, Footprint{Cooperation: "barrier"}, "barrier"},
		"an obstacle":         {r, x, own, Footprint{Obstacle: "prints"}, "prints"},
		"other options":       {r, x, own, Footprint{Family: "-O0"}, "options"},
		"too much of a thing": {r, x, own, Footprint{Cost: maxCost + 1}, "at most"},
	} {
		c.footprint.Uses = []Use{c.use}
		_, err := writer(t, r, ints(r, 1, 0, true)).Then(Launch{named(name), c.r, []Arg{c.arg}}, c.footprint)
		expectRefusal(t, name, err, c.refusal)
	}
}

func TestWhatATailMayFollow(t *testing.T) {
	r, x, out := row(100), pointer(0, 0, 400), pointer(1, 0, 8)
	shifted, plane := r, Range{Dims: 2, Global: [3]int{10, 10, 1}, Local: [3]int{1, 1, 1}}
	shifted.Offset[0] = 1
	cells := func(x, y int64) Use { return Access(Value{Known: true, Item: [3]int64{x, y}}, 4, plane.Box(), true) }
	for name, c := range map[string]struct {
		body         *Spec
		out          Arg
		groups, size int
		refusal      string
	}{
		"a row":              {writer(t, r, ints(r, 1, 0, true)), out, 2, 4, ""},
		"rows":               {writer(t, plane, cells(4, 40)), out, 2, 4, ""},
		"columns":            {writer(t, plane, cells(40, 4)), out, 2, 4, "another one writes"},
		"a reversed row":     {writer(t, r, ints(r, -1, 99, true)), out, 2, 4, "another one writes"},
		"an offset range":    {writer(t, shifted, ints(shifted, 1, 0, true)), out, 2, 4, "another one writes"},
		"wider elements":     {writer(t, r, ints(r, 1, 0, true)), out, 2, 8, "another one writes"},
		"more groups":        {writer(t, r, ints(r, 1, 0, true)), out, 3, 4, "ranges differ"},
		"a result in place":  {writer(t, r, ints(r, 1, 0, false)), pointer(0, 0, 8), 2, 4, "another one writes"},
		"a result in a view": {writer(t, r, ints(r, 1, 0, false)), pointer(0, 800, 8), 2, 4, "different view"},
	} {
		_, err := c.body.ThenTail(Launch{named("sum"), row(c.groups), []Arg{c.out, x}}, Footprint{Uses: []Use{{Writes: true}, {Reads: true}}}, 64, []int{4, c.size})
		expectRefusal(t, name, err, c.refusal)
	}
}

func TestKeyHoldsAllThatAVariantReliesOn(t *testing.T) {
	key := func(change func(l *Launch)) string {
		value := func(frozen bool) Arg { return Arg{Arg: driver.Arg{Value: []byte{1}}, Frozen: frozen} }
		l := Launch{named("k"), row(8), []Arg{pointer(0, 0, 64), pointer(1, 0, 64), value(true), value(false)}}
		change(&l)
		spec, _ := Of(l, Footprint{Uses: []Use{{Writes: true}, {Reads: true}, {}, {}}})
		return spec.Key()
	}
	keys := []string{key(func(*Launch) {})}
	if key(func(l *Launch) { l.Args[0], l.Args[3].Value[0] = pointer(1, 64, 64), 2 }) != keys[0] {
		t.Error("other memory, or another value of an argument, needs another variant")
	}
	for i, change := range []func(l *Launch){
		func(l *Launch) { l.Kernel = named("other") },
		func(l *Launch) { l.Range.Dims = 2 },
		func(l *Launch) { l.Range.Global[2] = 2 },
		func(l *Launch) { l.Range.Local[0] = 2 },
		func(l *Launch) { l.Range.Offset[0] = 2 },
		func(l *Launch) { l.Args[0].Size = 60 },
		func(l *Launch) { l.Args[0].Align = 16 },
		func(l *Launch) { l.Args[0].Frozen = false },
		func(l *Launch) { l.Args[0].Frozen, l.Args[0].Region = false, driver.Region{} },
		func(l *Launch) { l.Args[1] = pointer(0, 0, 64) },
		func(l *Launch) { l.Args[1] = pointer(0, 4, 64) },
		func(l *Launch) { l.Args[2].Value[0] = 2 },
		func(l *Launch) { l.Args[2].Frozen = false },
	} {
		if keys = append(keys, key(change)); slices.Index(keys, keys[i+1]) <= i {
			t.Errorf("change %d leaves a key that was seen before", i)
		}
	}
}

func TestRangeCoversTheBoxWithNoSpareGroup(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		r := drawRange(rt)
		shape := Shape{Local: drawRange(rt).Local, Items: drawRange(rt).Local}
		got := writer(t, r, Use{}).Range(shape)
		for axis, global := range got.Global {
			if spare := global*shape.Items[axis] - r.Global[axis]; spare < 0 || spare >= shape.Local[axis]*shape.Items[axis] ||
				global%shape.Local[axis] != 0 || axis >= got.Dims && global != 1 {
				rt.Fatalf("%+v in shape %+v is launched over %+v", r, shape, got)
			}
		}
	})
}
