package opencl

/*
#include <dlfcn.h>
#include "glue.h"
*/
import "C"

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"unsafe"

	"kiln/internal/driver"
)

const (
	systemVendors = "/etc/OpenCL/vendors"
	nvidiaLibrary = "libnvidia-opencl.so.1"

	stackGuardBytes = 4 << 30
)

// loaded holds each library's devices by its dlopen handle, which is the same
// under all of the library's names. Drivers cannot be unloaded.
var loaded struct {
	sync.Mutex
	devices map[unsafe.Pointer][]*hardware
}

// Discover lists the devices of every installed driver, or of those that
// OCL_ICD_VENDORS names: a folder of .icd files, one such file, or a library.
// Without that variable, the libraries in OCL_ICD_FILENAMES count as installed.
// An error comes only with an empty list, to explain a broken set-up.
func Discover() ([]driver.Candidate, error) {
	return discover(func(string) bool { return true })
}

// DiscoverNVIDIA lists the NVIDIA devices among Discover's without loading any other driver.
func DiscoverNVIDIA() ([]driver.Candidate, error) {
	return discover(func(library string) bool { return strings.Contains(library, "libnvidia-opencl") })
}

// FindOclgrind returns Oclgrind's driver, as a value for OCL_ICD_VENDORS.
func FindOclgrind() (library string, ok bool) {
	prefixes := []string{"/usr", "/usr/local"}
	for _, folder := range filepath.SplitList(os.Getenv("PATH")) {
		if filepath.IsAbs(folder) && exists(filepath.Join(folder, "oclgrind")) {
			prefixes = slices.Insert(prefixes, 0, filepath.Dir(folder))
			break
		}
	}
	for _, prefix := range prefixes {
		for _, folder := range []string{"lib/oclgrind", "lib", "lib64"} {
			if library := filepath.Join(prefix, folder, "liboclgrind-rt-icd.so"); exists(library) {
				return library, true
			}
		}
	}
	return "", false
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func discover(wanted func(library string) bool) ([]driver.Candidate, error) {
	vendors := os.Getenv("OCL_ICD_VENDORS")
	libraries, problems := listLibraries(vendors)
	if vendors == "" {
		libraries = append(libraries, filepath.SplitList(os.Getenv("OCL_ICD_FILENAMES"))...)
	}
	registered := len(libraries)
	if vendors == "" {
		// Containers often have NVIDIA's library without its .icd file.
		libraries = append(libraries, nvidiaLibrary, "/usr/local/nvidia/lib64/"+nvidiaLibrary)
	}

	var seen []*hardware
	var candidates []driver.Candidate
	for i, library := range libraries {
		guess := i >= registered
		if !wanted(library) || guess && slices.ContainsFunc(seen, (*hardware).isNVIDIA) {
			continue
		}
		devices, err := load(library)
		if !guess {
			problems = errors.Join(problems, err)
		}
		for _, found := range devices {
			if !slices.Contains(seen, found) {
				seen = append(seen, found)
				candidates = append(candidates, driver.Candidate{Info: found.info, Open: found.open})
			}
		}
	}
	if len(candidates) == 0 {
		return nil, problems
	}
	return candidates, nil
}

// listLibraries reads a value of OCL_ICD_VENDORS as the ocl-icd loader does.
func listLibraries(vendors string) (libraries []string, problems error) {
	if vendors == "" {
		if !exists(systemVendors) {
			return nil, nil
		}
		vendors = systemVendors
	}
	var files []string
	if entries, err := os.ReadDir(vendors); err == nil {
		for _, entry := range entries {
			if filepath.Ext(entry.Name()) == ".icd" {
				files = append(files, filepath.Join(vendors, entry.Name()))
			}
		}
	} else if filepath.Ext(vendors) != ".icd" {
		return []string{vendors}, nil
	} else if installed := filepath.Join(systemVendors, vendors); filepath.Base(vendors) == vendors && exists(installed) {
		files = []string{installed}
	} else {
		files = []string{vendors}
	}
	for _, file := range files {
		text, err := os.ReadFile(file)
		problems = errors.Join(problems, err)
		if library := strings.TrimSpace(strings.TrimPrefix(string(text), "\uFEFF")); library != "" {
			libraries = append(libraries, library)
		}
	}
	return libraries, problems
}

func load(library string) ([]*hardware, error) {
	loaded.Lock()
	defer loaded.Unlock()
	repairSignals()
	defer repairSignals()
	defer C.kiln_swap_stack_guard(C.kiln_swap_stack_guard(stackGuardBytes)) // PoCL starts its threads here

	runtime.LockOSThread() // dlerror is per thread
	defer runtime.UnlockOSThread()
	module := C.dlopen((*C.char)(cString(library)), C.RTLD_LAZY|C.RTLD_LOCAL)
	if module == nil {
		return nil, fmt.Errorf("cannot load the OpenCL driver %s", C.GoString(C.dlerror()))
	}
	if devices, ok := loaded.devices[module]; ok {
		return devices, nil
	}
	devices, err := listDevices(module)
	if err != nil {
		return devices, fmt.Errorf("OpenCL driver %s: %w", library, err)
	}
	if loaded.devices == nil {
		loaded.devices = map[unsafe.Pointer][]*hardware{}
	}
	loaded.devices[module] = devices
	return devices, nil
}

func listDevices(module unsafe.Pointer) ([]*hardware, error) {
	symbol := func(name string) function {
		return function{name: name, address: uintptr(C.dlsym(module, (*C.char)(cString(name))))}
	}
	getPlatforms := symbol("clIcdGetPlatformIDsKHR")
	if lookUp := symbol("clGetExtensionFunctionAddress"); getPlatforms.address == 0 && lookUp.address != 0 {
		getPlatforms.address = lookUp.raw(uintptr(cString(getPlatforms.name)))
	}
	if getPlatforms.address == 0 {
		return nil, errors.New("the library has no clIcdGetPlatformIDsKHR")
	}
	platforms, err := enumerate[handle](&getPlatforms)
	var devices []*hardware
	for _, id := range platforms {
		found, platformErr := listPlatformDevices(id)
		devices = append(devices, found...)
		err = errors.Join(err, platformErr)
	}
	if len(devices) > 0 {
		return devices, nil
	}
	return nil, err
}

// enumerate calls a function that ends in (capacity, objects, count).
func enumerate[T any](f *function, subject ...uintptr) ([]T, error) {
	var count uint32
	err := check(f.name, int32(f.rawWithLast(subject, 0, 0, uintptr(unsafe.Pointer(&count)))))
	if hasStatus(err, C.CL_PLATFORM_NOT_FOUND_KHR, C.CL_DEVICE_NOT_FOUND) {
		return nil, nil
	}
	if err != nil || count == 0 {
		return nil, err
	}
	objects := make([]T, count)
	status := f.rawWithLast(subject, uintptr(count), uintptr(unsafe.Pointer(&objects[0])), 0)
	if err := check(f.name, int32(status)); err != nil {
		return nil, err
	}
	return objects, nil
}
