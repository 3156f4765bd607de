package rewrite

import (
	"bytes"
	"encoding/binary"
	"math/rand/v2"
	"sync"
	"testing"

	"kiln/internal/clc"
	"kiln/internal/driver"
	"kiln/internal/driver/opencl"
	"kiln/internal/testenv"
	"kiln/internal/variant"
)

var firstDevice = sync.OnceValue(func() driver.Device {
	candidates := must(opencl.Discover())
	if len(candidates) == 0 {
		return nil
	}
	return must(candidates[0].Open())
})

// rig runs launches on a real device, as written and as variants.
type rig struct {
	*testing.T
	device  driver.Device
	built   map[variant.Kernel]driver.Kernel
	initial map[driver.Region][]byte
}

func newRig(t *testing.T) *rig {
	if firstDevice() == nil {
		testenv.Missing(t, "an OpenCL driver")
	}
	return &rig{t, firstDevice(), map[variant.Kernel]driver.Kernel{}, map[driver.Region][]byte{}}
}

func (r *rig) ok(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

// floats makes a buffer of numbers between 0 and 1.
func (r *rig) floats(n int) driver.Region {
	random, values := rand.New(rand.NewPCG(1, uint64(len(r.initial)))), make([]float32, n)
	for i := range values {
		values[i] = random.Float32()
	}
	region := driver.Region{Memory: must(r.device.Alloc(4 * n)), Size: 4 * n}
	r.Cleanup(region.Memory.Release)
	r.initial[region] = must(binary.Append(nil, binary.LittleEndian, values))
	return region
}

func (r *rig) build(source driver.Source) []driver.Kernel {
	r.Helper()
	program, err := r.device.Build(source)
	if err != nil {
		r.Fatalf("%v\n%s", err, source.Text)
	}
	r.Cleanup(program.Release)
	return program.Kernels()
}

// program builds and reads a program, and returns a maker of its launches.
func (r *rig) program(text string) func(name string, size variant.Range, args ...any) variant.Launch {
	r.Helper()
	kernels := r.build(driver.Source{Text: text})
	p, err := Read(load(text, ""), r.device.Info())
	r.ok(err)
	return func(name string, size variant.Range, args ...any) variant.Launch {
		launch := launchOf(r, p, name, size, args...)
		for _, k := range kernels {
			if k.Info().Name == name {
				r.built[launch.Kernel] = k
			}
		}
		return launch
	}
}

func commandOf(k driver.Kernel, size variant.Range) *driver.Task {
	return &driver.Task{Kernel: k, Dims: size.Dims, Global: size.Global, Local: size.Local, Offset: size.Offset}
}

func (r *rig) asWritten(spec *variant.Spec) (commands []*driver.Task) {
	for _, step := range spec.Steps {
		command := commandOf(r.built[step.Kernel], step.Range)
		for _, arg := range step.Args {
			command.Args = append(command.Args, arg.Arg)
		}
		commands = append(commands, command)
	}
	return commands
}

func (r *rig) variantOf(spec *variant.Spec, shape variant.Shape, passes int) (*driver.Task, string) {
	r.Helper()
	source, err := New(r.device.Info()).Write(spec, shape)
	r.ok(err)
	// A back end holds its compiler back from code that it cannot read.
	file, err := clc.Read(load(source.Text, source.Options), r.device.Info())
	r.ok(err)
	for name, symbol := range file.Symbols {
		if symbol.Problem != "" {
			r.Fatalf("%s: %s in\n%s", name, symbol.Problem, source.Text)
		}
	}
	command := commandOf(r.build(source)[0], spec.Range(shape))
	for _, p := range spec.Params {
		command.Args = append(command.Args, p.Arg.Arg)
	}
	if spec.Repeats {
		command.Args = append(command.Args, driver.Arg{Value: binary.LittleEndian.AppendUint32(nil, uint32(passes))})
	}
	return command, source.Text
}

// outcome runs commands on the buffers' first contents, and returns their last.
func (r *rig) outcome(passes int, commands ...*driver.Task) map[driver.Region][]byte {
	for region, data := range r.initial {
		r.ok(r.device.Write(region, data))
	}
	for range passes {
		for _, command := range commands {
			r.ok(r.device.Submit(command))
		}
	}
	contents := map[driver.Region][]byte{}
	for region := range r.initial {
		contents[region] = make([]byte, region.Size)
		r.ok(r.device.Read(region, contents[region]))
	}
	return contents
}

// agree holds the variants of some shapes, by default the likeliest, against the launches. It returns the last one's text.
func (r *rig) agree(spec *variant.Spec, shapes ...variant.Shape) (text string) {
	r.Helper()
	passes := 1
	if spec.Repeats {
		passes = 40
	}
	if shapes == nil {
		shapes = New(r.device.Info()).Shapes(spec)[:1]
	}
	want, changed := r.outcome(passes, r.asWritten(spec)...), false
	for _, shape := range shapes {
		var command *driver.Task
		command, text = r.variantOf(spec, shape, passes)
		for region, got := range r.outcome(1, command) {
			if changed = changed || !bytes.Equal(got, r.initial[region]); !bytes.Equal(got, want[region]) {
				r.Fatalf("the shape %v gives other bytes:\n%s", shape, text)
			}
		}
	}
	if !changed {
		r.Fatal("the launches change nothing")
	}
	return text
}
