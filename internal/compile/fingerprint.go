package compile

import (
	"kiln/internal/clsource"
	"kiln/internal/driver"
)

// separateCompiler is a back end whose compiler for its other languages is no part of the driver, and so shares no lock with it.
type separateCompiler interface{ CompilerIdentity() string }

// Fingerprint reads a program, and identifies the code that it would be built into.
// It is empty if equal requests may give other code.
func (c *Compiler) Fingerprint(request clsource.Request) (string, error) {
	unit, err := c.loadUnit(request)
	if err != nil || !unit.Cacheable() {
		return "", err
	}
	compiler := ""
	if apart, has := c.Backend.(separateCompiler); has && unit.Language() != driver.OpenCLC {
		compiler = apart.CompilerIdentity()
	}
	return c.cacheKey(unit.Hash(), compiler).String(), nil
}

// BuildsOnThreads reports whether programs like this one are known to build in parallel within one process.
func (c *Compiler) BuildsOnThreads(request clsource.Request) bool {
	if _, apart := c.Backend.(separateCompiler); !apart {
		return false
	}
	unit, err := c.loadUnit(request)
	return err == nil && unit.Language() != driver.OpenCLC
}
