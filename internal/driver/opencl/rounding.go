package opencl

import (
	"slices"
	"strings"

	"kiln/internal/driver"
)

// firstVectorMath is the first PoCL that can be built to vectorize builtins with another
// library than its scalar one. No query tells whether it was.
const firstVectorMath = 7

// optionSettings are parts of the names of environment variables that add build options.
var optionSettings = []string{"_BUILD_FLAGS", "_BUILD_OPTIONS", "_RELAXED_MATH"}

// describeRounding sets the quirks that say when the same arithmetic gives the same bits.
func (h *hardware) describeRounding(localPoCL bool) {
	info := &h.info
	intelCPU := info.Platform == driver.Intel && h.isCPU()
	info.ContractsByExpression = localPoCL || intelCPU || h.isOclgrind()
	info.HiddenOptions = slices.ContainsFunc(optionSettings, func(part string) bool { return strings.Contains(info.BuildSettings, part) })
	// Intel reorders sums in the work-items that it does not vectorize, so their bits depend on the local size.
	info.ReordersSums, info.VectorizesItems = intelCPU, intelCPU
	if intelCPU {
		info.UnsteadyMath = []string{"rsqrt", "native_", "half_", "fast_"}
	} else if h.poclRelease >= firstVectorMath {
		info.UnsteadyMath = strings.Fields("sin cos tan asin acos atan exp log pow cbrt erf hypot lgamma tgamma native_ half_")
	}
}
