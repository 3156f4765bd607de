package ptx

import (
	"slices"
	"strings"

	"kiln/internal/driver"
)

var classes = map[string]driver.Class{
	"global": driver.GlobalPointer, "constant": driver.ConstantPointer, "local": driver.LocalPointer,
	".global": driver.GlobalPointer, ".const": driver.ConstantPointer, ".shared": driver.LocalPointer,
	".texref": driver.ImageParam, ".surfref": driver.ImageParam, ".samplerref": driver.SamplerParam,
}

// DeclaredParams returns each kernel's parameters as -cl-kernel-arg-info has the compiler describe them.
// A kernel's block, such as {"cl_kernel_arg_info", "k", .b32 2, .metadata_index 4}, refers to a block
// for each property, such as {"cl_kernel_arg_name", "out", "count"}.
func (m *Module) DeclaredParams() map[string][]driver.Param {
	kernels := map[string][]driver.Param{}
	for _, block := range m.metadata {
		if len(block) < 2 || unquote(block[0]) != "cl_kernel_arg_info" {
			continue
		}
		var params []driver.Param
		for _, item := range block[2:] {
			number, _ := strings.CutPrefix(join(item), ".metadata_index ")
			for i, column := 1, m.metadata[number]; i < len(column); i++ {
				if i > len(params) {
					params = append(params, driver.Param{})
				}
				applyProperty(&params[i-1], unquote(column[0]), unquote(column[i]))
			}
		}
		kernels[unquote(block[1])] = params
	}
	return kernels
}

func unquote(item []token) string { return strings.Trim(join(item), `"`) }

// applyProperty relies on the compiler's order: address space, access, type, qualifiers, name.
func applyProperty(param *driver.Param, property, value string) {
	switch property {
	case "cl_kernel_arg_addr_space":
		param.Class = classes[value]
		param.ReadOnly = param.Class == driver.ConstantPointer
	case "cl_kernel_arg_access_qual":
		if value != "none" {
			param.Class, param.ReadOnly = driver.ImageParam, value == "read_only"
		}
	case "cl_kernel_arg_type":
		if param.Type = value; value == "sampler_t" {
			param.Class = driver.SamplerParam
		}
	case "cl_kernel_arg_type_qual":
		param.Const = slices.Contains(strings.Fields(value), "const")
	case "cl_kernel_arg_name":
		param.Name = value
	}
}
