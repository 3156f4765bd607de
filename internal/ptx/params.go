package ptx

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"kiln/internal/driver"
)

// Param describes a kernel parameter as the PTX has it.
type Param struct {
	Class driver.Class
	Size  int
	Align int // of a value, or of what a pointer points to
}

type param struct {
	Param
	name    string
	texture bool // an image that is only read
}

func (p *param) isBuffer() bool {
	return p.Class == driver.GlobalPointer || p.Class == driver.ConstantPointer
}

var (
	pointerForm = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^\.param \.[ub]64 \.ptr (\.global|\.const|\.shared) \.align (\d{1,5}) ([\w$]+)$`)
	})
	valueForm = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^\.param (?:\.align (\d{1,5}) )?\.[usbf](8|16|32|64) ([\w$]+)(?:\[(\d{1,6})\])?$`)
	})
)

func (m *Module) readParams(f *facts, entry *symbol) {
	const bankAlign = 16 // a parameter that needs more is padded by an amount that depends on the GPU
	total := 0
	for _, declaration := range entry.params {
		p, ok := parseParam(declaration)
		switch {
		case p.Class == driver.ImageParam || p.Class == driver.SamplerParam:
			f.refuse(usesImages)
		case !ok:
			f.giveUp("it has the parameter %q", join(declaration))
		}
		f.params = append(f.params, p)
		align := min(p.Size, bankAlign)
		if p.Class == driver.ByValue {
			align = max(align, p.Align)
		}
		total += align + p.Size
	}
	if total+4*environmentWords > m.paramLimit() {
		f.refuse("its parameters leave no room for the launch's description")
	}
}

// paramLimit is the most that a kernel's parameters may take. PTX 8.1 raised it from sm_70 on.
func (m *Module) paramLimit() int {
	version, _ := strconv.ParseFloat(m.version, 64)
	if version >= 8.1 && m.architecture() >= 70 {
		return 32764
	}
	return 4096
}

// architecture returns the target's number, such as 90 for sm_90a.
func (m *Module) architecture() int {
	return number(strings.TrimRight(strings.TrimPrefix(m.target, "sm_"), "af"))
}

func parseParam(declaration []token) (param, bool) {
	if at := slices.IndexFunc(declaration, isOpaqueType); at >= 0 { // or a pointer to one, in unoptimised code
		kind := declaration[at].text
		return param{Param{Class: classes[kind]}, declaration[len(declaration)-1].text, kind == ".texref"}, true
	}
	text := join(declaration)
	if parts := pointerForm().FindStringSubmatch(text); parts != nil {
		return param{Param: Param{Class: classes[parts[1]], Size: 8, Align: number(parts[2])}, name: parts[3]}, true
	}
	if parts := valueForm().FindStringSubmatch(text); parts != nil {
		size := number(parts[2]) / 8 * max(number(parts[4]), 1)
		return param{Param: Param{Size: size, Align: number(parts[1])}, name: parts[3]}, true
	}
	return param{}, false
}

// number returns 0 for what is not one.
func number(digits string) int {
	value, _ := strconv.Atoi(digits)
	return value
}
