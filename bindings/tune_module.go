package bindings

import (
	"errors"

	"github.com/dop251/goja"

	"kiln/cmdbuf"
	"kiln/internal/compute"
)

func (h *Host) tuneModule() *goja.Object { return h.define(h.rt.NewObject(), functions{}) }

func (h *Host) tuneKernel(_ *compute.Kernel, c call) goja.Value {
	c.check(errors.ErrUnsupported)
	return nil
}

func (h *Host) tuneRecording(*cmdbuf.CommandBuffer) error { return errors.ErrUnsupported }
