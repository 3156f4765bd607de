package ptx

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// param is a kernel parameter with its name in the PTX.
type param struct {
	Param
	name string
}

var (
	pointerForm = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^\.param \.[ub]64 \.ptr \.(global|const|shared) \.align (\d{1,5}) ([\w$]+)$`)
	})
	valueForm = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^\.param (?:\.align (\d{1,5}) )?\.[usbf](8|16|32|64) ([\w$]+)(?:\[(\d{1,6})\])?$`)
	})
)

func (t *translator) readParams(f *facts, entry *symbol) {
	const bankAlign = 16 // a parameter that needs more is padded by an amount that depends on the GPU
	total := 0
	for _, declaration := range entry.params {
		p, ok := parseParam(join(declaration))
		switch {
		case slices.ContainsFunc(declaration, isOpaqueType):
			f.refuse(usesImages)
		case !ok:
			f.refuse("it has the parameter %q", join(declaration))
		}
		f.params = append(f.params, p)
		align := min(p.Size, bankAlign)
		if p.Space == Value {
			align = max(align, p.Align)
		}
		total += align + p.Size
	}
	if total+4*environmentWords > t.paramLimit() {
		f.refuse("its parameters leave no room for the launch's description")
	}
}

// paramLimit is the most that a kernel's parameters may take. PTX 8.1 raised it from sm_70 on.
func (m *module) paramLimit() int {
	version, _ := strconv.ParseFloat(m.version, 64)
	if version >= 8.1 && m.architecture() >= 70 {
		return 32764
	}
	return 4096
}

// architecture returns the target's number, such as 90 for sm_90a.
func (m *module) architecture() int {
	return number(strings.TrimRight(strings.TrimPrefix(m.target, "sm_"), "af"))
}

func parseParam(declaration string) (param, bool) {
	if parts := pointerForm().FindStringSubmatch(declaration); parts != nil {
		space := map[string]Space{"global": Global, "const": Constant, "shared": Local}[parts[1]]
		return param{Param{Space: space, Size: 8, Align: number(parts[2])}, parts[3]}, true
	}
	if parts := valueForm().FindStringSubmatch(declaration); parts != nil {
		size := number(parts[2]) / 8 * max(number(parts[4]), 1)
		return param{Param{Size: size, Align: number(parts[1])}, parts[3]}, true
	}
	return param{}, false
}

// number returns 0 for what is not one.
func number(digits string) int {
	value, _ := strconv.Atoi(digits)
	return value
}
