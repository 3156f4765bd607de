package bindings

import (
	"github.com/dop251/goja"

	"kiln/internal/compute"
	"kiln/internal/tune"
)

func (h *Host) subgroupSize(d *compute.Device, c call) goja.Value {
	c.atMost(1, "local?")
	var local [3]int
	if given := c.Argument(0); !absent(given) {
		local, _ = c.sizes("the local size", given, 1)
	}
	size, err := tune.SubgroupSize(d, local)
	c.check(err)
	return h.rt.ToValue(size)
}
