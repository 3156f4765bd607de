package cuda

import (
	"errors"
	"strings"
	"testing"

	"kiln/internal/driver"
)

func TestCheckReadiesLargeGroups(t *testing.T) {
	r := openCUDA(t)
	k, x := r.build(stepSource, "")["step_by"], r.from(make([]byte, 4096))
	large := launch(k, line(1024, 1024), x, uint32(7))
	r.must(k.Check(&large))
	modules := len(k.(*kernel).program.lean)
	for _, run := range ways {
		run(r, large)
	}
	if got, want := r.word(part(x, 4092, 4)), stepped(0, len(ways), 7); got != want || len(k.(*kernel).program.lean) != modules {
		t.Errorf("got %d, want %d; or code was loaded after the check", got, want)
	}
}

func TestCheckRefusesWhatCannotLaunch(t *testing.T) {
	r := openCUDA(t)
	k, x := r.Device.(*device).builtins.selfCheck, r.alloc(512)
	for want, task := range map[string]driver.Task{
		"":                       launch(k, line(1, 1), x, x, localBytes(48<<10-16), uint8(0), [64]byte{}),
		"bytes of local memory":  launch(k, line(1, 1), x, x, localBytes(1<<20), uint8(0), [64]byte{}),
		"takes 64 bytes, not 60": launch(k, line(1, 1), x, x, localBytes(8), uint8(0), [60]byte{}),
		"offset 2147483648":      launch(k, shape{global: []int{1}, offset: []int{1 << 31}}, x, x, localBytes(8), uint8(0), [64]byte{}),
	} {
		if err := k.Check(&task); (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestPTXThatCUDARefusesRunsThroughOpenCL(t *testing.T) {
	if hasGPU() {
		t.Skip("a real driver accepts this kernel")
	}
	r := openCUDA(t)
	k, x := r.build("kernel void refused(); kernel void bump();", "")["bump"], r.from([]byte{4})
	bump := launch(k, line(1, 1), x)
	_, err := r.Prepare(inOrder(driver.Graph, bump))
	if !errors.Is(err, driver.ErrUnsupported) || !strings.Contains(err.Error(), "bump runs through OpenCL because CUDA refused its PTX at line 1:") {
		t.Errorf("a graph gave %v", err)
	}
	r.must(r.prepare(driver.Loop, bump).Run(2))
	if got := r.read(x)[0]; got != 6 {
		t.Errorf("got %d, want 6", got)
	}
}

func TestMemoryChangesHandsWithTheSides(t *testing.T) {
	r := openCUDA(t)
	k, x := r.build(stepSource, "")["step_by"], r.from(make([]byte, 4))
	onOpenCL := func(to driver.Region, n uint32) driver.Task { return launch(k, shape{global: []int{1}}, to, n) }
	r.must(r.prepare(driver.Loop, onOpenCL(x, 1), launch(k, line(1, 1), x, uint32(2)), onOpenCL(x, 3)).Run(3))

	// This one is imported, and then freed, while OpenCL has the rest.
	late, err := r.Alloc(4 << 20)
	r.must(err)
	y := driver.Region{Memory: late, Size: 4}
	r.submit(driver.Task{Kind: driver.Copy, Dst: y, Src: x}, onOpenCL(y, 4), driver.Task{Kind: driver.Copy, Dst: x, Src: y})
	r.must(r.Finish())
	late.Release()

	r.submit(onOpenCL(x, 5), launch(k, line(1, 1), x, uint32(6)))
	fence, err := r.Fence()
	r.must(err)
	r.must(fence.Wait())
	if got, want := r.word(x), stepped(stepped(0, 3, 1, 2, 3), 1, 4, 5, 6); got != want {
		t.Errorf("got %d, want %d", got, want)
	}
}
