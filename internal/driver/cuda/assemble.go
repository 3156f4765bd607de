package cuda

import (
	"fmt"

	"kiln/internal/driver"
	"kiln/internal/ptx"
)

// assemble loads PTX in the dialect of NVIDIA's OpenCL, and describes its kernels with no help from that side.
func (p *program) assemble(text string) error {
	module, err := ptx.Parse(text)
	if err != nil {
		return &driver.BuildError{Log: err.Error()}
	}
	translated, kernels, err := module.Translate()
	if err != nil {
		return &driver.BuildError{Log: err.Error()}
	}
	for _, name := range module.Kernels() {
		info := driver.KernelInfo{
			Name: name, GroupLimit: p.device.info.MaxWorkGroupSize, PreferredMultiple: p.device.info.SubgroupSize,
			RequiredSize: module.RequiredSize(name), ViewAlignment: 1, Analysis: module.Analyse(name),
		}
		for i, param := range kernels[name].Params {
			info.Params = append(info.Params, driver.Param{Name: fmt.Sprint("param", i), Class: param.Class})
		}
		k := adopt(info, kernels)
		if k.Info.Fallback != "" {
			return &driver.BuildError{Log: fmt.Sprintf("kernel %s: %s", name, k.Info.Fallback)}
		}
		p.compiled.Kernels = append(p.compiled.Kernels, k)
	}
	if translated != nil {
		p.PTX = translated.String()
		p.module, err = p.load(p.JIT)
	}
	return err
}
