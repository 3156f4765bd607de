package bindings

import "slices"

// Launched reports whether the scripts have run any kernel.
func (h *Host) Launched() bool {
	return slices.ContainsFunc(h.opened, func(d *device) bool { return d.open.Queue.Launched() })
}
