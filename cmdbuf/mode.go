package cmdbuf

import (
	"cmp"
	"fmt"
	"slices"

	"kiln/internal/driver"
	"kiln/internal/spell"
)

// ParseMode checks the name of a replay mode.
func ParseMode(name string) (driver.Mode, error) {
	known := []string{string(driver.Loop), string(driver.Native), string(driver.Graph)}
	if !slices.Contains(known, name) {
		return "", spell.Unknown("replay mode", name, known)
	}
	return driver.Mode(name), nil
}

func chooseMode(info *driver.Info, options Options) (driver.Mode, error) {
	mode := cmp.Or(options.Mode, options.Preferred, info.ReplayModes[0])
	if !slices.Contains(info.ReplayModes, mode) {
		return "", fmt.Errorf("%s has no replay mode %q; it has %q", info.Name, mode, info.ReplayModes)
	}
	return mode, nil
}
