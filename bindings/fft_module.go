package bindings

import (
	"slices"

	"github.com/dop251/goja"

	"kiln/internal/array"
	"kiln/internal/cltype"
	"kiln/internal/compute"
	"kiln/internal/fourier"
	"kiln/internal/spell"
)

// fftModule is kiln/fft.
type fftModule struct {
	arrayModule
	transformers map[*compute.Device]*array.Transformer
}

// norms are in the order of fourier.Norm.
var norms = []string{"backward", "ortho", "forward"}

func newFFTModule(api *deviceAPI) *fftModule {
	return &fftModule{arrayModule{deviceAPI: api, libraries: map[*compute.Device]*array.Library{}}, map[*compute.Device]*array.Transformer{}}
}

func (f *fftModule) exports() *goja.Object {
	all := functions{
		"fftfreq":   func(c call) goja.Value { return f.frequencies(c, false) },
		"rfftfreq":  func(c call) goja.Value { return f.frequencies(c, true) },
		"fftshift":  func(c call) goja.Value { return f.shift(c, false) },
		"ifftshift": func(c call) goja.Value { return f.shift(c, true) },
	}
	for name, how := range map[string]array.Transform{"fft": {}, "ifft": {Inverse: true}, "rfft": {Half: true}, "irfft": {Inverse: true, Half: true}} {
		for suffix, rank := range map[string]int{"": 1, "2": 2, "n": 0} {
			all[name+suffix] = func(c call) goja.Value { return f.transform(c, how, rank) }
		}
	}
	return f.define(f.rt.NewObject(), all)
}

// transform takes the last rank axes unless told, or all if rank is 0.
func (f *fftModule) transform(c call, how array.Transform, rank int) goja.Value {
	c.atMost(2, "x, {axes, n, norm, out}?")
	x, given := c.buffer("x", c.Argument(0)), c.options(c.Argument(1), "axes", "n", "norm", "out")
	if how.Axes, how.Rank = option(given, "axes", c.reducedAxes, nil), rank; rank == 0 {
		how.Rank = len(x.Shape)
	}
	if list, _ := asList(given["n"]); list != nil {
		how.Lengths = c.shape(list)
	} else if given["n"] != nil {
		how.Length = new(c.count("n", given["n"]))
	}
	norm := option(given, "norm", c.text, norms[0])
	if !slices.Contains(norms, norm) {
		c.check(typeError{spell.Unknown("norm", norm, norms)})
	}
	how.Norm = fourier.Norm(slices.Index(norms, norm))
	if f.transformers[x.Device()] == nil {
		f.transformers[x.Device()] = array.NewTransformer(f.on(x.Device()))
	}
	result, err := f.transformers[x.Device()].Transform(how, x, c.out(given))
	return f.returnResult(c, given, result, err)
}

func (f *fftModule) frequencies(c call, half bool) goja.Value {
	n, given := c.count("the length", c.Argument(0)), c.leadingOptions(1, "length, spacing?, {type, device}?", "spacing", "type", "device")
	t, spacing := option(given, "type", c.elementType, cltype.Float.Type()), option(given, "spacing", c.number, 1)
	return f.wrapBuffer(c.made(f.chosen(c, given, nil).Frequencies(t, n, spacing, half)))
}

func (f *fftModule) shift(c call, back bool) goja.Value {
	c.atMost(2, "x, {axes, out}?")
	x, given := c.buffer("x", c.Argument(0)), c.options(c.Argument(1), "axes", "out")
	result, err := f.on(x.Device()).Shift(x, option(given, "axes", c.reducedAxes, nil), back, c.out(given))
	return f.returnResult(c, given, result, err)
}
