// Package rewrite reads OpenCL C kernels and writes variants of them as OpenCL C.
package rewrite

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"kiln/internal/clc"
	"kiln/internal/clsource"
	"kiln/internal/driver"
	"kiln/internal/variant"
)

// own starts every name that a variant brings in.
const own = "kv0_"

// Program is a program that has been read for one device. It never changes.
type Program struct {
	*clc.File
	hash, options string
	assumed       []string
	habits        habits
}

// Read parses a program that the device has built. An error says why all its kernels must run as written.
func Read(unit *clsource.Unit, info *driver.Info) (*Program, error) {
	options := unit.CompilerOptions()
	habits, err := habitsOf(info, options)
	if err != nil {
		return nil, err
	}
	code, err := unit.Preprocess(func(name string) (int64, bool) { return guessMacro(name, info, options) })
	if err != nil {
		return nil, err
	}
	if slices.ContainsFunc(code.Tokens, func(t clsource.Token) bool { return strings.HasPrefix(t.Text, own) }) {
		return nil, errors.New("it has a name that starts with " + own)
	}
	file, err := clc.Parse(code.Tokens)
	if err != nil {
		return nil, err
	}
	return &Program{file, unit.Hash(), strings.Join(options, " "), code.Assumed, habits}, nil
}

// guessMacro may be wrong: a variant asserts every condition that depended on it.
func guessMacro(name string, info *driver.Info, options []string) (value int64, defined bool) {
	version := func(text, prefix string) (int64, bool) {
		var major, minor int64
		_, err := fmt.Sscanf(strings.Replace(text, "_", ".", 1), prefix+"%d.%d", &major, &minor)
		return 100*major + 10*minor, err == nil
	}
	language := int64(120)
	if last := len(info.LanguageVersions) - 1; info.NewestLanguage && last >= 0 {
		language, _ = version(info.LanguageVersions[last], "CL")
	}
	for _, option := range options {
		if chosen, ok := version(option, "-cl-std=CL"); ok {
			language = chosen
		}
	}
	if number, ok := strings.CutPrefix(name, "CL_VERSION_"); ok {
		return version(number, "")
	}
	switch name {
	case "__OPENCL_VERSION__":
		return version(info.Version, "OpenCL ")
	case "__OPENCL_C_VERSION__":
		return language, true
	case "__ENDIAN_LITTLE__", "__clang__", "__has_builtin":
		defined = true
	case "__IMAGE_SUPPORT__":
		defined = info.MaxImage2D[0] > 0
	case "__FAST_RELAXED_MATH__":
		defined = slices.Contains(options, "-cl-fast-relaxed-math")
	default:
		defined = clc.IsConstant(name) || slices.Contains(info.Extensions, name) || language >= 200 && info.Has(name)
	}
	if defined {
		value = 1
	}
	return value, defined
}

// Kernel returns the kernel of that name. One that was not understood has an obstacle in every footprint.
func (p *Program) Kernel(name string) variant.Kernel { return &kernel{p, name} }

type kernel struct {
	*Program
	name string
}

func (k *kernel) ID() string { return k.hash + " " + k.name }

func (k *kernel) Footprint(launch *variant.Launch) variant.Footprint {
	found, err := k.analyse(launch, launch.Range.Box())
	if err != nil {
		return variant.Footprint{Obstacle: err.Error()}
	}
	return found.Footprint
}

// reached returns the declarations that f needs, its own included, in the program's order.
func (p *Program) reached(f *clc.Function) (needed []*clc.Declaration) {
	seen, symbols := map[*clc.Declaration]bool{}, map[*clc.Symbol]bool{f.Symbol: true}
	for pending := []*clc.Symbol{f.Symbol}; len(pending) > 0; pending = pending[1:] {
		if problem := pending[0].Problem; problem != "" {
			refuse(problem)
		}
		for _, d := range pending[0].Declarations {
			if seen[d] {
				continue
			}
			seen[d] = true
			for _, s := range p.Names[d.From:d.To] {
				if s != nil && !symbols[s] {
					symbols[s], pending = true, append(pending, s)
				}
			}
		}
	}
	for _, d := range p.Declarations {
		if seen[d] || strings.Contains(p.Tokens[d.From].Text, " EXTENSION ") {
			needed = append(needed, d)
		}
	}
	return needed
}

// obstacle unwinds an analysis, or the writing of a variant.
type obstacle string

func refuse(reason string) { panic(obstacle(reason)) }

// catch is deferred to turn an obstacle into an error.
func catch(err *error) {
	switch cause := recover().(type) {
	case nil:
	case obstacle:
		*err = errors.New(string(cause))
	default:
		panic(cause)
	}
}
