package compute

import (
	"time"

	"kiln/internal/queue"
)

// Reading is a read that nothing has waited for yet.
type Reading struct {
	*queue.Reading
	clearPadding func()
	// alarmed gives the error that replays before the read have reported.
	alarmed func() error
}

// ReadLater starts ReadValues for the whole buffer, and does not wait. Later work does not change the result.
func (b *Buffer) ReadLater(into []byte) (*Reading, error) {
	d, packed := b.device, b
	if err := d.MayWait("readAsync()"); err != nil {
		return nil, err
	}
	if !b.Contiguous() {
		var err error
		if packed, err = d.NewScratch(b.Type, b.Shape...); err != nil {
			return nil, err
		}
		defer packed.Release()
		if err := packed.Copy(b); err != nil {
			return nil, err
		}
	}
	r := &Reading{clearPadding: func() { b.clearPadding(into, 0) }}
	var err error
	if r.alarmed, err = d.readAlarmLater(); err != nil {
		return nil, err
	}
	r.Reading, err = d.Queue.ReadLater(packed.Region(), into)
	return r, err
}

// Wait is that of queue.Reading.
func (r *Reading) Wait(stop <-chan struct{}, due <-chan time.Time) (ended bool, err error) {
	if ended, err = r.Reading.Wait(stop, due); ended && err == nil {
		r.clearPadding()
		err = r.alarmed()
	}
	return ended, err
}
