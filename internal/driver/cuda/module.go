package cuda

/*
#include <stdlib.h>
#include "glue.h"
*/
import "C"

import (
	"fmt"
	"strconv"
	"strings"
	"unsafe"
)

// assembly holds the build options that NVIDIA's OpenCL applies after the PTX is made.
type assembly struct {
	MaxRegisters int // 0 for no limit
	Level        int
}

func assemblyFor(options string) assembly {
	const highestLevel = 4
	a := assembly{Level: highestLevel}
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
		case "-cl-nv-maxrregcount":
			a.MaxRegisters = max(value, 0)
		}
	}
	return a
}

// assemble turns PTX into machine code for the device.
func (d *device) assemble(text string, options assembly) ([]byte, error) {
	source, log := append([]byte(text), 0), make([]C.char, 1024)
	var cubin unsafe.Pointer
	var size C.size_t
	status := C.kiln_assemble(d.context, (*C.char)(unsafe.Pointer(&source[0])), C.size_t(len(source)),
		C.uint(options.MaxRegisters), C.uint(options.Level), &log[0], C.size_t(len(log)-1), &cubin, &size)
	if status != C.CUDA_SUCCESS {
		reason, _, _ := strings.Cut(C.GoString(&log[0]), "\n")
		return nil, check(fmt.Sprintf("CUDA refused its PTX with %q", reason), status)
	}
	defer C.free(cubin)
	return C.GoBytes(cubin, C.int(size)), nil
}

// module is loaded machine code.
type module struct {
	device    *device
	handle    C.CUmodule
	image     unsafe.Pointer // the driver may read it when a function is first used
	functions map[string]*function
}

// function is a kernel in a module.
type function struct {
	handle     C.CUfunction
	maxThreads int
	maxShared  int // bytes of dynamic shared memory
	// launches counts immediate launches until there is a graph to make them with.
	launches int
	direct   *graph
}

func (d *device) loadModule(cubin []byte) (*module, error) {
	image := C.CBytes(cubin)
	var handle C.CUmodule
	if err := check("loading a program", C.kiln_cuModuleLoadData(d.context, &handle, image)); err != nil {
		C.free(image)
		return nil, err
	}
	return &module{device: d, handle: handle, image: image, functions: map[string]*function{}}, nil
}

func (m *module) function(name string) (*function, error) {
	if f := m.functions[name]; f != nil {
		return f, nil
	}
	context, cName := m.device.context, append([]byte(name), 0)
	var handle C.CUfunction
	var threads, shared C.int
	status := C.kiln_cuModuleGetFunction(context, &handle, m.handle, (*C.char)(unsafe.Pointer(&cName[0])))
	if status == C.CUDA_SUCCESS {
		status = C.kiln_cuFuncGetAttribute(context, &threads, C.CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, handle)
	}
	if status == C.CUDA_SUCCESS {
		status = C.kiln_cuFuncGetAttribute(context, &shared, C.CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, handle)
	}
	if err := check("loading kernel "+name, status); err != nil {
		return nil, err
	}
	m.functions[name] = &function{handle: handle, maxThreads: int(threads), maxShared: int(shared)}
	return m.functions[name], nil
}

// allowShared raises the function's limit, which padding between local arguments can pass.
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
		f.direct.release()
	}
	C.kiln_cuModuleUnload(m.device.context, m.handle)
	C.free(m.image)
}
