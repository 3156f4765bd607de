package compile

import (
	"kiln/internal/driver"
)

// inspection holds what has been asked about a program. None of it is found before then.
type inspection struct {
	warnings  []string
	resources map[*Kernel]driver.Resources
}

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
