package ptx

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"kiln/internal/driver"
)

// The fixtures are what NVIDIA's driver 580 makes of the .cl files beside them, less most metadata.
var fixtures = []string{"builtins", "constants", "effects", "spaces", "values", "variables"}

func fixture(t testing.TB, name string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join("testdata", name+".ptx"))
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func parse(t *testing.T, text string) *Module {
	t.Helper()
	m, err := Parse(text)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

// translation is a module with its text for CUDA.
type translation struct {
	*Module
	text    string
	kernels map[string]Kernel
}

func translate(t *testing.T, text string) translation {
	t.Helper()
	m := parse(t, text)
	before := m.String()
	translated, kernels, err := m.Translate()
	if err != nil || m.String() != before {
		t.Fatalf("translating gave %v, or changed its input", err)
	}
	if translated == nil {
		return translation{m, "", kernels}
	}
	return translation{m, translated.String(), kernels}
}

// body returns a kernel's translated text.
func (m translation) body(kernel string) string {
	_, rest, _ := strings.Cut(m.text, " "+kernel+"(")
	_, rest, _ = strings.Cut(rest, "{\n")
	body, _, _ := strings.Cut(rest, ".entry")
	return body
}

// letters has a letter for each parameter (value, local, sampler, read-only
// or writable), and an exclamation mark if the kernel prints or strays.
func (m *Module) letters(kernel string) (text string) {
	a := m.Analyse(kernel)
	for i, p := range m.about(m.byName[kernel]).params {
		letter := map[driver.Class]string{driver.ByValue: "v", driver.LocalPointer: "l", driver.SamplerParam: "s"}[p.Class]
		text += cmp.Or(letter, map[bool]string{true: "r", false: "w"}[a.ReadOnly[i]])
	}
	if a.Prints || a.Strays {
		text += "!"
	}
	return text
}

// summary is a kernel's refusal or its effects.
func (m translation) summary(kernel string) string {
	return cmp.Or(m.kernels[kernel].Refusal, m.letters(kernel))
}

func TestCompilerOutput(t *testing.T) {
	want := map[string]string{
		"builtins": "wv", "called": "w", "nothing": "",
		"saxpy": "wrv", "cast_away": "wr", "scatter": "wrr", "choose": "wwr", "escape": "ww", "chase": "w!",
		"prints": "v!", "prints_status": "w!", "prints_vector": `it prints with "%v2d", which CUDA's printf lacks`,
		"sample": usesImages, "invert": usesImages,
		"table": "w", "argument": "wr", "either": "wr", "indirect": "w!", "passed": "ww!",
		"follows": "wr!", "overwrites": "wv", "rereads": "wr", "alters": "r!", "looks_up": "wr", "bare": "",
		"scratch": "wll", "atomics": "wrl", "copies": "wrl",
		"structs": "wvvvv", "vectors": "wvvvvvvv", "maths": "wr", "shuffled": "wr",
		"bump": "it uses the program-scope variable counter", "generic_pointers": "wl!",
	}
	for _, name := range fixtures {
		m := translate(t, fixture(t, name)+"\x00")
		for kernel, k := range m.kernels {
			if got := m.summary(kernel); got != want[kernel] {
				t.Errorf("%s is %q, want %q", kernel, got, want[kernel])
			}
			if defined := m.body(kernel) != ""; defined != (k.Refusal == "") {
				t.Errorf("%s is defined: %v", kernel, defined)
			}
			delete(want, kernel)
		}
		for _, foreign := range []string{"envreg", ".const", "texmode", "metadata", ".ptr .shared", "ref "} {
			if strings.Contains(m.text, foreign) {
				t.Errorf("%s still has %q", name, foreign)
			}
		}
	}
	if len(want) > 0 {
		t.Errorf("missing kernels: %v", want)
	}
}

func TestRefusedKernelsAreStillAnalysed(t *testing.T) {
	const unknown = header + ".entry k(.param .u64 .ptr .global .align 4 a) { frobnicate.b32 %r; }"
	for _, c := range []struct{ text, kernel, want string }{
		{fixture(t, "effects"), "sample", "wrs"},
		{fixture(t, "effects"), "invert", "wr"},
		{fixture(t, "effects"), "prints_vector", "v!"},
		{fixture(t, "variables"), "bump", "w!"},
		{unknown, "k", "w!"},
		{strings.Replace(unknown, "frobnicate.b32 %r; }", "} .alias a, b;", 1), "k", "w!"},
	} {
		if got := parse(t, c.text).letters(c.kernel); got != c.want {
			t.Errorf("%s is %q, want %q", c.kernel, got, c.want)
		}
	}
	if m := parse(t, fixture(t, "spaces")); m.Analyse("missing") != nil || m.Analyse("primes") != nil {
		t.Error("what is no kernel has an analysis")
	}
}

func TestOnlyMemoryThatStaysIsLoadedAsConstant(t *testing.T) {
	m := translate(t, fixture(t, "constants"))
	for kernel, want := range map[string]bool{"looks_up": true, "follows": false, "overwrites": false, "rereads": false} {
		if got := strings.Contains(m.body(kernel), "ld.global.nc"); got != want || m.kernels[kernel].Waits {
			t.Errorf("%s has such loads: %v; it starts early: %v", kernel, got, m.kernels[kernel].Waits)
		}
	}
}

func TestOutputAssembles(t *testing.T) {
	for _, name := range fixtures {
		assemble(t, name, translate(t, fixture(t, name)).text)
	}
}

func assemble(t *testing.T, name, text string) {
	t.Helper()
	if _, err := exec.LookPath("ptxas"); err != nil {
		t.Skip("the CUDA toolkit's ptxas is not installed")
	}
	file := filepath.Join(t.TempDir(), name+".ptx")
	if err := os.WriteFile(file, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	if log, err := exec.Command("ptxas", "-arch", "sm_90", "-o", file+".cubin", file).CombinedOutput(); err != nil {
		t.Errorf("%s: %v: %s", name, err, log)
	}
}

func TestParameterSizes(t *testing.T) {
	m := parse(t, fixture(t, "values"))
	sizes := slices.Concat(m.Analyse("structs").Sizes[1:], m.Analyse("vectors").Sizes[1:])
	if want := []int{1, 64, 3, 2, 4, 16, 2, 16, 64, 128, 2}; !slices.Equal(sizes, want) {
		t.Errorf("got %v, want %v", sizes, want)
	}
}

func TestWhatKernelsReadOfTheirLaunch(t *testing.T) {
	m := translate(t, fixture(t, "builtins"))
	if !m.kernels["called"].TakesEnvironment || m.Analyse("called").ReadsGlobalSize != [3]bool{true, true, true} || m.kernels["nothing"].TakesEnvironment {
		t.Errorf("got %+v", m.kernels)
	}
	if saxpy := parse(t, fixture(t, "effects")).Analyse("saxpy"); saxpy.ReadsGlobalSize != [3]bool{} {
		t.Errorf("got %+v", saxpy)
	}
}

func TestOnlyKernelsWithOrdinaryLoadsWait(t *testing.T) {
	effects := fixture(t, "effects")
	for _, c := range []struct {
		text, kernel string
		want         bool
	}{
		{effects, "saxpy", true},
		{effects, "prints", false},
		{strings.ReplaceAll(effects, "ld.global.f32", "ld.global.nc.f32"), "saxpy", false},
		{strings.ReplaceAll(effects, "sm_90", "sm_89"), "saxpy", false},
		{strings.ReplaceAll(effects, "ld.global.f32", "ld.const.f32"), "saxpy", false}, // a cast to constant
		{fixture(t, "spaces"), "table", false},
		{fixture(t, "spaces"), "argument", false},
	} {
		m := translate(t, c.text)
		k, body := m.kernels[c.kernel], m.body(c.kernel)
		if k.Waits != c.want || strings.HasPrefix(body, "griddepcontrol.wait;") != c.want {
			t.Errorf("%s waits: %v, want %v", c.kernel, k.Waits, c.want)
		}
	}
}

const header = ".version 8.0\n.target sm_80, texmode_independent\n.address_size 64\n"

func TestWholeTranslation(t *testing.T) {
	got := translate(t, header+`
		.const .align 4 .b8 table[4] = {7};
		.const .align 4 .b8 unused[4];
		.func id() { mov.b32 %r1, %envreg3; }
		.entry k(.param .u64 .ptr .shared .align 64 tile, .param .u64 .ptr .const .align 4 in) .reqntid 8 {
			.loc 1 2 3
			@!%p1 ld.param.u32 %r1, [tile]; /* comment */ ld .const.u32 %r2, [table+0];
			call.uni id, ();
		}`).text
	want := `.version 8.0
.target sm_80
.address_size 64
.extern .shared .align 64 .b8 $kiln_local[];
.global .align 4 .b8 table[4] = {7};

.func id(.reg .b32 %$kiln_word3)
{
mov.b32 %r1, %$kiln_word3;
}

.visible .entry k(.param .u64 tile, .param .u64 .ptr .global .align 4 in, .param .align 4 .b8 $kiln_environment[40]) .reqntid 8
{
.reg .b32 %$kiln_word3;
ld.param.u32 %$kiln_word3, [$kiln_environment+12];
.reg .b64 %$kiln_base;
mov.u64 %$kiln_base, $kiln_local;
.reg .b64 %$kiln_tile;
ld.param.u64 %$kiln_tile, [tile];
add.s64 %$kiln_tile, %$kiln_tile, %$kiln_base;
@!%p1 cvt.u32.u64 %r1, %$kiln_tile;
ld.global.nc.u32 %r2, [table+0];
call.uni id, (%$kiln_word3);
}`
	if !slices.Equal(strings.Fields(got), strings.Fields(want)) {
		t.Errorf("got\n%s", got)
	}
}

func TestKernelBodies(t *testing.T) {
	for body, want := range map[string]string{
		"": "rrl",
		"ld.global.u32 %r, [%b]; st.global.u32 [%a+4], %r;":                        "wrl",
		"st.global.u64 [%a], %b;":                                                  "wwl",
		"st.local.u64 [%sp], %b;":                                                  "rwl",
		"mov.b64 {%lo, %hi}, %b; st.shared.u32 [%s], %lo;":                         "rwl",
		"cvta.global.u64 %g, %b; red.add.u32 [%g], 1;":                             "rwl",
		"atom.global.exch.b32 %r, [%b], 1;":                                        "rwl",
		"mov.u64 %p, %a; L: st.global.u8 [%p], 0; add.s64 %p, %p, 1; @%q bra L;":   "wrl",
		"mov.u64 %p, %a; L: st.global.u8 [%p], 0; mov.u64 %p, %b; @%q bra L;":      "wwl",
		"setp.lt.u64 %q, %a, %b; selp.u32 %r, 1, 0, %q; st.global.u32 [%a], %r;":   "wrl",
		"sub.s64 %d, %b, %a; add.s64 %p, %a, %d; st.global.u8 [%p], 0;":            "wwl",
		"ld.global.u64 %p, [%a]; ld.global.u32 %r, [%p];":                          "rrl!",
		"ld.global.u64 %p, [%a]; selp.b64 %p2, %p, %a, %q; st.global.u8 [%p2], 0;": "wwl!",
		"st.global.u8 [4096], 0;":                                                  "wwl!",
		"cp.async.ca.shared.global [%s], [%b], 4;":                                 "wwl!",
		"{ .param .b64 p; st.param.b64 [p], %b; call.uni helper, (p); }":           "rwl",
		"mov.u32 %r, %envreg10;":                                                   "it reads %envreg10",
		"frobnicate.b32 %r;":                                                       "it has the PTX instruction frobnicate.b32",
		"isspacep.const %q, %a;":                                                   "it has the PTX instruction isspacep.const",
		"call.uni outside, ();":                                                    "it calls outside, which only OpenCL provides",
		"call %p, (), prototype;":                                                  "it makes an indirect call",
		"mov.u64 %p, helper;":                                                      "it takes the address of helper",
		"mov.u64 %p, tile;":                                                        "it reads a local pointer with mov.u64",
		".const .b8 inner[1];":                                                     "it has the PTX directive .const",
		"tex.1d.v4.f32.s32 {%f, %f, %f, %f}, [%t, {%r}];":                          usesImages,
	} {
		m := translate(t, header+`.func outside(); .func helper(.param .b64 p) { ret; }
			.entry k(.param .u64 .ptr .global .align 4 a, .param .u64 .ptr .global .align 4 b, .param .u64 .ptr .shared .align 4 tile) {
			ld.param.u64 %a, [a]; ld.param.u64 %b, [b]; ld.param.u64 %s, [tile]; `+body+"}")
		if got := m.summary("k"); got != want {
			t.Errorf("%s\n\tis %q, want %q", body, got, want)
		}
	}
}

func TestArithmeticOnAddresses(t *testing.T) {
	for body, stray := range map[string]bool{
		"sub.s64 %d, %b, %a; add.s64 %p, %loaded, %d;":                     true,
		"sub.s64 %d, %loaded, %a; add.s64 %p, %a, %d;":                     true,
		"and.b64 %d, %a, 15; add.s64 %p, %loaded, %d;":                     true,
		"and.b64 %p, %a, -16;":                                             false,
		"and.b64 %d, %a, 15; sub.s64 %p, %a, %d;":                          false,
		"sub.s64 %p, %a, %loaded;":                                         false,
		"sub.s64 %d, %b, %a; sub.s64 %e, %loaded, %d; add.s64 %p, %a, %e;": false,
	} {
		for _, access := range []string{"st.global.u8 [%p], 0;", "ld.global.u8 %r, [%p];", "ld.const.u8 %r, [%p];"} {
			m := translate(t, header+`.entry k(.param .u64 .ptr .global .align 4 a, .param .u64 .ptr .global .align 4 b) {
				ld.param.u64 %a, [a]; ld.param.u64 %b, [b]; ld.global.u64 %loaded, [%a]; `+body+access+"}")
			if got := m.Analyse("k").Strays; got != stray {
				t.Errorf("%s %s has side effects: %v", body, access, got)
			}
		}
	}
}

func TestParametersThatAreRefused(t *testing.T) {
	for declaration, want := range map[string]string{
		".param .u64 .ptr .texref image":     usesImages,
		".param .align 4 .b8 big[4096]":      "its parameters leave no room for the launch's description",
		".param .u64 .ptr .local .align 4 p": `it has the parameter ".param .u64 .ptr .local .align 4 p"`,
	} {
		if m := translate(t, header+".entry k("+declaration+") { ret; }"); m.kernels["k"].Refusal != want || m.text != "" {
			t.Errorf("%s gave %+v", declaration, m)
		}
	}
}

func TestProgramsThatAreNotUnderstood(t *testing.T) {
	for text, want := range map[string]string{
		"\x7fELF":                                   "ends inside",
		"":                                          "no .version",
		".version 8.0\n.target sm_80\n":             "its target",
		header + ".address_size 32":                 "32 bits",
		header + ".alias a, b;":                     `".alias"`,
		header + ".extern .global .b8 s[];":         "external .global variable",
		header + ".entry k() { ret;":                "ends inside",
		header + "/* open":                          "does not end",
		header + ".func f() {} .func f() {}":        "defines f twice",
		header + ".const .b8 $kiln_environment[1];": "reserved name",
	} {
		m, err := Parse(text)
		if err == nil {
			_, _, err = m.Translate()
		}
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gave %v, want %q", text, err, want)
		}
	}
}

func FuzzPasses(f *testing.F) {
	f.Add(fixture(f, "constants"))
	f.Add(withIds(byColumn + loop))
	f.Add(header + `.func (.param .b32 r) f(.param .b64 p); .const .align 1 .b8 s[2] = {37, 100};
		.entry k(.param .u64 .ptr .shared .align 4 a, .param .u64 .ptr .global .align 4 b) {
		L: @!%p ld.param.u64 %r, [a]; mov.b32 %r, %envreg6; ld.const.u8 %r, [s]; st.u8 [%r], %r; call (x), f, (y); }
		.func (.param .b32 r) f(.param .b64 p) { mov.b32 %r, %envreg1; }`)
	f.Add(header + `.global .b8 _$_str[1]; .func (.param .b32 r) vprintf(); .metadata_section { "}" }
		.entry k(.param .align 2 .b8 v[2]) .reqntid 1 { .reg .b32 t; mov.u64 %r, _$_str; call (r), vprintf, (); selp.b64 %p, %a, %b, %q; }`)
	f.Fuzz(func(t *testing.T, text string) {
		m, err := Parse(text)
		if err != nil {
			return
		}
		m.DeclaredParams()
		PrintLanes(text)
		translated, kernels, _ := m.Translate()
		for name, k := range kernels {
			if k.Refusal == "" && !strings.Contains(translated.String(), name+"(") {
				t.Errorf("%s is neither refused nor defined", name)
			}
		}
		for name := range m.byName {
			for _, access := range cmp.Or(m.Analyse(name), &driver.Analysis{}).Accesses {
				if !(access.Weight > 0) || slices.Min(access.Stride[:]) < 0 || slices.Max(access.Stride[:]) > driver.CacheLine {
					t.Errorf("%s has %v", name, access)
				}
			}
		}
	})
}
