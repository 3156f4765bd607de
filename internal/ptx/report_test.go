package ptx

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"kiln/internal/driver"
)

func TestExcerptKeepsOneKernelAndWhatItNeeds(t *testing.T) {
	text := fixture(t, "spaces")
	whole := parse(t, text)
	for _, name := range whole.Kernels() {
		excerpt := Excerpt(text, name)
		if got := parse(t, excerpt).Kernels(); !slices.Equal(got, []string{name}) || strings.Contains(excerpt, ".metadata 0") ||
			!strings.Contains(excerpt, "primes[32] = {2,") {
			t.Errorf("the excerpt for %s has %v:\n%s", name, got, excerpt)
		}
	}
}

func FuzzExcerpt(f *testing.F) {
	f.Add(".address_size 64 .entry a() { { } } .entry k() { /* } */ ret; }")
	f.Fuzz(func(t *testing.T, text string) {
		if len(Excerpt(text, "k")) > len(text)+1 {
			t.Error("the excerpt is longer than the text")
		}
	})
}

func TestReadReport(t *testing.T) {
	const log = `ptxas info    : 0 bytes gmem
ptxas info    : Compiling entry function 'a' for 'sm_90'
ptxas info    : Function properties for a
ptxas         .     16 bytes stack frame, 8 bytes spill stores, 12 bytes spill loads
ptxas info    : Used 255 registers, used 0 barriers, 48 bytes cumulative stack size
ptxas info    : Function properties for helper
    32 bytes stack frame, 4 bytes spill stores, 4 bytes spill loads
ptxas info    : Compiling entry function 'b' for 'sm_90'
ptxas info    : Function properties for b
    0 bytes stack frame, 0 bytes spill stores, 0 bytes spill loads
ptxas info    : Used 10 registers, used 1 barriers`
	for name, want := range map[string]driver.Resources{
		"a": {Registers: 255, PrivateMemory: 48, Spills: 12}, "b": {Registers: 10}, "c": driver.UnknownResources,
	} {
		if got := ReadReport(log, name); got != want {
			t.Errorf("%s: got %+v, want %+v", name, got, want)
		}
	}
}

func TestStridedAccesses(t *testing.T) {
	const wide = "mul.wide.s32 %o, %x, 16;\nadd.s64 %a, %p, %o;\n"
	for name, c := range map[string]struct {
		code string
		want []driver.Stride
	}{
		"transpose": {byRow + byColumn + "ld.global.f32 %f, [%a];\nst.global.f32 [%b], %f;", []driver.Stride{{Bytes: driver.Unknown, Writes: true}}},
		"one lane":  {wide + "ld.global.nc.f32 %f, [%a+4];", []driver.Stride{{Bytes: 16}}},
		"all lanes": {wide + "ld.global.v4.f32 {%f, %g, %h, %k}, [%a];", nil},
		"quotient":  {"div.s32 %q, %x, %w;\nmul.lo.s32 %i, %q, %w;\nadd.s64 %a, %p, %i;\nst.global.f32 [%a], %f;", nil},
	} {
		if got := parse(t, withIds(c.code)).Strided("k"); !slices.Equal(got, c.want) {
			t.Errorf("%s: got %v", name, got)
		}
	}
}

// A kernel is assembled alone for its report, which must then be the same as in its program.
func TestExcerptsAssembleAsTheirProgramsDo(t *testing.T) {
	if _, err := exec.LookPath("ptxas"); err != nil {
		t.Skip("the CUDA toolkit's ptxas is not installed")
	}
	report := func(text string) string {
		file := filepath.Join(t.TempDir(), "k.ptx")
		if err := os.WriteFile(file, []byte(Fresh(text)), 0o600); err != nil {
			t.Fatal(err)
		}
		log, err := exec.Command("ptxas", "-v", "-arch", "sm_90", "-o", file+".cubin", file).CombinedOutput()
		if err != nil {
			t.Fatalf("%v: %s", err, log)
		}
		return string(log)
	}
	for _, name := range fixtures {
		text := translate(t, fixture(t, name)).text
		whole := report(text)
		for _, kernel := range parse(t, text).Kernels() {
			if got, want := ReadReport(report(Excerpt(text, kernel)), kernel), ReadReport(whole, kernel); got != want || got.Registers < 1 || got.Spills != 0 {
				t.Errorf("%s: got %+v, want %+v", kernel, got, want)
			}
		}
	}
}
