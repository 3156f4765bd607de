package cuda

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"kiln/internal/driver"
	"kiln/internal/ptx"
)

// binaryFormat changes with the translator and with the meaning of a compiled.
const binaryFormat = "cuda 2, ptx " + ptx.Version

// compiled is a program in the form that is cached.
type compiled struct {
	Format   string
	Kernels  []compiledKernel
	PTX      string // empty if no kernel was translated
	Assembly assembly
	// OpenCL is that back end's binary, for the kernels and launches that run there.
	OpenCL []byte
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
	lean    map[int]*module // the same code within fewer registers, by their number
	twin    driver.Program  // on the OpenCL side, once needed
}

// Build compiles with NVIDIA's OpenCL and translates what it can.
func (d *device) Build(source driver.Source) (driver.Program, error) {
	return asProgram(d.build(source))
}

// asProgram keeps a nil *program from becoming a Program that is not nil.
func asProgram(p *program, err error) (driver.Program, error) {
	if err != nil {
		return nil, err
	}
	return p, nil
}

func (d *device) build(source driver.Source) (*program, error) {
	if err := d.needOpenCL(); err != nil {
		return nil, err
	}
	twin, err := d.opencl.Build(source)
	if err != nil {
		return nil, err
	}
	p := &program{device: d, twin: twin, compiled: compiled{Format: binaryFormat, Assembly: assemblyFor(source.Options)}}
	if p.OpenCL, err = twin.Binary(); err == nil {
		err = p.translate()
	}
	if err == nil {
		err = p.findKernels()
	}
	if err != nil {
		p.Release()
		return nil, err
	}
	return p, nil
}

// translate describes the kernels and loads those that it can translate. Only a failure of the device itself is an error.
func (p *program) translate() error {
	holder, ok := p.twin.(ptxHolder)
	if !ok {
		return fmt.Errorf("reading a program's PTX is %w", driver.ErrUnsupported)
	}
	text, err := holder.DeviceBinary()
	if err != nil {
		return err
	}
	translated, refusal := ptx.Translate(string(text))
	if refusal == nil && translated.Text != "" {
		if p.module, refusal = p.device.loadModule(translated.Text, p.Assembly); refusal == nil {
			p.PTX = translated.Text
		}
		if isDeviceFailure(refusal) {
			return refusal
		}
	}
	for _, twin := range p.twin.Kernels() {
		k := compiledKernel{Info: *twin.Info()}
		if refusal != nil {
			k.Info.Fallback = refusal.Error()
		} else {
			k.adopt(translated.Kernels)
		}
		p.compiled.Kernels = append(p.compiled.Kernels, k)
	}
	return nil
}

func isDeviceFailure(err error) bool {
	var fault *driver.Fault
	return errors.Is(err, driver.ErrOutOfMemory) || errors.As(err, &fault)
}

var classes = map[ptx.Space]driver.Class{
	ptx.Value:    driver.ByValue,
	ptx.Global:   driver.GlobalPointer,
	ptx.Constant: driver.ConstantPointer,
	ptx.Local:    driver.LocalPointer,
}

// adopt adds what the translator knows to OpenCL's description of a kernel.
func (k *compiledKernel) adopt(translated []ptx.Kernel) {
	info := &k.Info
	if at := slices.IndexFunc(translated, func(t ptx.Kernel) bool { return t.Name == info.Name }); at >= 0 {
		k.Translated = translated[at]
	}
	agrees := func(p driver.Param, t ptx.Param) bool { return p.Class == classes[t.Space] }
	switch t := &k.Translated; {
	case t.Refusal != "":
		info.Fallback = t.Refusal
	case t.Name == "" || !slices.EqualFunc(info.Params, t.Params, agrees):
		info.Fallback = "its PTX does not match its declaration"
	default:
		info.ViewAlignment, info.SideEffects = 1, t.SideEffects
		info.Params = slices.Clone(info.Params)
		for i := range info.Params {
			info.Params[i].ReadOnly = t.Params[i].ReadOnly
		}
	}
}

// Load restores a program without opening the OpenCL side.
func (d *device) Load(binary []byte) (driver.Program, error) {
	return asProgram(d.restore(binary))
}

func (d *device) restore(binary []byte) (*program, error) {
	p := &program{device: d}
	if err := json.Unmarshal(binary, &p.compiled); err != nil || p.Format != binaryFormat {
		return nil, errors.New("not a program that this version of Kiln translated")
	}
	var err error
	if p.PTX != "" {
		p.module, err = d.loadModule(p.PTX, p.Assembly)
	}
	if err == nil {
		err = p.findKernels()
	}
	if err != nil {
		p.Release()
		return nil, err
	}
	return p, nil
}

func (p *program) findKernels() (err error) {
	p.lean = map[int]*module{}
	for i, saved := range p.compiled.Kernels {
		k := &kernel{program: p, index: i, info: saved.Info, translated: saved.Translated}
		if k.info.Fallback == "" {
			if k.function, err = p.module.function(k.info.Name); err != nil {
				return err
			}
			k.info.MaxWorkGroupSize = k.function.maxThreads
		}
		p.kernels = append(p.kernels, k)
	}
	return nil
}

// Kernels returns the program's entry points.
func (p *program) Kernels() []driver.Kernel { return p.kernels }

// Binary returns what Load takes.
func (p *program) Binary() ([]byte, error) { return json.Marshal(&p.compiled) }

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
