package queue

import (
	"errors"
	"testing"
	"time"

	"kiln/internal/driver"
)

// refusing fails each task once it is told to, as no real driver does on demand.
type refusing struct {
	driver.Device
	refusals chan error
}

func (refusing) Crashed() <-chan struct{}    { return nil }
func (r refusing) Submit(*driver.Task) error { return <-r.refusals }

func TestAReadBehindFailedWorkEnds(t *testing.T) {
	backend, refusal := refusing{refusals: make(chan error)}, errors.New("out of resources")
	q := New(backend, new(t.Context()))
	if err := q.submitLater([]driver.Task{{Kind: driver.Fill}}); err != nil {
		t.Fatal(err)
	}
	reading, err := q.ReadLater(driver.Region{}, nil)
	if err != nil {
		t.Fatal(err)
	}
	backend.refusals <- refusal
	if err := q.Settle(); !errors.Is(err, refusal) {
		t.Fatalf("the wait ended with %v", err)
	}
	if ended, err := reading.Wait(nil, time.After(time.Minute)); !ended || !errors.Is(err, errDropped) {
		t.Fatalf("the read gave %v, %v", ended, err)
	}
}
