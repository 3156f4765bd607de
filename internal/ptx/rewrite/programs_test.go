package rewrite

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"kiln/internal/variant"
)

// author writes random nests of loops and branches. Work-items read one table, and each changes its own rows of two buffers.
type author struct {
	*rand.Rand
	labels int
}

func (a *author) pick(words string) string {
	list := strings.Split(words, "|")
	return list[a.IntN(len(list))]
}

func (a *author) kernel() string {
	return `.version 8.0
	.target sm_90, texmode_independent
	.entry k(.param .u64 .ptr .global .align 16 first, .param .u64 .ptr .global .align 16 second, .param .u64 .ptr .global .align 16 third, .param .u32 number) {
		.reg .b32 r<4>, i<3>, id, n, t; .reg .b64 x, y, table, at, wide, w<3>, q<3>; .reg .b16 h<3>; .reg .pred p;
		ld.param.u64 x, [first]; ld.param.u64 y, [second]; ld.param.u64 table, [third]; ld.param.u32 n, [number];
		mov.u32 t, %tid.x; mov.u32 id, %ctaid.x; mad.lo.s32 id, id, 4, t; mad.wide.s32 x, id, 256, x; mad.wide.s32 y, id, 256, y;
		mov.b32 r0, id; mov.b32 r1, n; mov.b32 r2, 3; mov.b32 r3, 0; mov.b32 i0, 0; mov.b32 i1, 1; mov.b32 i2, 2;
	` + a.statements(0, "End") + "End: st.global.v4.u32 [x+208], {r0, r1, r2, r3}; st.global.v4.u32 [x+224], {i0, i1, i2, n}; ret;\n}"
}

func (a *author) statements(depth int, exit string) (code string) {
	for range 1 + a.IntN(4) {
		code += a.statement(depth, exit) + "\n"
	}
	return code
}

func (a *author) statement(depth int, exit string) string {
	a.labels++
	label, to, from := fmt.Sprint("L", a.labels), a.pick("r0|r1|r2|r3"), a.pick("r0|r1|r2|r3|i0|i1|i2|id|n")
	test := fmt.Sprintf("setp.%s.%s p, %s, %s;", a.pick("eq|ne|lt|ge"), a.pick("s32|u32"), from, a.pick("0|2|5|n|id|i0|r1"))
	place := a.pick(fmt.Sprintf("|||and.b32 t, %s, 7; mad.wide.u32 at, t, 16, at;|and.b32 t, %[1]s, 3; shl.b32 t, t, 4; cvt.u64.u32 wide, t; add.s64 at, at, wide;", from))
	switch kind := a.IntN(12); {
	case kind < 2:
		return fmt.Sprintf("%s %s, %s, %s;", a.pick("add.s32|sub.s32|xor.b32|mul.lo.s32|min.s32"), to, a.pick(to+"|"+from), a.pick("1|4|-3|"+from))
	case kind < 4:
		return fmt.Sprintf("mov.b64 at, %s; %s ld.global.%s, [at+%s]; add.s32 %s, %[5]s, t;", a.pick("x|y|table"), place,
			a.pick("u32 t|u32 t|s8 t|u16 t|v2.u32 {t, r3}|v4.u32 {r2, r3, t, r0}"), a.pick("0|16"), to)
	case kind < 6:
		return fmt.Sprintf("mov.b64 at, %s; %s st.global.%s, %s;", a.pick("x|y"), place, a.pick("u32 [at]|u32 [at]|u32 [at+4]|u32 [at+16]|u8 [at+1]|u16 [at+2]"), from)
	case kind == 6:
		return fmt.Sprintf("ld.global.u32 t, [%s]; add.s32 t, t, %s; st.global.u32 [%[1]s], t;", a.pick("x|x+4|y|y+16"), from)
	case kind == 7:
		return fmt.Sprintf("%s @p bra %s;", test, exit)
	case depth == 3:
		return ""
	case kind == 8:
		return fmt.Sprintf("%s @p bra %s; %s bra.uni %[2]s_end; %[2]s: %[4]s %[2]s_end:", test, label, a.statements(depth+1, exit), a.statements(depth+1, exit))
	}
	// Each of these is a start, a step, and what holds while the loop goes on.
	course := strings.Split(a.pick("0 1 lt.s32 n|0 1 ne.s32 7|id 3 lt.s32 n|id 4 le.u32 20|n -1 gt.s32 0|9 -2 ge.s32 id|-3 1 lt.s32 id|5 -1 lt.u32 6|"+
		"2147483644 1 gt.s32 0|-4 1 ne.s32 0|0 2 ne.s32 10|0 1 lt.s32 "+[]string{"70", "3", "2"}[depth]), " ")
	i := fmt.Sprint("i", depth)
	// A second counter is a pointer, or is extended again in each pass, or is narrow.
	second := strings.Split(strings.ReplaceAll(a.pick("|mad.wide.u32 q#, id, 16, table;,ld.global.u32 t, [q#]; add.s32 r3, r3, t; add.s64 q#, q#, 4;|"+
		"cvt.s64.s32 w#, id;,cvt.u32.u64 t, w#; add.s32 t, t, "+a.pick("1|-2|536870912")+"; cvt."+a.pick("s64.s32|u64.u32")+" w#, t; st.global.u64 [x+200], w#;|"+
		"mov.b16 h#, 32766;,add.s16 h#, h#, 1; cvt.s32.s16 t, h#; add.s32 r3, r3, t;"), "#", fmt.Sprint(depth)), ";,")
	second = append(second, "")
	read := a.pick("|and.b32 t, #, 63;|cvt.u32.u8 t, #;|min.u32 t, #, 99;")
	if read != "" {
		read = strings.ReplaceAll(read, "#", i) + "mad.wide.u32 at, t, 4, table; ld.global.u32 t, [at]; xor.b32 r2, r2, t;"
	}
	return fmt.Sprintf(second[0]+"; mov.b32 %[1]s, %[2]s; %[6]s: %[7]s %[8]s add.s32 %[1]s, %[1]s, %[3]s; setp.%[4]s p, %[1]s, %[5]s; @p bra %[6]s; %[6]s_end:",
		i, course[0], course[1], course[2], course[3], label, read+second[1], a.statements(depth+1, a.pick(exit+"|"+label+"_end")))
}

func readKernel(t *testing.T, text string) *kernel {
	t.Helper()
	p, err := Read(text, "")
	if err != nil {
		t.Fatal(err)
	}
	return p.Kernel("k").(*kernel)
}

func TestRandomProgramsLeaveTheSameBytes(t *testing.T) {
	const rounds = 80
	compared := 0
	for seed := range rounds {
		a, x := &author{Rand: rand.New(rand.NewPCG(uint64(seed), 7))}, fresh()
		text, y, n := a.kernel(), []any{fresh(), x, view{x, 16}}[a.IntN(3)], []any{6, 13, 0, changing(5)}[a.IntN(4)]
		launch := callOf(readKernel(t, text), over(8, 4), x, y, fresh(), n)
		launches := []variant.Launch{launch, launch}
		spec, err := fuse(launches...)
		if err != nil {
			launches, spec = launches[:1], specOf(t, launch)
		}
		times, shape := 1, shaped(3, 1, 1+a.IntN(3), 1)
		if repeating, ok := spec.Repeating(); ok && a.IntN(2) == 0 {
			spec, times = repeating, 2
		}
		if _, err := h100.Write(spec, shape); err != nil {
			continue
		}
		compared++
		if !t.Run(fmt.Sprint(seed), func(t *testing.T) { compare(t, spec, shape, times, launches...) }) {
			t.Fatal(text)
		}
	}
	if compared < rounds*3/4 {
		t.Errorf("only %d variants were written", compared)
	}
}

// onTable returns a launch of some PTX that reads a table, at an address that is 8 past a multiple of 16, and sets r0 to r3.
func onTable(t *testing.T, code string) variant.Launch {
	t.Helper()
	return callOf(readKernel(t, `.version 8.0
	.target sm_90, texmode_independent
	.entry k(.param .u64 .ptr .global .align 16 first, .param .u64 .ptr .global .align 16 second, .param .u32 number) {
		.reg .b32 r<4>, n, t; .reg .b64 out, table, at, w; .reg .pred aligned;
		ld.param.u64 out, [first]; ld.param.u64 table, [second]; ld.param.u32 n, [number];
		mov.b32 r0, 0; mov.b32 r1, 0; mov.b32 r2, 0; mov.b32 r3, 0;
		mad.wide.u32 at, n, 4, table; and.b32 t, n, 3; setp.eq.s32 aligned, t, 0;`+code+`
		st.global.v4.u32 [out], {r0, r1, r2, r3}; ret;
	}`), over(1, 1), changing(2))
}

func TestAWideLoadVouchesOnlyForItsOwnPath(t *testing.T) {
	const wide = "@!aligned bra #; ld.global.v4.u32 {r0, r1, r2, r3}, [at]; #:"
	for _, code := range []string{
		"ld.global.v2.u32 {r0, r1}, [at];" + strings.ReplaceAll(wide, "#", "A"),
		"ld.global.v4.u16 {r0, r1, r2, r3}, [at];" + strings.ReplaceAll(wide, "#", "A") + "ld.global.v2.u32 {r0, r1}, [at];" + strings.ReplaceAll(wide, "#", "B"),
	} {
		launch := onTable(t, code)
		compare(t, specOf(t, launch), shaped(1, 1, 1, 1), 1, launch)
	}
}

func TestAShiftedAddressKeepsItsBits(t *testing.T) {
	launch := onTable(t, "shl.b64 w, table, 25; shr.u64 w, w, 32; setp.eq.s64 aligned, w, 0; selp.b32 r0, 1, 2, aligned;")
	if text := written(t, specOf(t, launch), shaped(1, 1, 1, 1)); !strings.Contains(text, "shr.u64") {
		t.Errorf("the bits of the address are lost:\n%s", text)
	}
}

// Fills, copies and formulas are read as launches with one work-item in a group.
func TestGroupsPastThirtyTwoBitsAreRefused(t *testing.T) {
	for items, refused := range map[int]bool{1<<31 - 1: false, 1<<31 + 8: true, 1 << 33: true} {
		found := footprint(call("copy1", over(items, 1)))
		if (found.Obstacle != "") != refused || !refused && !found.Uses[0].Private() {
			t.Errorf("%d work-items have the footprint %+v", items, found)
		}
	}
}
