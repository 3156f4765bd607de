package bindings

import (
	"slices"

	"github.com/dop251/goja"

	"kiln/internal/compute"
	"kiln/internal/spell"
)

// kernelParams describes a kernel's parameters. The struct of one may cost a build, so it waits to be read, and no listing reads it.
func (api *deviceAPI) kernelParams(k *compute.Kernel) any {
	params := make([]any, len(k.Params))
	for i, p := range k.Params {
		param := api.toValue(record{"name", p.Name, "type", p.ResolvedType(), "space", p.Space()}).ToObject(api.rt)
		if params[i] = param; p.IsStruct {
			get := api.function("struct", func(c call) goja.Value { return api.structOfParam(c, k, i) })
			api.throw(param.DefineAccessorProperty("struct", get, nil, goja.FLAG_FALSE, goja.FLAG_FALSE))
		}
	}
	return api.rt.NewArray(params...)
}

// structFromKernel is gpu.struct(kernel, parameter).
func (api *deviceAPI) structFromKernel(c call, k *compute.Kernel) goja.Value {
	c.atMost(2, "kernel, parameter")
	names := make([]string, len(k.Params))
	for i, p := range k.Params {
		names[i] = p.Name
	}
	index, isIndex := toCount(c.Argument(1))
	if c.expect(isIndex || goja.IsString(c.Argument(1)), "the parameter", "a name or an index", c.Argument(1)); !isIndex {
		if index = slices.Index(names, c.Argument(1).String()); index < 0 {
			c.check(spell.Unknown("parameter", c.Argument(1).String(), names))
		}
	} else if index >= len(names) {
		c.fail("%s has %d parameters, so none has index %d", k.Name, len(names), index)
	}
	return api.structOfParam(c, k, index)
}

func (api *deviceAPI) structOfParam(c call, k *compute.Kernel, index int) goja.Value {
	t, err := k.Program.StructOf(&k.Params[index])
	c.check(k.Device().Queue.NoteFault(err))
	ioModule{api}.adoptStructs(t)
	return api.toValue(t.Handle)
}
