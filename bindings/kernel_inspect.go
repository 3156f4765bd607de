package bindings

import (
	"github.com/dop251/goja"

	"kiln/internal/compute"
	"kiln/internal/driver"
)

// defineInspection adds the properties that may take a build to find. They are getters, so that they cost nothing until read.
func (api *deviceAPI) defineInspection(kernels *class) {
	define := func(name string, get func(*compute.Kernel) (any, error)) {
		getter := api.function(name, func(c call) goja.Value {
			k, isKernel := asCallable[*compute.Kernel](api.engine, c.This)
			if !isKernel {
				return goja.Undefined()
			}
			var value any
			c.check(k.Ask(func() (err error) { value, err = get(k); return err }))
			return api.toValue(value)
		})
		api.throw(kernels.prototype.DefineAccessorProperty(name, getter, nil, goja.FLAG_FALSE, goja.FLAG_TRUE))
	}
	count := func(name string, pick func(driver.Resources) int) {
		define(name, func(k *compute.Kernel) (any, error) {
			resources, err := k.Resources()
			return nullIf(pick(resources), driver.Unknown), err
		})
	}
	count("registers", func(r driver.Resources) int { return r.Registers })
	count("privateMemory", func(r driver.Resources) int { return r.PrivateMemory })
	count("spills", func(r driver.Resources) int { return r.Spills })
	define("assembly", func(k *compute.Kernel) (any, error) {
		text, err := k.Listing()
		return nullIf(text, ""), err
	})
	define("warnings", func(k *compute.Kernel) (any, error) { return k.Program.Warnings() })
}

func nullIf[T comparable](value, none T) any {
	if value == none {
		return nil
	}
	return value
}

func (api *deviceAPI) occupancy(k *compute.Kernel, c call) goja.Value {
	var launch *compute.Call
	switch {
	case len(c.Arguments) > 1:
		launch = api.bind(k, c.Arguments)
		defer launch.Done()
	case k.TakesLocal():
		c.fail("%s takes local memory as an argument, and its size counts; pass the arguments after the range", k.Name)
	default:
		launch = k.BareCall(c.launchRange(c.Argument(0)), 0)
	}
	found, err := launch.Occupancy()
	c.check(err)
	r := found.Residency
	if r == nil {
		return goja.Null()
	}
	return api.toValue(record{
		"fraction", r.Fraction, "limit", nullIf(string(r.Limit), ""), "local", launch.Range.Locals(&found.Choice),
		"groupsPerUnit", r.Groups, "waves", found.Waves,
	})
}
