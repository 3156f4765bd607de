package bindings

import (
	"errors"

	"github.com/dop251/goja"

	"kiln/internal/compute"
)

func (h *Host) subgroupSize(_ *compute.Device, c call) goja.Value {
	c.check(errors.ErrUnsupported)
	return nil
}
