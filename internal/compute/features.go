package compute

import (
	"fmt"
	"strings"

	"kiln/internal/clsource"
)

const deviceEnqueue = "__opencl_c_device_enqueue"

// defines tells kiln/subgroup.h how the device does sub-groups. A compiler's own
// macros will not do: Oclgrind defines cl_khr_subgroups and has none.
func (d *Device) defines() []clsource.Define {
	switch info := d.info; {
	case d.isNVIDIA():
		return []clsource.Define{{Name: "KILN_NVIDIA", Value: "1"}}
	case info.Has("cl_khr_subgroups"), info.Has("cl_intel_subgroups"), info.Has("__opencl_c_subgroups"):
		return []clsource.Define{{Name: "KILN_SUBGROUPS", Value: "1"}}
	}
	return nil
}

// withMissingFeature adds to a build's failure what compilers leave out: that the device lacks device-side enqueue.
func (d *Device) withMissingFeature(unit *clsource.Unit, failure error) error {
	// Every OpenCL 2 device has the feature, from before features were listed.
	if d.info.Has(deviceEnqueue) || strings.HasPrefix(d.info.Version, "OpenCL 2.") ||
		!unit.Mentions("enqueue_kernel", "get_kernel_work_group_size", "get_kernel_preferred_work_group_size_multiple") {
		return failure
	}
	return fmt.Errorf("%w\nthe program uses the device-side enqueue of OpenCL C 2.0 (%s), which %s does not have", failure, deviceEnqueue, d.info.Name)
}
