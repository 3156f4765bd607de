package compile

import (
	"fmt"
	"strings"

	"kiln/internal/clsource"
)

const deviceEnqueue = "__opencl_c_device_enqueue"

// withMissingFeature adds to a build's failure what compilers leave out: that the device lacks device-side enqueue.
func (c *Compiler) withMissingFeature(unit *clsource.Unit, failure error) error {
	// Every OpenCL 2 device has the feature, from before features were listed.
	if c.Info.Has(deviceEnqueue) || strings.HasPrefix(c.Info.Version, "OpenCL 2.") ||
		!unit.Mentions("enqueue_kernel", "get_kernel_work_group_size", "get_kernel_preferred_work_group_size_multiple") {
		return failure
	}
	return fmt.Errorf("%w\nthe program uses the device-side enqueue of OpenCL C 2.0 (%s), which %s does not have", failure, deviceEnqueue, c.Info.Name)
}
