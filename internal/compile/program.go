// Package compile turns source into code, with one record of facts for each kernel.
// It keeps programs in the cache, and knows nothing of buffers or queues.
package compile

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"slices"
	"strconv"
	"strings"
	"sync"

	"kiln/internal/cache"
	"kiln/internal/clc"
	"kiln/internal/clsource"
	"kiln/internal/driver"
	"kiln/internal/variant"
)

// entryFormat changes with the layout or meaning of a cached program, its facts included.
const entryFormat = "program 6"

// Backend is the part of a device that makes code.
type Backend interface {
	Build(driver.Source) (driver.Program, error)
	Load(binary []byte) (driver.Program, error)
}

// Compiler builds programs for one device.
type Compiler struct {
	Backend Backend
	Info    *driver.Info
	Cache   *cache.Cache
	// Ask runs one work-item of a kernel whose only parameter is a pointer, and reads what it wrote there.
	Ask func(kernel driver.Kernel, answer []byte) error

	texts struct {
		sync.Mutex
		kernels map[string]variant.Kernel
	}
}

// Program is built code. Its owner releases Code.
type Program struct {
	Code    driver.Program
	Kernels []*Kernel
	Cached  bool // it was loaded, not built
	Vetted  bool // it is Kiln's own

	compiler *Compiler
	unit     *clsource.Unit
	types    typeTable
	read     func() (readProgram, error)
	// layouts holds the outcome of comparing a script's struct with one of the program's.
	layouts map[structPair]error
	structs *structTable
	asked   inspection
}

// findings is what is cached beside a program's binary.
type findings struct {
	Types typeTable
	Facts []Facts // by kernel
}

// Compile builds a program, or loads it from the cache.
func (c *Compiler) Compile(request clsource.Request) (*Program, error) {
	unit, err := c.loadUnit(request)
	if err != nil {
		return nil, err
	}
	if err := unit.Suits(c.Info); err != nil {
		return nil, err
	}
	var found findings
	key := c.cacheKey(unit.Hash(), "vetted "+strconv.FormatBool(request.Vetted))
	code := c.load(key, &found)
	p := &Program{Code: code, Cached: code != nil, Vetted: request.Vetted, compiler: c, unit: unit}
	if !p.Cached {
		if p.Code, found, err = c.buildAndExamine(unit, request.Vetted); err != nil {
			return nil, err
		}
		if unit.Cacheable() {
			c.store(key, p.Code, found)
		}
	}
	p.types, p.read = found.Types, c.readLater(unit, p.Code)
	for i, k := range p.Code.Kernels() {
		p.Kernels = append(p.Kernels, newKernel(p, k, found.Facts[i]))
	}
	return p, nil
}

func (c *Compiler) loadUnit(request clsource.Request) (*clsource.Unit, error) {
	for _, name := range c.Info.Macros {
		request.Defines = append(slices.Clip(request.Defines), clsource.Define{Name: name, Value: "1"})
	}
	return clsource.Load(request)
}

// Hash identifies the program's text, headers, defines and options.
func (p *Program) Hash() string { return p.unit.Hash() }

// cacheKey names an entry that holds for this device and driver.
func (c *Compiler) cacheKey(topic ...string) cache.Key {
	info := c.Info
	// Settings can also switch extensions and features, which the source sees as macros.
	return cache.KeyOf(append(topic, entryFormat, info.Platform, info.Name, info.Version, info.DriverVersion, info.Backend,
		info.BuildSettings, strings.Join(info.Extensions, " "), strings.Join(info.Features, " "))...)
}

// A cache entry is the length of some notes, the notes as JSON, and the driver's binary.
func (c *Compiler) store(key cache.Key, code driver.Program, notes any) {
	if c.Cache == nil {
		return
	}
	text, textErr := json.Marshal(notes)
	if built, err := code.Binary(); err == nil && textErr == nil {
		c.Cache.Put(key, slices.Concat(binary.AppendUvarint(nil, uint64(len(text))), text, built))
	}
}

// load returns nil on a miss.
func (c *Compiler) load(key cache.Key, notes any) driver.Program {
	entry, found := c.Cache.Get(key)
	length, start := binary.Uvarint(entry)
	if !found || start <= 0 || length > uint64(len(entry)-start) || json.Unmarshal(entry[start:][:length], notes) != nil {
		return nil
	}
	code, err := c.Backend.Load(entry[start:][length:])
	if err != nil {
		return nil
	}
	return code
}

func (c *Compiler) buildAndExamine(unit *clsource.Unit, vetted bool) (code driver.Program, found findings, err error) {
	code, err = c.build(unit, "", vetted)
	if refusal, refused := errors.AsType[*driver.BuildError](err); refused {
		err = unit.Explain(refusal.Log)
	}
	if err != nil {
		return nil, found, c.withMissingFeature(unit, err)
	}
	if unit.Language() != driver.OpenCLC {
		for _, k := range code.Kernels() {
			found.Facts = append(found.Facts, describedFacts(k.Info()))
		}
		return code, found, nil
	}
	if found.Types, err = c.resolveTypes(unit, code); err != nil {
		code.Release()
		return nil, found, err
	}
	storageOf := clc.StorageOf(unit, c.Info)
	for _, k := range code.Kernels() {
		found.Facts = append(found.Facts, examine(unit, k.Info(), storageOf(k.Info())))
	}
	return code, found, nil
}

func (c *Compiler) build(unit *clsource.Unit, appendix string, vetted bool) (driver.Program, error) {
	source, cleanup, err := unit.Mirror(appendix)
	if err != nil {
		return nil, err
	}
	defer cleanup()
	if source.IL != nil && (!c.Info.SPIRV || appendix != "") {
		return nil, &spirvError{c.Info.Name}
	}
	source.Vetted = vetted
	return c.Backend.Build(source)
}

type spirvError struct{ device string }

func (e *spirvError) Error() string {
	return e.device + " does not take SPIR-V; load the OpenCL C source instead"
}
