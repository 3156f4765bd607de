package cuda

import (
	"bytes"
	"encoding/json"
	"errors"
	"slices"
	"sync"

	"kiln/internal/driver"
	"kiln/internal/ptx"
)

// binaryFormat changes with the translator and with the meaning of a compiled.
const binaryFormat = "cuda 4, ptx " + ptx.Version

// compiled is a program in the form that is cached.
type compiled struct {
	Format  string
	Kernels []compiledKernel
	PTX     string // empty if no kernel was translated
	JIT     jitOptions
	// OpenCL is that back end's binary, for the kernels and launches that run there.
	OpenCL []byte
	// Native takes its place for CUDA C.
	Native *native `json:",omitempty"`
}

type compiledKernel struct {
	Info       driver.KernelInfo
	Translated ptx.Kernel
}

// program is built code on both sides.
type program struct {
	compiled
	device  *device
	kernels []driver.Kernel
	module  *module
	// onDemand guards what is made for a launch, since one may be checked or prepared while another is submitted.
	onDemand sync.Mutex
	lean     map[int]*module // the same code within fewer registers, by their number
	twin     driver.Program  // on the OpenCL side, once needed
}

// Build compiles OpenCL C with NVIDIA's OpenCL and translates what it can.
func (d *device) Build(source driver.Source) (driver.Program, error) {
	if source.Language == driver.CUDAC {
		return d.buildNative(source)
	}
	if source.Assembly != "" {
		p := &program{device: d, compiled: compiled{Format: binaryFormat, JIT: jitOptionsFor(source.Options)}}
		return p.finish(p.assemble(source.Assembly))
	}
	if err := d.needOpenCL(); err != nil {
		return nil, err
	}
	twin, err := d.opencl.Build(source)
	if err != nil {
		return nil, err
	}
	p := &program{device: d, twin: twin, compiled: compiled{Format: binaryFormat, JIT: jitOptionsFor(source.Options)}}
	if p.OpenCL, err = twin.Binary(); err == nil {
		err = p.translate()
	}
	return p.finish(err)
}

// translate describes the kernels and loads those that it can translate. Only a failure of the device itself is an error.
func (p *program) translate() error {
	var kernels map[string]ptx.Kernel
	module, refusal := p.twin.(openCLProgram).PTX()
	if refusal == nil {
		module, kernels, refusal = module.Translate()
	}
	for _, twin := range p.twin.Kernels() {
		p.compiled.Kernels = append(p.compiled.Kernels, adopt(*twin.Info(), kernels))
	}
	if module != nil {
		p.PTX = module.String()
		p.module, refusal = p.load(p.JIT)
	}
	if refusal == nil || isDeviceFailure(refusal) {
		return refusal
	}
	p.PTX = ""
	for i, twin := range p.twin.Kernels() {
		p.compiled.Kernels[i] = compiledKernel{Info: *twin.Info()}
		p.compiled.Kernels[i].Info.Fallback = refusal.Error()
	}
	return nil
}

func isDeviceFailure(err error) bool {
	var fault *driver.Fault
	return errors.Is(err, driver.ErrOutOfMemory) || errors.As(err, &fault)
}

// adopt adds a kernel's translation to OpenCL's description of it.
func adopt(info driver.KernelInfo, kernels map[string]ptx.Kernel) compiledKernel {
	t, known := kernels[info.Name], info.Analysis
	switch {
	case t.Refusal != "":
		info.Fallback = t.Refusal
	case known == nil || !slices.EqualFunc(info.Params, t.Params, func(p driver.Param, t ptx.Param) bool { return p.Class == t.Class }):
		info.Fallback = "its PTX does not match its declaration"
	}
	return compiledKernel{info, t}
}

// Load restores a program without opening the OpenCL side.
func (d *device) Load(binary []byte) (driver.Program, error) {
	p := &program{device: d}
	if err := json.Unmarshal(binary, &p.compiled); err != nil || p.Format != binaryFormat || p.Native != nil && !p.Native.isCurrent() {
		return nil, errors.New("not a program that this version of Kiln translated")
	}
	var err error
	if p.PTX != "" {
		p.module, err = p.load(p.JIT)
	}
	return p.finish(err)
}

// finish finds the kernels of a program, or releases it if there has been an error.
func (p *program) finish(err error) (driver.Program, error) {
	p.lean = map[int]*module{}
	for i, saved := range p.compiled.Kernels {
		k := &kernel{program: p, index: i, info: saved.Info, translated: saved.Translated}
		if err == nil && k.info.Fallback == "" {
			if k.function, err = p.module.function(k.info.Name); err == nil {
				k.info.MaxWorkGroupSize = k.function.maxThreads
			}
			if err == nil && p.Native != nil {
				k.describeNative()
			}
		}
		p.kernels = append(p.kernels, k)
	}
	if err != nil {
		p.Release()
		return nil, err
	}
	return p, nil
}

// Kernels returns the program's entry points.
func (p *program) Kernels() []driver.Kernel { return p.kernels }

// Binary returns what Load takes.
func (p *program) Binary() ([]byte, error) { return json.Marshal(&p.compiled) }

// Assembly returns the PTX as the compiler wrote it, which follows the first line of the OpenCL side's binary.
func (p *program) Assembly() string {
	if p.Native != nil {
		return p.Native.Assembly
	}
	_, text, _ := bytes.Cut(p.OpenCL, []byte{'\n'})
	return string(text)
}

// Release frees the program on both sides.
func (p *program) Release() {
	p.module.release()
	for _, m := range p.lean {
		m.release()
	}
	if p.twin != nil {
		p.twin.Release()
	}
}
