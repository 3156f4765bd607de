package opencl

import (
	"regexp"
	"slices"
	"strings"

	"kiln/internal/driver"
)

// rebuildWithoutArgInfo works around NVIDIA's compiler, which describes a kernel without
// parameters in metadata that its own assembler refuses. It reads the parameters from that
// metadata and builds again without it. Other failures are returned as they are.
func (p *Program) rebuildWithoutArgInfo(source driver.Source, failure error) (map[string][]driver.Param, error) {
	if !strings.Contains(failure.Error(), "ptxas") {
		return nil, failure
	}
	ptx, err := p.DeviceBinary()
	params := ptxParams(string(ptx))
	if err != nil || len(params) == 0 {
		return nil, failure
	}
	created, err := p.device.createProgram(source)
	if err != nil {
		return nil, err
	}
	p.Release()
	p.handle, p.options = created, strings.ReplaceAll(source.Options, argInfoOption, "")
	return params, p.build()
}

// ptxParams reads blocks such as .metadata 4 {"cl_kernel_arg_name", "out", "count"}.
// A kernel's own block, "cl_kernel_arg_info", refers to earlier ones by number.
func ptxParams(ptx string) map[string][]driver.Param {
	block := regexp.MustCompile(`\.metadata (\d+) \{\s*"cl_kernel_arg_(\w+)"([^}]*)\}`)
	item := regexp.MustCompile(`"([^"]*)"|\.metadata_index (\d+)`)
	type column struct {
		property string
		values   []string
	}
	columns, kernels := map[string]column{}, map[string][]driver.Param{}
	for _, found := range block.FindAllStringSubmatch(ptx, -1) {
		var values []string
		for _, value := range item.FindAllStringSubmatch(found[3], -1) {
			values = append(values, value[1]+value[2])
		}
		if found[2] != "info" || len(values) == 0 {
			columns[found[1]] = column{found[2], values}
			continue
		}
		var params []driver.Param
		for _, number := range values[1:] {
			for i, value := range columns[number].values {
				if i == len(params) {
					params = append(params, driver.Param{})
				}
				applyPTXProperty(&params[i], columns[number].property, value)
			}
		}
		kernels[values[0]] = params
	}
	return kernels
}

// applyPTXProperty relies on the compiler's order: address space, access, type, qualifiers, name.
func applyPTXProperty(param *driver.Param, property, value string) {
	switch property {
	case "addr_space":
		param.Class = map[string]driver.Class{
			"global": driver.GlobalPointer, "constant": driver.ConstantPointer, "local": driver.LocalPointer,
		}[value]
		param.ReadOnly = param.Class == driver.ConstantPointer
	case "access_qual":
		if value != "none" {
			param.Class, param.ReadOnly = driver.ImageParam, value == "read_only"
		}
	case "type":
		if param.Type = value; value == "sampler_t" {
			param.Class = driver.SamplerParam
		}
	case "type_qual":
		param.Const = slices.Contains(strings.Fields(value), "const")
	case "name":
		param.Name = value
	}
}

// withoutNVIDIANoise drops the warning that NVIDIA's compiler gives for every kernel.
func withoutNVIDIANoise(log string) string {
	return strings.Join(slices.DeleteFunc(strings.Split(log, "\n"), func(line string) bool {
		return strings.Contains(line, "is a kernel, so overriding noinline attribute")
	}), "\n")
}
