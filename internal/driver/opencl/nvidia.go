package opencl

import (
	"regexp"
	"slices"
	"strings"
)

// rebuildWithRepairedPTX works around NVIDIA's compiler, which describes a kernel without
// parameters in metadata that its own assembler refuses. Other failures are returned as they are.
func (p *Program) rebuildWithRepairedPTX(failure error) error {
	if !strings.Contains(failure.Error(), "ptxas") {
		return failure
	}
	ptx, err := p.DeviceBinary()
	repaired := fillEmptyMetadata(ptx)
	if err != nil || len(repaired) == len(ptx) {
		return failure
	}
	rebuilt, err := p.device.buildBinary(repaired, p.options)
	if err != nil {
		return err
	}
	p.Release()
	p.handle = rebuilt.handle
	return nil
}

func fillEmptyMetadata(ptx []byte) []byte {
	return regexp.MustCompile(`(\{\s*"cl_kernel_arg_\w+")(\s*\})`).ReplaceAll(ptx, []byte(`$1, ""$2`))
}

// withoutNVIDIANoise drops the warning that NVIDIA's compiler gives for every kernel.
func withoutNVIDIANoise(log string) string {
	return strings.Join(slices.DeleteFunc(strings.Split(log, "\n"), func(line string) bool {
		return strings.Contains(line, "is a kernel, so overriding noinline attribute")
	}), "\n")
}
