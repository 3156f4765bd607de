package opencl

// #include "glue.h"
import "C"

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"kiln/internal/driver"
)

// version is a cl_version.
type version uint32

func makeVersion(major, minor, patch uint32) version { return version(major<<22 | minor<<12 | patch) }

// parseVersion reads the number in text such as "OpenCL 3.0 PoCL", or returns 0.
func parseVersion(text, prefix string) version {
	var major, minor uint32
	if _, err := fmt.Sscanf(text, prefix+" %d.%d", &major, &minor); err != nil {
		return 0
	}
	return makeVersion(major, minor, 0)
}

func (v version) language() string { return fmt.Sprintf("CL%d.%d", v>>22, v>>12&0x3FF) }

// hardware is what is known of a device before it is opened. It never changes.
type hardware struct {
	cl           *api
	platform, id handle
	info         driver.Info
	poclRelease  int // the major version, or 0 on other platforms

	// hostMemory is set where kernels work directly on memory that Kiln maps, and takesPointers
	// where they also accept any pointer into it. PoCL 3 does not on Arm.
	hostMemory, takesPointers bool
	// pointViews is set where a sub-buffer is only an address, and so can be one byte long.
	// It must be on NVIDIA, whose driver crawls and then crashes once sub-buffers overlap.
	pointViews    bool
	viewAlignment int
	suggest       function
	native        *nativeAPI // nil without usable command buffers
}

func (h *hardware) isNVIDIA() bool   { return h.info.Platform == driver.NVIDIA }
func (h *hardware) isOclgrind() bool { return h.info.Platform == driver.Oclgrind }
func (h *hardware) isCPU() bool      { return h.info.Type == "cpu" }

func (h *hardware) extension(name string) function {
	return function{name: name, address: h.cl.getExtensionFunctionAddressForPlatform.raw(h.platform, uintptr(cString(name)))}
}

// Mesa's packages hold an old driver beside rusticl, for the same GPUs.
var errClover = errors.New("Mesa's Clover is older than OpenCL 1.2; set RUSTICL_ENABLE=radeonsi to use its rusticl") //nolint:staticcheck // a name

func listPlatformDevices(platform handle) ([]*hardware, error) {
	getInfo := function{
		name:    "clGetPlatformInfo",
		address: uintptr(C.kiln_dispatch_entry(C.kiln_handle(platform), C.SLOT_clGetPlatformInfo)),
	}
	about := getInfo.about(platform)
	name, platformVersion := about.text(C.CL_PLATFORM_NAME), about.text(C.CL_PLATFORM_VERSION)
	supported, pocl := parseVersion(platformVersion, "OpenCL"), poclRelease(platformVersion)
	if about.err != nil {
		return nil, about.err
	}
	if supported < makeVersion(1, 2, 0) {
		if name == "Clover" {
			return nil, errClover
		}
		return nil, fmt.Errorf("%s is older than OpenCL 1.2", name)
	}
	configurePoCL(pocl)
	if name == driver.Intel {
		configureIntel()
	}
	cl := bind(platform, supported, name == driver.Oclgrind)
	ids, err := enumerate[handle](&cl.getDeviceIDs, platform, C.CL_DEVICE_TYPE_ALL)
	var devices []*hardware
	for _, id := range ids {
		found := &hardware{cl: cl, platform: platform, id: id, poclRelease: pocl}
		about := cl.getDeviceInfo.about(id)
		if about.number(C.CL_DEVICE_AVAILABLE) == C.CL_TRUE {
			found.info = describeDevice(about, name)
			found.chooseRoutes(about)
			if about.err == nil {
				devices = append(devices, found)
			}
		}
		err = errors.Join(err, about.err)
	}
	return devices, err
}

func describeDevice(about *query, platform string) driver.Info {
	info := driver.Info{
		Name:             about.text(C.CL_DEVICE_NAME),
		Vendor:           about.text(C.CL_DEVICE_VENDOR),
		Platform:         platform,
		Type:             typeName(about.size(C.CL_DEVICE_TYPE)),
		Backend:          "opencl",
		DriverVersion:    about.text(C.CL_DRIVER_VERSION),
		BuildSettings:    buildSettings(platform),
		Version:          about.text(C.CL_DEVICE_VERSION),
		LanguageVersions: languageVersions(about),
		Extensions:       strings.Fields(about.text(C.CL_DEVICE_EXTENSIONS)),
		ComputeUnits:     about.number(C.CL_DEVICE_MAX_COMPUTE_UNITS),
		MaxWorkGroupSize: about.size(C.CL_DEVICE_MAX_WORK_GROUP_SIZE),
		MaxWorkItemSizes: [3]int{1, 1, 1},
		Memory:           about.size(C.CL_DEVICE_GLOBAL_MEM_SIZE),
		MaxAllocation:    about.size(C.CL_DEVICE_MAX_MEM_ALLOC_SIZE),
		LocalMemory:      about.size(C.CL_DEVICE_LOCAL_MEM_SIZE),
		ConstantMemory:   about.size(C.CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE),
		CacheSize:        about.size(C.CL_DEVICE_GLOBAL_MEM_CACHE_SIZE),
	}
	info.Integrated = about.optional().number(C.CL_DEVICE_HOST_UNIFIED_MEMORY) == C.CL_TRUE
	copy(info.MaxWorkItemSizes[:], list[int](about, C.CL_DEVICE_MAX_WORK_ITEM_SIZES))
	for _, feature := range list[C.kiln_cl_name_version](about.optional(), C.CL_DEVICE_OPENCL_C_FEATURES) {
		info.Features = append(info.Features, C.GoString(&feature.name[0]))
	}
	if about.number(C.CL_DEVICE_IMAGE_SUPPORT) == C.CL_TRUE {
		info.MaxImage2D = [2]int{about.size(C.CL_DEVICE_IMAGE2D_MAX_WIDTH), about.size(C.CL_DEVICE_IMAGE2D_MAX_HEIGHT)}
		info.MaxImage3D = [3]int{
			about.size(C.CL_DEVICE_IMAGE3D_MAX_WIDTH),
			about.size(C.CL_DEVICE_IMAGE3D_MAX_HEIGHT),
			about.size(C.CL_DEVICE_IMAGE3D_MAX_DEPTH),
		}
		info.MaxImageLayers = about.optional().size(C.CL_DEVICE_IMAGE_MAX_ARRAY_SIZE)
		info.MaxImageBuffer = about.optional().size(C.CL_DEVICE_IMAGE_MAX_BUFFER_SIZE)
	}
	if info.Has("cl_khr_device_uuid") {
		info.UUID = value[[16]byte](about.optional(), C.CL_DEVICE_UUID_KHR)
	}
	if info.Has("cl_nv_device_attribute_query") {
		info.SubgroupSize = about.optional().number(C.CL_DEVICE_WARP_SIZE_NV)
	} else if info.Has("cl_amd_device_attribute_query") {
		info.SubgroupSize = about.optional().number(C.CL_DEVICE_WAVEFRONT_WIDTH_AMD)
	}
	return info
}

// typeName tries CPU first because Oclgrind claims every type.
func typeName(bits int) string {
	switch {
	case bits&C.CL_DEVICE_TYPE_CPU != 0:
		return "cpu"
	case bits&C.CL_DEVICE_TYPE_GPU != 0:
		return "gpu"
	case bits&C.CL_DEVICE_TYPE_ACCELERATOR != 0:
		return "accelerator"
	}
	return "custom"
}

func languageVersions(about *query) []string {
	var names []string
	for _, entry := range list[C.kiln_cl_name_version](about.optional(), C.CL_DEVICE_OPENCL_C_ALL_VERSIONS) {
		if supported := version(entry.version); supported >= makeVersion(1, 1, 0) { // -cl-std has no CL1.0
			names = append(names, supported.language())
		}
	}
	if len(names) == 0 { // before OpenCL 3.0, each version includes the earlier ones
		newest := parseVersion(about.text(C.CL_DEVICE_OPENCL_C_VERSION), "OpenCL C")
		for _, known := range []version{makeVersion(1, 1, 0), makeVersion(1, 2, 0), makeVersion(2, 0, 0)} {
			if known <= newest {
				names = append(names, known.language())
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// chooseRoutes decides how this device's memory, views and replays are handled.
func (h *hardware) chooseRoutes(about *query) {
	info := &h.info
	if h.isCPU() && h.losesIDs() {
		h.hideCollectives()
	}
	// PoCL's other devices may be remote. These names are those of its in-process ones.
	family, _, _ := strings.Cut(info.Name, "-")
	localPoCL := info.Platform == driver.PoCL && slices.Contains([]string{"cpu", "pthread", "basic"}, family)
	h.hostMemory = h.isCPU() && (localPoCL || info.Platform == driver.Intel)
	h.takesPointers = h.hostMemory && h.cl.setKernelArgSVMPointer.address != 0 && about.optional().size(C.CL_DEVICE_SVM_CAPABILITIES) != 0
	info.Quirks = driver.Quirks{
		ZeroesMemory: h.hostMemory, ChecksBounds: h.isOclgrind(), CompilesEachLocalSize: info.Platform == driver.PoCL,
		InlinePTX: h.isNVIDIA(), ForwardProgress: h.isNVIDIA(), NewestLanguage: info.Platform == driver.PoCL,
		MisreadsPackedValues: info.Platform == driver.Rusticl,
	}
	if info.Platform == driver.Rusticl { // it may offer 2 GiB, but copies count bytes in an int
		info.MaxAllocation = min(info.MaxAllocation, 2<<30-1<<20)
	}
	h.describeRounding(localPoCL)
	// A compiler's own macros will not do: Oclgrind defines cl_khr_subgroups and has none.
	if h.isNVIDIA() {
		info.Macros = []string{"KILN_NVIDIA"}
	} else if info.Has("cl_khr_subgroups") || info.Has("cl_intel_subgroups") || info.Has("__opencl_c_subgroups") {
		info.Macros = []string{"KILN_SUBGROUPS"}
		// Only Intel's extension is part of OpenCL C 1.2.
		if last := len(info.LanguageVersions) - 1; last >= 0 && !info.NewestLanguage && !info.Has("cl_intel_subgroups") {
			info.SubgroupLanguage = info.LanguageVersions[last]
		}
	}

	isLLVMpipe := info.Platform == driver.Rusticl && strings.HasPrefix(info.Name, "llvmpipe")
	info.Simulated = isLLVMpipe || h.isOclgrind()
	if isLLVMpipe { // its lp_build_mul and lp_build_div take short cuts for a constant zero
		info.Macros = append(info.Macros, "KILN_FOLDS_ZERO")
	}

	h.viewAlignment = max(1, about.number(C.CL_DEVICE_MEM_BASE_ADDR_ALIGN)/8)
	h.pointViews = h.isNVIDIA()
	if h.takesPointers || h.isOclgrind() || h.isNVIDIA() { // the last two take a sub-buffer at any offset
		h.viewAlignment = 1
	}
	info.AlignsViews = h.viewAlignment > 1

	info.SPIRV = h.cl.createProgramWithIL.address != 0 &&
		strings.Contains(about.optional().text(C.CL_DEVICE_IL_VERSION), "SPIR-V")

	if info.Has("cl_khr_suggested_local_work_size") {
		h.suggest = h.extension("clGetKernelSuggestedLocalWorkSizeKHR")
	} else if parseVersion(info.Version, "OpenCL") >= makeVersion(3, 1, 0) {
		h.suggest = h.cl.getKernelSuggestedLocalWorkSize
	}

	// The loop is faster on every driver measured, for all but long recordings on PoCL 7.1.
	info.ReplayModes = []driver.Mode{driver.Loop}
	if h.native = bindNative(h, about.optional()); h.native != nil {
		info.ReplayModes = append(info.ReplayModes, driver.Native)
	}
}
