package cuda

/*
#include <stdlib.h>
#include "glue.h"
*/
import "C"

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unsafe"

	"kiln/internal/ptx"
)

// jitOptions holds the build options that NVIDIA's OpenCL applies after the PTX is made.
type jitOptions struct{ MaxRegisters, Level int }

// unset leaves an option of the assembler to the driver.
const unset = -1

func jitOptionsFor(options string) jitOptions {
	const highestLevel = 4
	a := jitOptions{MaxRegisters: unset, Level: unset}
	words := strings.Fields(strings.ReplaceAll(options, "=", " "))
	for i, word := range words {
		value := 0
		if i+1 < len(words) {
			value, _ = strconv.Atoi(words[i+1])
		}
		switch word {
		case "-cl-opt-disable":
			a.Level = 0
		case "-cl-nv-opt-level":
			a.Level = min(max(value, 0), highestLevel)
		case "-cl-nv-maxrregcount", "-maxrregcount", "--maxrregcount":
			if value > 0 {
				a.MaxRegisters = value
			}
		}
	}
	return a
}

// module is loaded machine code.
type module struct {
	device    *device
	library   C.CUlibrary
	handle    C.CUmodule
	text      *C.char // the driver may read it when a function is first used
	options   jitOptions
	functions map[string]*function
}

// function is a kernel in a module.
type function struct {
	handle       C.CUfunction
	maxThreads   int
	maxShared    int       // bytes of dynamic shared memory
	shortcuts    shortcuts // for immediate launches
	module       *module
	steeredForms steeredForms
}

// load has the driver assemble PTX, which it caches itself. Its linker would hand
// out the machine code for Kiln to cache, but makes code that is up to a tenth slower.
func (p *program) load(options jitOptions) (*module, error) {
	d := p.device
	if slices.ContainsFunc(p.compiled.Kernels, func(k compiledKernel) bool { return k.Info.Fallback == "" && k.Info.Prints() }) {
		// The buffer takes time to allocate. Once a kernel has printed, this is refused and has no effect.
		C.kiln_cuCtxSetLimit(d.context, C.CU_LIMIT_PRINTF_FIFO_SIZE, printBuffer)
	}
	return d.loadModule(p.PTX, options)
}

func (d *device) loadModule(source string, options jitOptions) (*module, error) {
	source, prints := ptx.CountPrinting(source, mostPrints)
	text, log := C.CString(source), make([]C.char, 1024)
	var library C.CUlibrary
	var handle C.CUmodule
	status := C.kiln_load_ptx(d.context, &library, &handle, text, C.int(options.MaxRegisters), C.int(options.Level), &log[0], C.size_t(len(log)-1))
	if status != C.CUDA_SUCCESS {
		C.free(unsafe.Pointer(text))
		reason, _, _ := strings.Cut(C.GoString(&log[0]), "\n")
		return nil, check(strings.TrimSpace("CUDA refused its PTX "+reason), status)
	}
	m := &module{device: d, library: library, handle: handle, text: text, options: options, functions: map[string]*function{}}
	if prints {
		if err := d.printing.connect(m); err != nil {
			m.release()
			return nil, err
		}
	}
	return m, nil
}

func (m *module) function(name string) (*function, error) {
	if f := m.functions[name]; f != nil {
		return f, nil
	}
	context := m.device.context
	var handle C.CUfunction
	var threads, shared C.int
	status := C.kiln_cuModuleGetFunction(context, &handle, m.handle, cString(name))
	if status == C.CUDA_SUCCESS {
		status = C.kiln_cuFuncGetAttribute(context, &threads, C.CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, handle)
	}
	if status == C.CUDA_SUCCESS {
		status = C.kiln_cuFuncGetAttribute(context, &shared, C.CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, handle)
	}
	if err := check("loading kernel "+name, status); err != nil {
		return nil, err
	}
	m.functions[name] = &function{module: m, handle: handle, maxThreads: int(threads), maxShared: int(shared), shortcuts: shortcuts{}}
	return m.functions[name], nil
}

// allowShared raises the function's limit of 48 KiB, which padding between local arguments can pass too.
func (f *function) allowShared(d *device, bytes int) error {
	status := C.kiln_cuFuncSetAttribute(d.context, f.handle, C.CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, C.int(bytes))
	if status == C.CUDA_SUCCESS {
		f.maxShared = bytes
	}
	return check(fmt.Sprintf("reserving %d bytes of local memory", bytes), status)
}

func (m *module) release() {
	if m == nil {
		return
	}
	for _, f := range m.functions {
		f.shortcuts.release()
		f.steeredForms.release()
	}
	C.kiln_cuLibraryUnload(m.device.context, m.library)
	C.free(unsafe.Pointer(m.text))
}
