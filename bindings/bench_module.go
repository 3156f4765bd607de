package bindings

import "github.com/dop251/goja"

func (h *Host) benchModule() *goja.Object { return h.define(h.rt.NewObject(), functions{}) }
