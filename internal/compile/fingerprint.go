package compile

import "kiln/internal/clsource"

// Fingerprint reads a program, and identifies the code that it would be built into.
// It is empty if equal requests may give other code.
func (c *Compiler) Fingerprint(request clsource.Request) (string, error) {
	unit, err := c.loadUnit(request)
	if err != nil || !unit.Cacheable() {
		return "", err
	}
	return c.cacheKey(unit.Hash()).String(), nil
}
