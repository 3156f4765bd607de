package ptx

import (
	"slices"
	"testing"

	"kiln/internal/driver"
)

// withIds wraps code in a kernel k that has its ids in %x and %y, a width in %w and a pointer in %p.
func withIds(code string) string {
	return header + `.entry other(
)
{
	st.global.u32 [%tid.z], 1;
}
.visible .entry  k(
	.param .u64 .ptr .global .align 4 k_param_0
)
{
	.reg .b32 %r<9>;
	ld.param.u64 %p, [k_param_0];
	ld.param.u32 %w, [k_param_1];
	mov.u32 %r1, %tid.x;
	mad.lo.s32 %x, %ctaid.x, %ntid.x, %r1;
	mov.u32 %y, %tid.y; // a comment
` + code + "\n}\n"
}

const (
	byRow    = "mad.lo.s32 %i, %y, %w, %x;\nmul.wide.s32 %o, %i, 4;\nadd.s64 %a, %p, %o;\n"
	byColumn = "mad.lo.s32 %j, %w, %x, %y;\nshl.b64 %t, %j, 32;\nshr.s64 %u, %t, 30;\nadd.s64 %b, %p, %u;\n"
	loop     = byRow + "mov.u64 %q, %p;\n$L1:\nld.global.f32 %f, [%q];\nadd.s64 %q, %a, 4;\n@%c bra $L1;\n"
)

func TestStrides(t *testing.T) {
	row, column := [3]int{4, 128, 0}, [3]int{128, 4, 0}
	for name, c := range map[string]struct {
		code string
		want []driver.Access
	}{
		"transpose":         {byRow + byColumn + "ld.global.f32 %f, [%a+-4];\n@!%c st.global.f32 [%b], %f;", []driver.Access{{Stride: row, Weight: 1}, {Stride: column, Weight: 1}}},
		"loops weigh more":  {byColumn + loop + "st.global.f32 [%b], %f;", []driver.Access{{Stride: row, Weight: 8}, {Stride: column, Weight: 1}}},
		"gathers are blind": {byRow + "ld.global.v2.u32 {%m, %n}, [%a];\nadd.s64 %g, %n, %x;\nld.global.f32 %f, [%g];", []driver.Access{{Stride: row, Weight: 1}}},
		"uniform and local": {byRow + "ld.global.f32 %f, [%p];\nst.shared.f32 [%a], %f;", nil},
	} {
		if got := parse(t, withIds(c.code)).Analyse("k").Accesses; !slices.Equal(got, c.want) {
			t.Errorf("%s: got %v", name, got)
		}
	}
}
