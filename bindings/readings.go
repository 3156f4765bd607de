package bindings

import (
	"slices"
	"time"

	"github.com/dop251/goja"

	"kiln/internal/compute"
)

// reading is a read whose promise has not settled.
type reading struct {
	*compute.Reading
	// result makes the script's value once the bytes have come.
	result          func() goja.Value
	resolve, reject func(any) error
}

func (api *deviceAPI) readAsync(b *compute.Buffer, c call) goja.Value {
	c.atMost(0, "")
	c.check(b.UsableOn(b.Device()))
	data := c.memoryFor(b.Type, b.Bytes())
	started, err := b.ReadLater(data)
	c.check(err)
	promise, resolve, reject := api.rt.NewPromise()
	api.readings = append(api.readings, &reading{started, func() goja.Value { return api.decodeAll(b.Type, data) }, resolve, reject})
	return api.rt.ToValue(promise)
}

// Reading reports whether a promise of readAsync is yet to settle.
func (h *Host) Reading() bool { return len(h.api.readings) > 0 }

// ForgetReadings leaves those promises unsettled for good.
func (h *Host) ForgetReadings() { h.api.readings = nil }

// SettleReading settles one such promise, unless stop is closed or the time is due first.
func (h *Host) SettleReading(stop <-chan struct{}, due <-chan time.Time) error {
	// Each device ends its reads in order, so a later one can be ready only on another.
	const reach = 64
	pending := h.api.readings
	at := max(0, slices.IndexFunc(pending[:min(len(pending), reach)], (*reading).Ended))
	r := pending[at]
	ended, err := r.Wait(stop, due)
	if !ended {
		return err
	}
	copy(pending[1:at+1], pending[:at])
	pending[0], h.api.readings = nil, pending[1:]
	var value goja.Value
	if thrown := h.rt.Try(func() { h.throw(err); value = r.result() }); thrown != nil {
		return r.reject(thrown.Value())
	}
	return r.resolve(value)
}
