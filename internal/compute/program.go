package compute

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"

	"kiln/internal/cache"
	"kiln/internal/clsource"
	"kiln/internal/driver"
	"kiln/internal/trace"
)

// entryFormat changes with the layout or meaning of a cached program.
const entryFormat = "program 4"

// Program is built code. It lives while it, one of its kernels or a recording is in use.
type Program struct {
	Kernels []*Kernel

	device *Device
	unit   *clsource.Unit
	types  typeTable
	// layouts holds the outcome of comparing a script's struct with one of the program's.
	layouts map[structPair]error
	code    *resource
	lease   *Lease
}

// Compile builds a program, or loads it from the cache.
func (d *Device) Compile(request clsource.Request) (*Program, error) {
	return d.compile(request, false)
}

// CompileVetted is Compile for Kiln's own kernels; see driver.Source.Vetted.
func (d *Device) CompileVetted(request clsource.Request) (*Program, error) {
	return d.compile(request, true)
}

func (d *Device) compile(request clsource.Request, vetted bool) (*Program, error) {
	start := time.Now()
	if err := d.Tidy(); err != nil {
		return nil, err
	}
	request.Defines = slices.Concat(request.Defines, d.defines())
	unit, err := clsource.Load(request)
	if err != nil {
		return nil, err
	}
	key := d.cacheKey(unit, "vetted "+strconv.FormatBool(vetted))
	built, types := d.loadCached(key)
	cached := built != nil
	if !cached {
		if built, types, err = d.buildAndStore(key, unit, vetted); err != nil {
			return nil, err
		}
	}
	p := d.newProgram(built, unit, types)
	if d.session.Trace != nil {
		d.session.Trace.Span("host", "build", "build", start, time.Since(start), trace.Args{"kernels": p.KernelNames(), "cached": cached})
	}
	return p, nil
}

// cacheKey names a program's entry, or with a topic something learnt about the program.
func (d *Device) cacheKey(unit *clsource.Unit, topic string) cache.Key {
	info := d.info
	// Settings can also switch extensions and features, which the source sees as macros.
	return cache.KeyOf(entryFormat, info.Platform, info.Name, info.Version, info.DriverVersion, info.Backend,
		info.BuildSettings, strings.Join(info.Extensions, " "), strings.Join(info.Features, " "), unit.Hash(), topic)
}

func (d *Device) newProgram(built driver.Program, unit *clsource.Unit, types typeTable) *Program {
	h := &d.heap
	code := &resource{1, func() { h.retire(built, 0, programWeight) }}
	p := &Program{device: d, unit: unit, types: types, code: code, lease: d.Lease(programWeight, code.drop)}
	for _, k := range built.Kernels() {
		p.Kernels = append(p.Kernels, newKernel(p, k, types))
	}
	return p
}

// A cache entry is the length of the type table, the table as JSON, and the driver's binary.
func (d *Device) loadCached(key cache.Key) (driver.Program, typeTable) {
	entry, found := d.session.Cache.Get(key)
	length, start := binary.Uvarint(entry)
	if !found || start <= 0 || length > uint64(len(entry)-start) {
		return nil, nil
	}
	table, code := entry[start:][:length], entry[start:][length:]
	var types typeTable
	if json.Unmarshal(table, &types) != nil {
		return nil, nil
	}
	built, err := d.driver.Load(code)
	if err != nil {
		return nil, nil
	}
	return built, types
}

func (d *Device) buildAndStore(key cache.Key, unit *clsource.Unit, vetted bool) (driver.Program, typeTable, error) {
	built, err := d.build(unit, "", vetted)
	if refusal, refused := errors.AsType[*driver.BuildError](err); refused {
		return nil, nil, d.withMissingFeature(unit, unit.Explain(refusal.Log))
	} else if err != nil {
		return nil, nil, d.withMissingFeature(unit, err)
	}
	types, err := d.resolveTypes(unit, built)
	if err != nil {
		built.Release()
		return nil, nil, err
	}
	if d.session.Cache != nil && unit.Cacheable() {
		table, tableErr := json.Marshal(types)
		code, codeErr := built.Binary()
		if tableErr == nil && codeErr == nil {
			d.session.Cache.Put(key, slices.Concat(binary.AppendUvarint(nil, uint64(len(table))), table, code))
		}
	}
	return built, types, nil
}

func (d *Device) build(unit *clsource.Unit, appendix string, vetted bool) (driver.Program, error) {
	source, cleanup, err := unit.Stage(appendix)
	if err != nil {
		return nil, err
	}
	defer cleanup()
	if source.IL != nil && (!d.info.SPIRV || appendix != "") {
		return nil, &spirvError{d.info.Name}
	}
	source.Vetted = vetted
	built, err := d.driver.Build(source)
	return built, d.explainFault(err)
}

type spirvError struct{ device string }

func (e *spirvError) Error() string {
	return e.device + " does not take SPIR-V; load the OpenCL C source instead"
}

// Kernel returns the kernel of that name, or nil.
func (p *Program) Kernel(name string) *Kernel {
	for _, k := range p.Kernels {
		if k.Name == name {
			return k
		}
	}
	return nil
}

// KernelNames lists the program's kernels.
func (p *Program) KernelNames() []string {
	names := make([]string, len(p.Kernels))
	for i, k := range p.Kernels {
		names[i] = k.Name
	}
	return names
}

// Release frees the program now rather than at the next collection.
func (p *Program) Release() { p.lease.Release() }
