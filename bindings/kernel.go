package bindings

import (
	"errors"

	"github.com/dop251/goja"

	"kiln/internal/compute"
	"kiln/internal/driver"
	"kiln/lws"
)

func (api *deviceAPI) wrapKernel(k *compute.Kernel) *goja.Object {
	return api.wrapCallable(lazily(&api.classes.kernel, api.kernelClass), k, func(js goja.FunctionCall) goja.Value {
		launch := api.bind(k, js.Arguments)
		err := launch.Launch()
		launch.Done()
		api.throw(err)
		return goja.Undefined()
	})
}

// bind reads a range followed by the kernel's arguments.
func (api *deviceAPI) bind(k *compute.Kernel, values []goja.Value) *compute.Call {
	if len(values) != 1+len(k.Params) {
		api.throw(typeError{k.ArgumentCountError(len(values) - 1)})
	}
	launch := k.NewCall()
	if n, isCount := toCount(values[0]); isCount {
		launch.Range = compute.Range1(n)
	} else {
		launch.Range = call{engine: api.engine, name: k.Name}.launchRange(values[0])
	}
	for i, value := range values[1:] {
		api.setArgument(launch, i, value)
	}
	return launch
}

func (api *deviceAPI) setArgument(launch *compute.Call, index int, v goja.Value) {
	p := &launch.Kernel.Params[index]
	err := compute.ErrWrongKind
	if p.Class == driver.ByValue && p.Elem != nil && !isBuffer(v) {
		err = api.encode(launch.Value(index), p.Elem, v)
	} else if w := api.argumentWrapper(v); w != nil {
		err = launch.Set(index, w.value)
	} else if goja.IsNull(v) {
		err = launch.Set(index, nil)
	}
	if err == nil {
		return
	}
	if errors.Is(err, compute.ErrWrongKind) {
		err = typeErrorf("it takes %s, not %s", launch.Kernel.Wants(index), api.kindOf(v))
	}
	api.throw(launch.Kernel.ArgumentError(index, err))
}

func (api *deviceAPI) kernelClass() *class {
	class := newClass(api.engine, classSpec[*compute.Kernel]{
		name: "Kernel", describe: describeKernel,
		properties: []property[*compute.Kernel]{
			{"name", func(k *compute.Kernel) any { return k.Name }},
			{"params", api.kernelParams},
			{"maxWorkGroupSize", func(k *compute.Kernel) any { return k.Info.MaxWorkGroupSize }},
			{"preferredWorkGroupSizeMultiple", func(k *compute.Kernel) any { return k.Info.PreferredMultiple }},
			{"requiredWorkGroupSize", func(k *compute.Kernel) any {
				if k.Info.RequiredSize == [3]int{} {
					return nil
				}
				return k.Info.RequiredSize[:]
			}},
			{"localMemory", func(k *compute.Kernel) any { return k.Info.LocalMemory }},
		},
		methods: map[string]func(*compute.Kernel, call) goja.Value{
			"suggestLocalSize": api.suggestLocalSize, "occupancy": api.occupancy, "tune": tuneModule{api}.tuneKernel,
		},
	})
	api.defineInspection(class)
	return class
}

func (api *deviceAPI) suggestLocalSize(k *compute.Kernel, c call) goja.Value {
	launch := api.bind(k, c.Arguments)
	defer launch.Done()
	choice, err := launch.Choose()
	api.throw(err)
	return api.toValue(choiceRecord(launch, *choice))
}

// choiceRecord is {local, source, split}.
func choiceRecord(launch *compute.Call, choice lws.Choice) record {
	return record{"local", launch.Range.Locals(&choice), "source", string(choice.Source), "split", choice.Split()}
}
