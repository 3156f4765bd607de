package rewrite

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"kiln/internal/driver"
	"kiln/internal/ptx"
	"kiln/internal/variant"
)

// assorted returns launches with no races, over ranges that shapes do not divide.
func assorted() map[string]variant.Launch {
	shifted := func() view { return view{fresh(), 4} }
	return map[string]variant.Launch{
		"plane":            call("plane", over(24, 8, 12, 4), 21, 11),
		"changing plane":   call("plane", over(24, 8, 12, 4), changing(21), changing(11)),
		"product":          call("product", over(16, 4, 16, 4), 13),
		"aligned product":  call("product", over(12, 4, 12, 4), 12),
		"blur":             call("blur", over(16, 8, 16, 2), 16),
		"shifted blur":     call("blur", over(16, 8, 16, 2), shifted(), shifted(), 15),
		"row sums":         call("row_sums", over(6, 2), 1100),
		"odd row sums":     call("row_sums", over(6, 2), 1023),
		"changing sums":    call("row_sums", over(6, 2), changing(11)),
		"triangle":         call("triangle", over(12, 4), 11),
		"rows":             call("rows", over(10, 5), 6),
		"long rows":        call("rows", over(3, 1), 700),
		"strided":          call("strided", over(8, 4), 3003),
		"pairs":            call("pairs", from(over(30, 5), 3)),
		"ids":              call("ids", from(over(18, 6, 6, 3), 5, 2)),
		"by group":         call("by_group", from(over(30, 10), 7), 27),
		"narrow":           call("narrow", over(30, 5), -3),
		"changing narrow":  call("narrow", over(30, 5), changing(-3)),
		"wide":             call("wide", over(30, 5), 27),
		"bytes":            call("copy1", over(30, 5)),
		"vectors":          call("copy16", over(30, 5)),
		"fill of vectors":  call("fill16", over(30, 5), 1<<40+9),
		"either":           call("either", over(30, 5)),
		"collatz":          call("collatz", over(10, 5)),
		"tables":           call("tables", over(30, 5)),
		"atomics":          call("counts", over(30, 5)),
		"volatile":         call("polls", over(30, 5)),
		"tree":             call("tree", from(over(64, 16), 4)),
		"sums of tiles":    call("tile_sum", over(128, 64), 700),
		"a far neighbour":  call("neighbour", over(30, 5), 30),
		"wrapping product": call("overflows", over(1, 1), -1),
	}
}

func simulatorOf(launch variant.Launch) *simulator {
	return &simulator{kernel: launch.Kernel.(*kernel), launch: launch.Range, args: launch.Args}
}

// compare runs launches some times over, and their variant once.
func compare(t *testing.T, spec *variant.Spec, shape variant.Shape, times int, launches ...variant.Launch) {
	t.Helper()
	text := written(t, spec, shape)
	module, err := ptx.Parse(text)
	if err != nil {
		t.Fatal(err)
	}
	if _, kernels, err := module.Translate(); err != nil || kernels[variant.Name].Refusal != "" {
		t.Fatal(kernels, err)
	}
	k := &kernel{Entry: module.Entry(variant.Name)}
	k.decode()
	s := &simulator{kernel: k, launch: spec.Range(shape)}
	if s.launch.Dims == 0 {
		s.launch = launches[0].Range
	}
	copies, writes := map[*memory]*memory{}, map[*memory]map[int]bool{}
	for _, p := range spec.Params {
		if m, ok := p.Memory.(*memory); ok {
			if copies[m] == nil {
				copies[m] = &memory{slices.Clone(m.bytes)}
				writes[copies[m]] = map[int]bool{}
			}
			p.Memory = copies[m]
		}
		s.args = append(s.args, p.Arg)
	}
	s.args = append(s.args, variant.Arg{Arg: driver.Arg{Value: []byte{byte(times), 0, 0, 0}}})
	for _, launch := range slices.Repeat(launches, times) {
		original := simulatorOf(launch)
		original.touched = func(_ [3]int, m *memory, offset, size int, written bool) {
			for i := 0; written && i < size; i++ {
				writes[copies[m]][offset+i] = true
			}
		}
		original.run()
	}
	s.touched = func(_ [3]int, m *memory, offset, size int, written bool) {
		if written && (!writes[m][offset] || !writes[m][offset+size-1]) {
			t.Errorf("the variant stores to byte %d, which its kernels do not", offset)
		}
	}
	s.run()
	for m, other := range copies {
		if !bytes.Equal(m.bytes, other.bytes) {
			t.Fatalf("with %v, the bytes differ from those of the kernels as written:\n%s", shape, text)
		}
	}
}

func TestVariantsLeaveTheSameBytes(t *testing.T) {
	for name, launch := range assorted() {
		t.Run(name, func(t *testing.T) {
			spec := specOf(t, launch)
			shapes := h100.Shapes(spec)
			if spec.Regroupable() {
				shapes = []variant.Shape{shapes[0], shaped(3, 1, 4, 1), shaped(2, 2, 2, 2)}
			}
			for _, shape := range shapes {
				compare(t, spec, shape, 1, launch)
			}
			unknown := launch
			unknown.Range = variant.Range{}
			compare(t, specOf(t, unknown), variant.Shape{}, 1, launch)
		})
	}
}

func TestAliasedArgumentsKeepTheirOrder(t *testing.T) {
	m := fresh()
	for _, second := range []any{m, view{m, 4}, view{m, 16}} {
		launch := call("row_sums", over(1, 1), view{m, 32}, second, 40)
		spec := specOf(t, launch)
		if compare(t, spec, shaped(1, 1, 1, 1), 1, launch); strings.Contains(written(t, spec, shaped(1, 1, 1, 1)), ".nc") {
			t.Error("memory that is written is loaded as constant")
		}
	}
}

func TestFusedChainsLeaveTheSameBytes(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for round := range 60 {
		buffers, n := []*memory{fresh(), fresh(), fresh()}, 1+random.IntN(40)
		var launches []variant.Launch
		for range 1 + random.IntN(6) {
			r, x, y := over(n+random.IntN(3)*random.IntN(2), 1), buffers[random.IntN(3)], buffers[random.IntN(3)]
			launches = append(launches, []func() variant.Launch{
				func() variant.Launch { return call("scale", r, x, 1.5) },
				func() variant.Launch { return call("saxpy", r, x, y, 0.5, n-random.IntN(3)) },
				func() variant.Launch { return call("saxpy", r, x, y, 0.5, changing(n/2)) },
				func() variant.Launch { return call("by_group", r, x, n) },
				func() variant.Launch { return call("clamp_low", r, x) },
				func() variant.Launch { return call("fill", r, x, 7) },
				func() variant.Launch { return call("cross", r, x, y, 0.5, 1.5) },
				func() variant.Launch { return call("shared_product", r, x, y, 0.5) },
				func() variant.Launch { return call("mean", r, x, 3) },
				func() variant.Launch { return call("collatz", r, x) },
				func() variant.Launch { return call("tables", r, x, fresh()) },
				func() variant.Launch { return call("row_sums", r, x, fresh(), 9) },
			}[random.IntN(12)]())
		}
		t.Run(fmt.Sprint(round), func(t *testing.T) {
			spec := specOf(t, launches...)
			compare(t, spec, shaped(4, 1, 1+3*(round%2), 1), 1, launches...)
			repeating, _ := spec.Repeating()
			compare(t, repeating, shaped(4, 1, 4-3*(round%2), 1), round%4, launches...)
		})
	}
}

func TestTailsSeeWhatTheBodyWrote(t *testing.T) {
	x := fresh()
	for _, body := range []variant.Launch{
		call("scale", over(1030, 1), x, 1.5), call("plane", over(20, 1, 30, 1), x, fresh(), 20, 30), call("plane", over(21, 1, 30, 1), x, fresh(), 21, 30),
	} {
		n := count(body.Range.Global)
		tail := call("tile_sum", over((n+511)/512*64, 64), fresh(), x, n)
		spec, err := specOf(t, body).ThenTail(tail, footprint(tail), 512, []int{0, 4, 0})
		if err != nil {
			t.Fatal(err)
		}
		compare(t, spec, variant.Shape{}, 1, body, tail)
	}
}

func TestWrittenCode(t *testing.T) {
	x, y, million := fresh(), fresh(), over(1<<20, 256)
	chain := specOf(t, call("scale", million, x, 1.5), call("shift", million, x, 0.5), call("saxpy", million, x, y, 0.5, 1<<20))
	repeating, _ := chain.Repeating()
	for name, c := range map[string]struct {
		spec   *variant.Spec
		shape  variant.Shape
		counts map[string]int
	}{
		"a chain loads and stores each buffer once": {chain, shaped(256, 1, 4, 1),
			map[string]int{"ld.global": 2, "ld.global.nc.v4": 1, "st.global": 1, "st.global.v4": 1, "bra": 0, "mul.rn.f32": 4, "add.rn.f32": 4, ".reqntid 256, 1, 1": 1}},
		"passes keep their cells": {repeating, shaped(256, 1, 1, 1), map[string]int{"ld.global": 2, "st.global": 1}},
		"a short kernel can start early": {specOf(t, call("saxpy", over(1024, 256), 0.5, 1024)), shaped(256, 1, 1, 1),
			map[string]int{".nc": 0}},
		"a sum stays in a register": {specOf(t, call("row_sums", over(4096, 32), 4096)), shaped(32, 1, 1, 1),
			map[string]int{"st.global": 1, "ld.global.nc.v4": 128, "ld.global": 129}},
		"a shifted view has no vectors": {specOf(t, call("row_sums", over(4096, 32), view{y, 4}, 4096)), shaped(32, 1, 1, 1),
			map[string]int{".v4": 0, ".v2": 0}},
		"work-items share loads": {specOf(t, call("product", over(4, 4, 4, 4), 4)), shaped(1, 1, 4, 4),
			map[string]int{"ld.global": 12, "st.global": 4, "fma": 64}},
		"a loop that halves is unrolled": {specOf(t, call("tree", over(1024, 256))), variant.Shape{}, map[string]int{"bar.sync": 8}},
		"a frozen divisor stays hidden":  {specOf(t, call("mean", over(64, 8), 3)), shaped(32, 1, 1, 1), map[string]int{"or.b32": 2, "div.full": 1}},
		"negations do not cancel": {specOf(t, call("negate", over(64, 8), x), call("negate", over(64, 8), x)), shaped(32, 1, 1, 1),
			map[string]int{"neg.f32": 2, "or.b32": 2}},
	} {
		text := written(t, c.spec, c.shape)
		for part, want := range c.counts {
			if got := strings.Count(text, part); got != want {
				t.Errorf("%s: %s occurs %d times, not %d", name, part, got, want)
			}
		}
	}
}

func TestShapesAreFewAndFitAGroup(t *testing.T) {
	for _, launch := range []variant.Launch{
		call("product", over(1024, 32, 1024, 8), 1024), call("blur", over(4096, 64, 4096, 4), 4096), call("ids", over(2, 1, 3, 1, 5000, 1)),
		call("scale", over(1<<26+1, 1), 2.0), call("row_sums", over(4096, 32), 4096), call("waves64", over(1<<20, 256)), call("tree", over(1024, 256)),
	} {
		spec := specOf(t, launch)
		shapes := h100.Shapes(spec)
		if len(shapes) == 0 || len(shapes) > 6 {
			t.Errorf("there are %d shapes", len(shapes))
		}
		for _, shape := range shapes {
			if written(t, spec, shape); count(shape.Local) > 256 || shape.Local[2] > 64 {
				t.Errorf("%v is too large", shape)
			}
		}
	}
}

func TestQuotientsAreExact(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 200 {
		by := 1 + random.IntN(1<<random.IntN(31))
		launch := snippet(t, fmt.Sprintf(`ld.global.u32 i, [q]; shr.u32 i, i, 1; rem.u32 n, i, %[1]d; div.u32 i, i, %[1]d; mov.b32 x, i; mov.b32 y, n;`, by))
		if spec := specOf(t, launch); strings.Contains(written(t, spec, shaped(1, 1, 1, 1)), "div.") {
			t.Fatalf("a division by %d is left", by)
		} else {
			compare(t, spec, shaped(1, 1, 1, 1), 1, launch)
		}
	}
}

// TestIntegersAreFollowedExactly runs random arithmetic on ids, a frozen number and data, with guards that narrow them.
func TestIntegersAreFollowedExactly(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	pick := func(words string) string { list := strings.Split(words, "|"); return list[random.IntN(len(list))] }
	const literals = "0|1|2|3|4|7|8|16|31|32|255|-1|-4|-8|1020|65535|65536|2147483647|-2147483648"
	for range 400 {
		code := `.reg .b16 h<3>; .reg .b32 r<3>; .reg .b64 l<3>; .reg .b64 own; .reg .pred t<2>;
			mov.u32 r0, %tid.x; mov.u32 r1, %ctaid.x; mad.lo.s32 r1, r1, 4, r0; mad.wide.s32 own, r1, 64, q; mov.b32 r2, n;
			mov.b64 l2, 5; mov.b16 h2, -2; cvt.u64.u32 l0, r1; cvt.u16.u32 h0, r1; ld.global.u16 h1, [own+120]; ld.global.u64 l1, [own+112];`
		for line := range 8 {
			bits := pick("16|32|32|64")
			name := func(bits string) string {
				return map[string]string{"16": "h", "32": "r", "64": "l"}[bits] + pick("0|1|2")
			}
			to, a, b, sign := name(bits), name(bits), pick(name(bits)+"|"+name(bits)+"|"+pick(literals)+"|"+pick(literals)), pick("s|u")
			other := pick("16|32|64")
			compared := fmt.Sprintf("setp.%s.%s%s", pick("eq|ne|lt|le|gt|ge"), sign, bits)
			code += []string{
				fmt.Sprintf("%s.%s%s %s, %s, %s;", pick("add|sub|mul.lo|min|max"), sign, bits, to, a, b),
				fmt.Sprintf("%s.%s%s %s, %s, %s;", pick("div|rem"), sign, bits, to, a, pick("1|3|4|7|255")),
				fmt.Sprintf("%s.b%s %s, %s, %s;", pick("and|and|or|xor"), bits, to, a, b),
				fmt.Sprintf("%s%s %s, %s, %s;", pick("shl.b|shr.s|shr.u"), bits, to, a, pick("1|2|15|30|32|70|r2")),
				fmt.Sprintf("%s%s %s, %s;", pick("neg.s|abs.s|not.b"), bits, to, a),
				fmt.Sprintf("cvt.%s%s.%s%s %s, %s;", sign, pick(bits+"|8"), pick("s|u"), pick(other+"|8"), to, name(other)),
				fmt.Sprintf("mul.wide.%s32 %s, %s, %s;", sign, name("64"), name("32"), pick(literals)),
				fmt.Sprintf("and.b64 %s, %s, 4294967295;", name("64"), name("64")),
				fmt.Sprintf("%s t0, %s, %s; selp.b%s %s, %s, %s, t0;", compared, a, b, bits, to, name(bits), b),
				fmt.Sprintf("%s t0, %s, %s; @t0 bra L%d; add.s%s %s, %s, 9; L%[4]d:", compared, a, b, line, bits, to, a),
				fmt.Sprintf("%s t1, %s, %s; %s.pred t0, t0, t1; @%st0 bra End;", compared, a, b, pick("and|or"), pick("!|")),
			}[random.IntN(11)]
		}
		launch := snippet(t, code+`st.global.v2.u64 [own+64], {l0, l1}; st.global.u64 [own+80], l2;
			st.global.v4.u32 [own+96], {r0, r1, r2, n}; st.global.v4.u16 [own+88], {h0, h1, h2, h2}; End: ret;`)
		launch.Range = over(12, 4)
		if compare(t, specOf(t, launch), shaped(5, 1, 1+random.IntN(2), 1), 1, launch); t.Failed() {
			t.Fatal(code)
		}
	}
}

// FuzzRewrite takes a kernel of the fixture, and for each four bytes puts one of the fixture's words in place of another.
func FuzzRewrite(f *testing.F) {
	word := regexp.MustCompile(`\s+|[%$]?\w+|.`)
	entries := strings.Split(fixtureText(), ".entry")
	header, _, _ := strings.Cut(entries[0], "// .globl")
	vocabulary := slices.Compact(slices.Sorted(slices.Values(word.FindAllString(fixtureText(), -1))))
	for i := range entries {
		f.Add(uint8(i), []byte{byte(i), 1, 7, 0}[:i%2*4], 37)
	}
	f.Fuzz(func(_ *testing.T, which uint8, edits []byte, number int) {
		body, _, _ := strings.Cut(entries[int(which)%len(entries)], "\n}")
		words := word.FindAllString(body, -1)
		for ; len(edits) >= 4; edits = edits[4:] {
			from := [][]string{words, vocabulary}[edits[3]>>7]
			words[int(binary.LittleEndian.Uint16(edits))%len(words)] = from[int(binary.LittleEndian.Uint16(edits[2:]))%len(from)]
		}
		p, err := Read(header+".entry"+strings.Join(words, "")+"\n}", "")
		if err != nil {
			return
		}
		for _, name := range p.module.Kernels() {
			k := p.Kernel(name).(*kernel)
			var args []any
			for _, param := range k.Params {
				args = append(args, map[bool]any{true: number, false: &memory{}}[param.Class == driver.ByValue])
			}
			for _, r := range []variant.Range{{}, over(1024, 16, 130, 2), over(1<<17, 64)} {
				launch := callOf(k, r, args...)
				for _, launches := range [][]variant.Launch{{launch}, {launch, launch}} {
					if spec, err := fuse(launches...); err == nil {
						_, _ = h100.Write(spec, shaped(8, 2, 2, 1))
					}
				}
			}
		}
	})
}
