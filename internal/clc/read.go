package clc

import (
	"fmt"
	"slices"
	"strings"

	"kiln/internal/clsource"
	"kiln/internal/driver"
)

// Read preprocesses and parses a program, with guesses at the macros that a device's compiler defines.
func Read(unit *clsource.Unit, info *driver.Info) (*File, error) {
	options := unit.CompilerOptions()
	code, err := unit.Preprocess(func(name string) (int64, bool) { return guessMacro(name, info, options) })
	if err != nil {
		return nil, err
	}
	file, err := Parse(code.Tokens)
	if err != nil {
		return nil, err
	}
	file.Assumed = code.Assumed
	return file, nil
}

// guessMacro may be wrong: see File.Assumed.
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
		defined = isConstant(name) || slices.Contains(info.Extensions, name) || language >= 200 && info.Has(name)
	}
	if defined {
		value = 1
	}
	return value, defined
}
