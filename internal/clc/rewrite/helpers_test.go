package rewrite

import (
	"encoding/binary"
	"testing"

	"kiln/internal/clc"
	"kiln/internal/clsource"
	"kiln/internal/driver"
	"kiln/internal/variant"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func load(text, options string) *clsource.Unit {
	return must(clsource.Load(clsource.Request{Text: text, Options: options}))
}

// span makes a range from global sizes and then as many local sizes.
func span(sizes ...int) variant.Range {
	r := variant.Range{Dims: len(sizes) / 2, Global: single, Local: single}
	copy(r.Global[:], sizes[:r.Dims])
	copy(r.Local[:], sizes[r.Dims:])
	return r
}

// launchOf takes regions, ints to freeze, and other values to pass as they are.
func launchOf(t testing.TB, p *Program, name string, r variant.Range, args ...any) variant.Launch {
	t.Helper()
	launch := variant.Launch{Kernel: p.Kernel(name), Range: r}
	for i, given := range args {
		var arg variant.Arg
		switch given := given.(type) {
		case driver.Region:
			arg.Region, arg.Class = given, driver.GlobalPointer
			if s := p.Symbols[name]; s != nil && s.Definition != nil && s.Definition.Params[i].Type.Kind == clc.Pointer {
				for class, space := range spaces {
					if s.Definition.Params[i].Type.Elem.Space == space {
						arg.Class = class
					}
				}
			}
		case int:
			arg.Value, arg.Frozen = binary.LittleEndian.AppendUint32(nil, uint32(given)), true
		default:
			arg.Value = must(binary.Append(nil, binary.LittleEndian, given))
		}
		launch.Args = append(launch.Args, arg)
	}
	return launch
}

func specOf(launches ...variant.Launch) (spec *variant.Spec, err error) {
	for i := 0; i < len(launches) && err == nil; i++ {
		if footprint := launches[i].Kernel.Footprint(&launches[i]); i == 0 {
			spec, err = variant.Of(launches[i], footprint)
		} else {
			spec, err = spec.Then(launches[i], footprint)
		}
	}
	return spec, err
}
