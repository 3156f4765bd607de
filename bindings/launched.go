package bindings

// Launched reports whether the scripts have run any kernel.
func (h *Host) Launched() bool { return h.session.Launched }
