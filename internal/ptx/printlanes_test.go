package ptx

import (
	"fmt"
	"strings"
	"testing"
)

// The offsets are those at which NVIDIA's compiler stores such arguments.
func TestVectorFormatsAreSpeltOut(t *testing.T) {
	for format, want := range map[string]string{
		"100%% %5d %s":             "100%% %5d %s [{s32 u32 0} {u64 u64 8}]",
		"a %d b %v2hld c %d":       "a %d b %d,%d c %d [{s32 u32 0} {s32 u32 8} {s32 u32 12} {s32 u32 16}]",
		"%c %2.1v3hlf %f":          "%c %2.1f,%2.1f,%2.1f %f [{u32 u32 0} {f32 f64 16} {f32 f64 20} {f32 f64 24} {f64 f64 32}]",
		"%hhd %#v2hhx %v2hd %v2ld": "%hhd %#x,%#x %d,%d %ld,%ld [{s32 u32 0} {u8 u32 4} {u8 u32 5} {s16 u32 8} {s16 u32 10} {u64 u64 16} {u64 u64 24}]",
		"%v2hf %v2lg":              "%f,%f %g,%g [{f16 f64 0} {f16 f64 2} {f64 f64 16} {f64 f64 24}]",
	} {
		if spelt, values := spellOut(format); fmt.Sprint(spelt, " ", values) != want {
			t.Errorf("%q gave %s %v", format, spelt, values)
		}
	}
}

func TestModuleThatPrintsLanesAssembles(t *testing.T) {
	const format = "%d %v4hlf %v2ld %v2hhd %v2hf %s %f\n"
	module := fmt.Sprintf(`.version 7.8
.target sm_90
.address_size 64
.func (.param .b32 r) vprintf(.param .b64 a, .param .b64 b);
.global .align 1 .b8 _$_str[%d] = {%s};
.entry k() {
	.local .align 8 .b8 depot[72];
	.reg .b32 %%r;
	.reg .b64 %%d, %%format;
	st.local.v4.b32 [depot+16], {%%r, %%r, %%r, %%r};
	st.v2.u64 [%%d], {%%d, %%format};
	.param .b64 a;
	.param .b64 b;
	.param .b32 r;
	call.uni (r), vprintf, (a, b);
}`, len(format)+1, byteList(format))
	rewritten := PrintLanes(module)
	for _, want := range []string{"kiln_lanes, (a, b)", "st.local.v2.b32 [depot+24], {%r, %r};", "st.u64 [%d+8], %format;"} {
		if !strings.Contains(rewritten, want) {
			t.Errorf("no %s in\n%s", want, rewritten)
		}
	}
	if plain := strings.Replace(module, byteList(format), "37, 100", 1); PrintLanes(plain) != plain {
		t.Error("a module that prints no vector was changed")
	}
	// ptxas takes only CUDA's dialect.
	inCUDAs := strings.NewReplacer(" .ptr .global .align 8", "", ".func (.param .b32 r)", ".extern .func (.param .b32 r)")
	assemble(t, "lanes", inCUDAs.Replace(CountPrintingInModule(rewritten, 100)))
}

func TestStoresInOtherSpellingsAreLeftAlone(t *testing.T) {
	for _, store := range []string{"st.v4.u32 [%d], {%r,%r,%r,%r};", "st.v4.u32 [%d + 16], {%r, %r, %r, %r};", "st.v2.u64 [%d+0x10], {%d, %d};", "st.v2.u64 [%d+020], {%d, %d};"} {
		if split := splitWideStores(store); split != store {
			t.Errorf("%s became %s", store, split)
		}
	}
}

func TestNamedFormatsCountTheirValues(t *testing.T) {
	for content, want := range map[string]int{"%d %v16hlf %v16hlf\n": 33, strings.Repeat("%d\x00\xff", 40): 0} {
		m := parse(t, header+fmt.Sprintf(`.func (.param .b32 r) vprintf(); .const .align 1 .b8 named[%d] = {%s};
			.entry k() { mov.u64 %%r, named; call (r), vprintf, (); }`, len(content)+1, byteList(content)))
		if got := m.Analyse("k").PrintedValues; got != want {
			t.Errorf("%q has %d values", content, got)
		}
	}
}
