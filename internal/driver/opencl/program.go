package opencl

// #include "cl.h"
import "C"

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"unsafe"

	"kiln/internal/driver"
	"kiln/internal/platform"
	"kiln/internal/ptx"
)

const argInfoOption = "-cl-kernel-arg-info"

// Program is code built for one device.
type Program struct {
	device  *Device
	handle  handle
	options string
	// given is what Build was asked for, and source what the driver was handed.
	given, source driver.Source
	kernels       []driver.Kernel
	parsed        *ptx.Module // see PTX
	// instances lists every kernel object, oldest first.
	instances []*instance
	// careful is a second build that some of the kernels come from; see adopt.
	careful *Program
	counter *printCounter // see launchable
}

// manifest is the first line of a packed binary. Some drivers forget parameters in a binary.
type manifest struct {
	Options string
	Kernels []driver.KernelInfo
	Symbols []string // by kernel
	// Careful lists the kernels that come from a second binary, which starts at CarefulAt.
	Careful        []int  `json:",omitempty"`
	CarefulAt      int    `json:",omitempty"`
	CarefulOptions string `json:",omitempty"`
	Reader         string // the version of package ptx that analysed them
}

// Build compiles OpenCL C or SPIR-V.
func (d *Device) Build(source driver.Source) (driver.Program, error) {
	if d.isCPU() && source.Recipe == nil {
		platform.ExpectLargeHeap() // its compiler is about to take hundreds of megabytes in small pieces
	}
	build := d.buildProgram
	if source.Recipe != nil {
		build = d.followRecipe
	} else if d.info.Platform == driver.PoCL && d.isCPU() {
		build = d.buildOnPoCL
	} else if d.isIntelCPU() {
		build = d.buildOnIntel
	} else if d.info.Platform == driver.Rusticl {
		build = d.buildOnRusticl
	}
	p, err := build(source)
	if err != nil {
		return nil, err
	}
	p.given = source
	return p, nil
}

func (d *Device) buildAsWritten(source driver.Source) (*Program, error) {
	var params map[string][]driver.Param
	var err error
	if len(source.IL) > 0 {
		if params, err = spirvParams(source.IL); err != nil {
			return nil, err
		}
	}
	p, err := d.newProgram(source)
	if err != nil {
		return nil, err
	}
	if err = p.build(); err != nil && d.isNVIDIA() {
		params, err = p.rebuildWithoutArgInfo(source, err)
	}
	if err == nil {
		err = p.findKernels(source.Text, params)
	}
	if err != nil {
		p.discard()
		return nil, err
	}
	return p, nil
}

func (d *Device) newProgram(source driver.Source) (*Program, error) {
	created, err := d.createProgram(source)
	if err != nil {
		return nil, err
	}
	return &Program{device: d, handle: created, source: source, options: strings.TrimSpace(source.Options + " " + argInfoOption)}, nil
}

// discard releases a program whose build failed.
func (p *Program) discard() {
	if p.device.info.Platform == driver.PoCL {
		// PoCL 3.1 leaves the program locked when a build fails on a damaged entry of its own cache.
		go p.Release()
	} else {
		p.Release()
	}
}

// adopt joins two builds of one source. It takes from the careful one each kernel that the driver may have spoilt in p.
func (p *Program) adopt(careful *Program, spoilt func(own, twin driver.Kernel) bool) *Program {
	for i, own := range p.kernels {
		at := slices.IndexFunc(careful.kernels, func(k driver.Kernel) bool { return k.Info().Name == own.Info().Name })
		if at >= 0 && spoilt(own, careful.kernels[at]) {
			p.kernels[i], p.careful = careful.kernels[at], careful
		}
	}
	if p.careful == nil {
		careful.Release()
	} else if careful.hasVariables() { // two builds would not share them
		p.careful = nil
		p.Release()
		return careful
	}
	return p
}

// hasVariables reports whether the program has writable variables that outlive a launch.
func (p *Program) hasVariables() bool {
	return p.device.cl.getProgramBuildInfo.about(p.handle, p.device.id).size(C.CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE) > 0
}

func (d *Device) createProgram(source driver.Source) (handle, error) {
	if len(source.IL) > 0 {
		if !d.info.SPIRV {
			return 0, fmt.Errorf("SPIR-V is %w by %s", driver.ErrUnsupported, d.info.Name)
		}
		return d.cl.createProgramWithIL.create(d.context, uintptr(unsafe.Pointer(&source.IL[0])), uintptr(len(source.IL)))
	}
	var pins runtime.Pinner
	defer pins.Unpin()
	text := cString(source.Text + "\n" + source.Checks) // some drivers refuse an empty text
	pins.Pin(text)
	return d.cl.createProgramWithSource.create(d.context, 1, uintptr(unsafe.Pointer(&text)), 0)
}

// hasNoisyCompiler is true where building writes to this process's standard error.
func (d *Device) hasNoisyCompiler() bool {
	return d.info.Platform == driver.PoCL && d.hostMemory || d.isOclgrind()
}

func (p *Program) build() error {
	d, id := p.device, p.device.id
	err := d.cl.buildProgram.compile(d.hasNoisyCompiler(), p.handle, 1, uintptr(unsafe.Pointer(&id)), uintptr(cString(p.options)), 0, 0)
	if !hasStatus(err, C.CL_BUILD_PROGRAM_FAILURE, C.CL_INVALID_BUILD_OPTIONS) {
		return err
	}
	log := d.cl.getProgramBuildInfo.about(p.handle, id).text(C.CL_PROGRAM_BUILD_LOG)
	log = withoutPoCLRemarks(withoutNVIDIANoise(log))
	const rusticlRefusedOptions = "Couldn't create Clang invocation"
	if log == "" || hasStatus(err, C.CL_INVALID_BUILD_OPTIONS) || strings.HasPrefix(log, rusticlRefusedOptions) {
		log = strings.TrimSpace(fmt.Sprintf("%s\n%v with the options %q", log, err, p.options))
	}
	return &driver.BuildError{Log: log}
}

// findKernels asks the driver for parameters unless they are given.
func (p *Program) findKernels(source string, params map[string][]driver.Param) error {
	about := p.device.cl.getProgramInfo.about(p.handle)
	if about.size(C.CL_PROGRAM_NUM_KERNELS) == 0 {
		return about.err
	}
	for name := range strings.SplitSeq(about.text(C.CL_PROGRAM_KERNEL_NAMES), ";") {
		if about.err != nil {
			return about.err
		}
		k := &kernel{program: p, symbol: name, info: driver.KernelInfo{Name: name, Params: params[name]}}
		if err := k.describe(params == nil); err != nil {
			return fmt.Errorf("kernel %s: %w", name, err)
		}
		if p.device.info.Platform == driver.PoCL {
			k.restoreNames(source)
		}
		p.analyse(&k.info)
		p.kernels = append(p.kernels, k)
	}
	return nil
}

// Load restores a program from what Binary returned. Kernel objects are made at first use.
func (d *Device) Load(packed []byte) (driver.Program, error) {
	header, binary, _ := bytes.Cut(packed, []byte{'\n'})
	var contents manifest
	decoder := json.NewDecoder(bytes.NewReader(header))
	decoder.DisallowUnknownFields() // one may say how to cut the binary
	if err := decoder.Decode(&contents); err != nil || uint(contents.CarefulAt) >= uint(len(binary)) || !contents.isWhole() {
		return nil, errors.New("not a program that Kiln packed")
	}
	p, err := d.buildBinary(binary[:cmp.Or(contents.CarefulAt, len(binary))], contents.Options)
	if err != nil {
		return nil, err
	}
	if contents.CarefulAt > 0 {
		if p.careful, err = d.buildBinary(binary[contents.CarefulAt:], contents.CarefulOptions); err != nil {
			p.Release()
			return nil, err
		}
	}
	p.restoreKernels(&contents)
	return p, nil
}

func (m *manifest) isWhole() bool { return len(m.Symbols) == len(m.Kernels) && m.Reader == ptx.Version }

func (p *Program) restoreKernels(contents *manifest) {
	for i, info := range contents.Kernels {
		k := &kernel{program: p, symbol: contents.Symbols[i], info: info}
		if slices.Contains(contents.Careful, i) {
			k.program = p.careful
		}
		p.kernels = append(p.kernels, k)
	}
}

func (d *Device) buildBinary(binary []byte, options string) (*Program, error) {
	var pins runtime.Pinner
	defer pins.Unpin()
	id, size, start := d.id, len(binary), &binary[0]
	pins.Pin(start)
	created, err := d.cl.createProgramWithBinary.create(
		d.context, 1, uintptr(unsafe.Pointer(&id)), uintptr(unsafe.Pointer(&size)), uintptr(unsafe.Pointer(&start)), 0)
	if err != nil {
		return nil, err
	}
	p := &Program{device: d, handle: created, options: options}
	if err := p.build(); err != nil {
		p.Release()
		return nil, err
	}
	return p, nil
}

// Kernels returns the program's entry points.
func (p *Program) Kernels() []driver.Kernel { return p.kernels }

// Assembly returns nothing, since Build takes none.
func (p *Program) Assembly() string { return "" }

// Binary packs the driver's binary with a description of the kernels.
func (p *Program) Binary() ([]byte, error) {
	binary, err := p.DeviceBinary()
	if err != nil {
		return nil, err
	}
	contents := p.manifest()
	if p.careful != nil {
		second, err := p.careful.DeviceBinary()
		if err != nil {
			return nil, err
		}
		contents.CarefulAt, binary = len(binary), append(binary, second...)
		contents.CarefulOptions = p.careful.options
	}
	header, err := json.Marshal(contents)
	return slices.Concat(header, []byte{'\n'}, binary), err
}

func (p *Program) manifest() manifest {
	contents := manifest{Options: p.options, Reader: ptx.Version}
	for i, k := range p.kernels {
		if k.(*kernel).program != p {
			contents.Careful = append(contents.Careful, i)
		}
		contents.Kernels = append(contents.Kernels, *k.Info())
		contents.Symbols = append(contents.Symbols, k.(*kernel).symbol)
	}
	return contents
}

// DeviceBinary returns the driver's own binary, which on NVIDIA is PTX text.
func (p *Program) DeviceBinary() ([]byte, error) {
	if p.device.info.Platform == driver.PoCL && p.hasVariables() {
		// Asked for a binary, PoCL makes room for the variables and then never initializes them.
		return nil, fmt.Errorf("saving a program with variables is %w", driver.ErrUnsupported)
	}
	getInfo := &p.device.cl.getProgramInfo
	var size uintptr
	// PoCL generates its machine code to answer this.
	err := getInfo.compile(p.device.hasNoisyCompiler(), p.handle, C.CL_PROGRAM_BINARY_SIZES, unsafe.Sizeof(size), uintptr(unsafe.Pointer(&size)), 0)
	if err != nil {
		return nil, err
	}
	if size == 0 {
		return nil, fmt.Errorf("saving this program is %w", driver.ErrUnsupported)
	}
	var pins runtime.Pinner
	defer pins.Unpin()
	binary := make([]byte, size)
	start := &binary[0]
	pins.Pin(start)
	return binary, getInfo.compile(false, p.handle, C.CL_PROGRAM_BINARIES, unsafe.Sizeof(start), uintptr(unsafe.Pointer(&start)), 0)
}

// Release frees the program and its kernels.
func (p *Program) Release() {
	// Newest first, because PoCL searches a list from that end for each one.
	for _, object := range slices.Backward(p.instances) {
		object.forget()
		p.device.cl.releaseKernel.release(object.handle)
	}
	p.device.cl.releaseProgram.release(p.handle)
	if p.careful != nil {
		p.careful.Release()
	}
	if p.counter != nil {
		p.counter.release()
	}
}
