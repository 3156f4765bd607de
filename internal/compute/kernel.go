package compute

import (
	"fmt"
	"strings"

	"kiln/internal/cltype"
	"kiln/internal/driver"
)

// Kernel is an entry point of a program.
type Kernel struct {
	Name   string
	Params []Param
	Info   *driver.KernelInfo

	program  *Program
	device   *Device
	driver   driver.Kernel
	sizes    sizeCache
	spare    *Call // saves a launch from allocating
	issuedIn int   // the queue's epoch when last issued
}

// Param is a parameter with its type resolved.
type Param struct {
	driver.Param
	// Elem is the scalar or vector that the parameter holds or points to, else nil.
	Elem *cltype.Type
	// Size and Align are those of one element, and 0 where the compiler would not say.
	Size, Align int
	IsStruct    bool

	elemName string
}

func newKernel(p *Program, backend driver.Kernel, types typeTable) *Kernel {
	info := backend.Info()
	k := &Kernel{Name: info.Name, Info: info, program: p, device: p.device, driver: backend, Params: make([]Param, len(info.Params))}
	for i, declared := range info.Params {
		param := Param{Param: declared, Elem: cltype.Builtin(strings.TrimSuffix(declared.Type, "*"))}
		if param.Elem == nil {
			name := elementName(declared)
			param.elemName = name
			if facts, probed := types[name]; probed {
				name, param.Size, param.Align, param.IsStruct = facts.Builtin, facts.Size, facts.Align, facts.IsStruct
			}
			param.Elem = cltype.Builtin(name)
		}
		if param.Elem != nil {
			param.Size, param.Align = param.Elem.Size, param.Elem.Align
		}
		if param.Name == "" {
			param.Name = fmt.Sprint("arg", i)
		}
		k.Params[i] = param
	}
	return k
}

// Device returns the device that the kernel was built for.
func (k *Kernel) Device() *Device { return k.device }

// SeesGroups reports whether the kernel's results may depend on its local size.
func (k *Kernel) SeesGroups() bool { return k.program.unit.SeesGroups(k.Name) }

// HasSideEffects reports whether the kernel may print, or use variables that outlive a launch.
func (k *Kernel) HasSideEffects() bool {
	return k.Info.SideEffects && k.program.unit.SideEffects(k.Name)
}

// isBarrier also heeds a back end that has read the machine code and could not follow every pointer.
func (k *Kernel) isBarrier() bool {
	return k.HasSideEffects() || k.Info.SideEffects && k.device.info.Backend != "opencl"
}

// Signature spells the kernel's declaration.
func (k *Kernel) Signature() string {
	params := make([]string, len(k.Params))
	for i := range k.Params {
		params[i] = k.Params[i].Declaration()
	}
	return k.Name + "(" + strings.Join(params, ", ") + ")"
}

// ArgumentCountError says that count, which leaves out the range, is not the number of parameters.
func (k *Kernel) ArgumentCountError(count int) error {
	return fmt.Errorf("%s takes a range and then %d arguments, but got %d after the range: %s", k.Name, len(k.Params), max(0, count), k.Signature())
}

// ArgumentError says that err concerns a parameter.
func (k *Kernel) ArgumentError(index int, err error) error {
	p := &k.Params[index]
	declaration := p.Declaration()
	if p.Elem != nil && !strings.Contains(p.Type, p.Elem.Name) {
		declaration += ", where " + elementName(p.Param) + " is " + p.Elem.Name
	}
	return fmt.Errorf("%s: parameter %s (%s): %w", k.Name, p.Name, declaration, err)
}

// Space is the parameter's address space.
func (p *Param) Space() string {
	switch p.Class {
	case driver.GlobalPointer, driver.ImageParam:
		return "global"
	case driver.ConstantPointer:
		return "constant"
	case driver.LocalPointer:
		return "local"
	default:
		return "private"
	}
}

// ResolvedType is the parameter's type with a typedef of a scalar or vector replaced by what it stands for.
func (p *Param) ResolvedType() string {
	switch {
	case p.Elem == nil:
		return p.Type
	case p.Class == driver.ByValue:
		return p.Elem.Name
	}
	return p.Elem.Name + "*"
}

// Declaration spells the parameter as OpenCL C does.
func (p *Param) Declaration() string {
	if p.Class == driver.ByValue || p.Class == driver.ImageParam || p.Class == driver.SamplerParam {
		return p.Type + " " + p.Name
	}
	qualifiers := p.Space()
	if p.Const && p.Class != driver.ConstantPointer {
		qualifiers += " const"
	}
	return qualifiers + " " + strings.TrimSpace(strings.TrimSuffix(p.Type, "*")) + " *" + p.Name
}

// Wants says what a script should pass.
func (p *Param) Wants() string {
	elem := "type"
	if p.Elem != nil {
		elem = `"` + p.Elem.Name + `"`
	}
	switch {
	case p.Class == driver.LocalPointer:
		return "local memory, from gpu.local(" + elem + ", length)"
	case p.Class == driver.ImageParam:
		return "an image, from gpu.image()"
	case p.Class == driver.SamplerParam:
		return "a sampler, from gpu.sampler()"
	case p.Class != driver.ByValue:
		return "a buffer, from gpu.from(data, " + elem + ") or gpu.buffer(" + elem + ", length)"
	case p.Elem == nil:
		return "a struct, from calling a gpu.struct() type"
	case p.Elem.Lanes > 1:
		return fmt.Sprintf("an array of %d numbers", p.Elem.Lanes)
	}
	return "a number"
}
