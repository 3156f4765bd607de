package opencl

import (
	"fmt"
	"runtime"
	"testing"
	"time"

	"kiln/internal/driver"
)

func faults(pointer *int) (faulted bool) {
	defer func() { _, faulted = recover().(runtime.Error) }()
	return *pointer < 0
}

func TestBuildsOverlapOtherCalls(t *testing.T) {
	d := openDevice(t)
	add, data := build(t, d, testKernels)["add"], upload(t, d, []int32{0})
	// No cache has this source, so the compiler has to run.
	amount := int32(time.Now().UnixNano() % 1e9)
	loaded := make(chan driver.Program, 1)
	go func() {
		built := must(d.Build(driver.Source{Text: fmt.Sprintf("kernel void set(global int *data) { data[0] = %d; }", amount)}))
		packed := must(built.Binary())
		built.Release()
		loaded <- must(d.Load(packed))
	}()
	for count := int32(1); len(loaded) == 0; count++ {
		ok(t, d.Submit(launchOf(add, 1, data, 1)))
		expect(t, d, data, count)
		must(d.Alloc(64)).Release()
		if !faults(nil) {
			t.Fatal("a nil pointer was read")
		}
	}
	ok(t, d.Submit(launchOf(keep(t, d, <-loaded).Kernels()[0], 1, data)))
	expect(t, d, data, amount)
}
