package bindings

import (
	"github.com/dop251/goja"

	"kiln/cmdbuf"
	"kiln/internal/compute"
)

// issueControl records a loop or a branch, and runs it at once outside a recording.
func (api *deviceAPI) issueControl(d *compute.Device, c call, issue func() error) {
	mode, err := api.Workspace.ReplayMode()
	c.check(err)
	c.check(cmdbuf.Issue(d, cmdbuf.Options{Preferred: mode}, issue))
}

func (c call) condition(v goja.Value) *compute.Buffer {
	b, ok := as[*compute.Buffer](v)
	c.expect(ok, "the condition", "a buffer of one element, which a kernel or expr.into() sets", v)
	return b
}

func (api *deviceAPI) body(c call, v goja.Value) compute.Body {
	function := c.synchronous("the body", v)
	return func(index *compute.Buffer) error {
		_, err := function(goja.Undefined(), api.wrapBuffer(index))
		return err
	}
}

func (api *deviceAPI) while(d *compute.Device, c call) goja.Value {
	c.atMost(3, "condition, body, {max}?")
	condition, body, most := c.condition(c.Argument(0)), api.body(c, c.Argument(1)), compute.Endless
	if given := c.options(c.Argument(2), "max")["max"]; given != nil && !given.StrictEquals(goja.PositiveInf()) {
		most = c.count("max", given)
	}
	var passes *compute.Buffer
	api.issueControl(d, c, func() (err error) {
		passes, err = d.While(condition, most, body)
		return err
	})
	return api.wrapBuffer(passes)
}

func (api *deviceAPI) repeat(d *compute.Device, c call) goja.Value {
	c.atMost(2, "count, body")
	if isBuffer(c.Argument(0)) {
		c.fail("the count must be a number; to let the device decide when to stop, use gpu.while()")
	}
	count, body := c.count("the count", c.Argument(0)), api.body(c, c.Argument(1))
	api.issueControl(d, c, func() error { return d.Repeat(count, body) })
	return goja.Undefined()
}

func (api *deviceAPI) branch(d *compute.Device, c call) goja.Value {
	c.atMost(3, "condition, then, otherwise?")
	condition, then := c.condition(c.Argument(0)), c.issuer(c.Argument(1))
	var otherwise func() error
	if !absent(c.Argument(2)) {
		otherwise = c.issuer(c.Argument(2))
	}
	api.issueControl(d, c, func() error { return d.If(condition, then, otherwise) })
	return goja.Undefined()
}

func swapBuffers(b *compute.Buffer, c call) goja.Value {
	c.atMost(1, "other")
	other := c.buffer("the other", c.Argument(0))
	c.check(checkCopiedTriples(b, other))
	c.check(checkCopiedTriples(other, b))
	c.check(b.Swap(other))
	return c.This
}

func isBuffer(v goja.Value) bool {
	_, is := as[*compute.Buffer](v)
	return is
}
