package compile

import (
	"strings"

	"kiln/internal/clc"
	"kiln/internal/driver"
	"kiln/internal/ptx"
)

// inspection holds what has been asked about a program. None of it is found before then.
type inspection struct {
	warnings  []string
	resources map[*Kernel]driver.Resources

	parsed   bool
	source   *clc.File
	assembly *ptx.Module
}

// Name says where the program is from: its file, or its place in a script.
func (p *Program) Name() string { return p.unit.Name() }

// Resources returns what a work-item of the kernel takes.
func (k *Kernel) Resources() (driver.Resources, error) {
	asked := &k.Program.asked
	if known, found := asked.resources[k]; found {
		return known, nil
	}
	code, tells := k.Code.(driver.Inspectable)
	if !tells {
		return driver.UnknownResources, nil
	}
	resources, err := code.Resources()
	if err != nil {
		return resources, err
	}
	if asked.resources == nil {
		asked.resources = map[*Kernel]driver.Resources{}
	}
	asked.resources[k] = resources
	return resources, nil
}

// Listing returns the kernel's assembly, or "" where the driver gives none.
func (k *Kernel) Listing() (string, error) {
	if code, tells := k.Code.(driver.Inspectable); tells {
		return code.Listing()
	}
	return "", nil
}

// Warnings returns what the compiler says of the program, or nil where the back end cannot tell.
// It builds the program again, since neither Kiln's cache nor every driver's keeps a log.
func (p *Program) Warnings() ([]string, error) {
	logger, tells := p.compiler.Backend.(driver.Logger)
	if p.asked.warnings != nil || !tells {
		return p.asked.warnings, nil
	}
	source, cleanup, err := p.unit.Mirror("")
	if err != nil {
		return nil, err
	}
	defer cleanup()
	log, err := logger.BuildLog(source)
	if err == nil {
		p.asked.warnings = p.unit.Warnings(log)
	}
	return p.asked.warnings, err
}

// Strided returns the kernel's loads and stores in which neighbouring work-items leave gaps, as far as they can be seen.
func (k *Kernel) Strided() []driver.Stride {
	p := k.Program
	if file := p.parsed(); file != nil {
		if found, understood := file.Strided(k.Name); understood {
			return found
		}
	}
	if p.asked.assembly == nil {
		p.asked.assembly, _ = ptx.Parse(p.Code.Assembly()) // without it there is nothing to report
	}
	if p.asked.assembly == nil {
		return nil
	}
	return p.asked.assembly.Strided(k.Info.Name)
}

// parsed returns the program's source, or nil if that is not understood.
func (p *Program) parsed() *clc.File {
	if !p.asked.parsed && p.Language() == driver.OpenCLC {
		p.asked.source, _ = clc.Read(p.unit, p.compiler.Info)
		p.asked.parsed = true
	}
	return p.asked.source
}

// ImageKind returns the type of an image parameter with typedefs resolved, or "" if that cannot be done.
func (k *Kernel) ImageKind(index int) string {
	name := k.Params[index].Type
	name = name[strings.LastIndexByte(name, ' ')+1:] // past any access qualifier
	if t := clc.Builtin(name); t != nil {
		return t.Name
	}
	if file := k.Program.parsed(); file != nil && file.Symbols[name] != nil && file.Symbols[name].Type != nil {
		return file.Symbols[name].Type.Name
	}
	return ""
}
