package cuda

import (
	"errors"
	"strings"
	"sync"
	"testing"

	"kiln/internal/driver"
)

const stepBySource = "kernel void step_by(global uint *x, uint by) { x[get_global_id(0)] = 3 * x[get_global_id(0)] + by; }"

func TestAssemblyBuildsWithoutOpenCL(t *testing.T) {
	first := openCUDA(t)
	compiled, err := first.Build(driver.Source{Text: stepBySource})
	first.own(compiled, err)

	r := openCUDA(t)
	built, err := r.Build(driver.Source{Assembly: strings.Replace(compiled.Assembly(), "{", ".reqntid 2\n{", 1)})
	r.own(built, err)
	binary, err := built.Binary()
	r.must(err)
	loaded, err := r.Load(binary)
	r.own(loaded, err)

	x := r.from([]byte{1, 0, 0, 0, 0, 0, 0, 0})
	for _, p := range []driver.Program{built, loaded} {
		k := p.Kernels()[0]
		if info := k.Info(); info.RequiredSize != [3]int{2, 1, 1} || len(info.Params) != 2 || info.Params[0].Class != driver.GlobalPointer || info.Analysis.Strays {
			t.Errorf("the kernel is described as %+v", info)
		}
		two := [3]int{2, 1, 1}
		r.submit(driver.Task{Kernel: k, Dims: 1, Global: two, Local: two, Args: []driver.Arg{{Region: x}, {Value: []byte{2, 0, 0, 0}}}})
	}
	if got := r.word(x); got != 17 {
		t.Errorf("two steps gave %d, not 17", got)
	}
	if r.Device.(*device).opencl != nil {
		t.Error("OpenCL was opened")
	}
	var failure *driver.BuildError
	if _, err := r.Build(driver.Source{Assembly: "no PTX"}); !errors.As(err, &failure) {
		t.Errorf("text that is no PTX gave %v", err)
	}
}

func TestProgramsAreBuiltBesideLaunches(t *testing.T) {
	r := openCUDA(t)
	var builders sync.WaitGroup
	for range 2 {
		builders.Go(func() {
			p, err := r.Build(driver.Source{Text: stepBySource})
			if err != nil {
				t.Error(err)
				return
			}
			defer p.Release()
			if p, err = r.Build(driver.Source{Assembly: p.Assembly()}); err != nil {
				t.Error(err)
				return
			}
			p.Release()
		})
	}
	k, x, one := r.build(stepBySource, "")["step_by"], r.from(make([]byte, 4)), [3]int{1, 1, 1}
	for range 4 {
		r.submit(driver.Task{Kernel: k, Dims: 1, Global: one, Local: one, Args: []driver.Arg{{Region: x}, {Value: []byte{1, 0, 0, 0}}}})
	}
	builders.Wait()
	if got := r.word(x); got != 40 {
		t.Errorf("four steps gave %d, not 40", got)
	}
}
