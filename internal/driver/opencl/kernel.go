package opencl

// #include "cl.h"
import "C"

import (
	"strings"
	"unsafe"

	"kiln/internal/driver"
)

// kernel is an entry point. It has a kernel object for immediate launches, and lends others to replays.
type kernel struct {
	program   *Program
	symbol    string // the driver's name for it
	info      driver.KernelInfo
	immediate *instance
	// idle holds the objects that replays gave back. PoCL needs linear time to release
	// any but the newest, so they are kept for the next replay.
	idle []*instance
}

// Info describes the kernel.
func (k *kernel) Info() *driver.KernelInfo { return &k.info }

// borrow returns a kernel object that nothing else uses.
func (k *kernel) borrow() (*instance, error) {
	if last := len(k.idle) - 1; last >= 0 {
		object := k.idle[last]
		k.idle = k.idle[:last]
		return object, nil
	}
	p := k.program
	build, err := p.launchable()
	if err != nil {
		return nil, err
	}
	created, err := p.device.cl.createKernel.create(build, uintptr(cString(k.symbol)))
	if err != nil {
		return nil, err
	}
	object := &instance{kernel: k, handle: created, args: make([]boundArg, len(k.info.Params))}
	p.instances = append(p.instances, object)
	p.device.newCode.Store(true)
	return object, nil
}

func (k *kernel) giveBack(object *instance) {
	object.forget()
	k.idle = append(k.idle, object)
}

// ready makes sure that the object for immediate launches exists.
func (k *kernel) ready() (err error) {
	if k.immediate == nil {
		k.immediate, err = k.borrow()
	}
	return err
}

// describe asks the driver about the kernel, before any argument is set.
func (k *kernel) describe(askForParams bool) error {
	d, info := k.program.device, &k.info
	object, err := d.cl.createKernel.create(k.program.handle, uintptr(cString(k.symbol)))
	if err != nil {
		return err
	}
	defer d.cl.releaseKernel.release(object)

	if askForParams {
		if info.Params, err = d.describeParams(object); err != nil {
			return err
		}
	}

	group := d.cl.getKernelWorkGroupInfo.about(object, d.id)
	info.MaxWorkGroupSize = group.size(C.CL_KERNEL_WORK_GROUP_SIZE)
	info.RequiredSize = value[[3]int](group, C.CL_KERNEL_COMPILE_WORK_GROUP_SIZE)
	info.LocalMemory = group.size(C.CL_KERNEL_LOCAL_MEM_SIZE)
	info.PreferredMultiple = group.optional().size(C.CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE)
	info.GroupLimit = info.MaxWorkGroupSize
	if d.isNVIDIA() {
		info.GroupLimit = d.info.MaxWorkGroupSize
		if info.LocalMemory == 1 { // the byte that it keeps for the null pointer
			info.LocalMemory = 0
		}
	}
	if info.ViewAlignment = d.viewAlignment; d.info.AlignsViews {
		hideShifts(info)
	}
	return group.err
}

func (d *Device) describeParams(object handle) ([]driver.Param, error) {
	about := d.cl.getKernelInfo.about(object)
	params := make([]driver.Param, about.number(C.CL_KERNEL_NUM_ARGS))
	for i := 0; i < len(params) && about.err == nil; i++ {
		about = d.cl.getKernelArgInfo.about(object, uintptr(i))
		params[i] = describeParam(about)
	}
	return params, about.err
}

func describeParam(about *query) driver.Param {
	qualifiers := about.size(C.CL_KERNEL_ARG_TYPE_QUALIFIER)
	access := about.number(C.CL_KERNEL_ARG_ACCESS_QUALIFIER)
	space := about.number(C.CL_KERNEL_ARG_ADDRESS_QUALIFIER)
	param := driver.Param{
		Name:  about.text(C.CL_KERNEL_ARG_NAME),
		Type:  about.text(C.CL_KERNEL_ARG_TYPE_NAME),
		Const: qualifiers&C.CL_KERNEL_ARG_TYPE_CONST != 0,
	}
	// Only images and pipes have an access qualifier, whatever a typedef calls them.
	hasAccess := access >= C.CL_KERNEL_ARG_ACCESS_READ_ONLY && access <= C.CL_KERNEL_ARG_ACCESS_READ_WRITE
	switch {
	case param.Type == "sampler_t":
		param.Class = driver.SamplerParam
	case hasAccess && qualifiers&C.CL_KERNEL_ARG_TYPE_PIPE == 0 && !strings.HasSuffix(param.Type, "*"):
		param.Class, param.ReadOnly = driver.ImageParam, access == C.CL_KERNEL_ARG_ACCESS_READ_ONLY
		param.ReadWrite = access == C.CL_KERNEL_ARG_ACCESS_READ_WRITE
	case space == C.CL_KERNEL_ARG_ADDRESS_GLOBAL:
		param.Class = driver.GlobalPointer
	case space == C.CL_KERNEL_ARG_ADDRESS_CONSTANT:
		param.Class, param.ReadOnly = driver.ConstantPointer, true
	case space == C.CL_KERNEL_ARG_ADDRESS_LOCAL:
		param.Class = driver.LocalPointer
	}
	return param
}

// restoreNames undoes PoCL's macros, which put a prefix on anything named like a built-in function.
func (k *kernel) restoreNames(source string) {
	restore := func(name *string) {
		if plain, renamed := strings.CutPrefix(*name, "_cl_"); renamed && !strings.Contains(source, *name) {
			*name = plain
		}
	}
	restore(&k.info.Name)
	for i := range k.info.Params {
		restore(&k.info.Params[i].Name)
	}
}

// Suggest asks the driver which local size it would choose for a launch.
func (k *kernel) Suggest(launch *driver.Task) ([3]int, bool) {
	d := k.program.device
	for i, param := range k.info.Params { // a question about a range alone has no such arguments
		if arg := &launch.Args[i]; (param.Class == driver.SamplerParam || param.Class == driver.ImageParam) && arg.Sampler == nil && arg.Memory == nil {
			return [3]int{}, false
		}
	}
	d.binding.Lock()
	defer d.binding.Unlock()
	if d.suggest.address == 0 || k.ready() != nil || d.setArgs(k.immediate, launch.Args) != nil {
		return [3]int{}, false
	}
	offset, global, local := launch.Offset, launch.Global, [3]int{1, 1, 1}
	err := d.suggest.call(d.queue, k.immediate.handle, uintptr(launch.Dims),
		uintptr(unsafe.Pointer(&offset)), uintptr(unsafe.Pointer(&global)), uintptr(unsafe.Pointer(&local)))
	for axis := launch.Dims; axis < len(local); axis++ {
		local[axis] = 1
	}
	return local, err == nil && min(local[0], local[1], local[2]) > 0
}
