package compute_test

import (
	"errors"
	"testing"

	"kiln/internal/cltype"
	"kiln/internal/compute"
	"kiln/internal/driver"
)

func TestBadLaunchesNeverReachTheDriver(t *testing.T) {
	r, other := newRig(t), newRig(t)
	released := r.buffer(1)
	released.Release()
	floats, err := r.counter.As(cltype.Float.Type())
	r.must(err)
	one, before := compute.Range1(1), r.backend.Counts().Tasks
	for want, launch := range map[string]func() error{
		"takes a range and then 2":    func() error { return r.step.Run(one, r.counter) },
		"has been released":           func() error { return r.step.Run(one, released, 1) },
		"on another device":           func() error { return r.step.Run(one, other.counter, 1) },
		"got float elements":          func() error { return r.step.Run(one, floats, 1) },
		"wrong kind":                  func() error { return r.step.Run(one, 1, 1) },
		"-1":                          func() error { return r.step.Run(one, r.counter, -1) },
		"does not divide":             func() error { return r.step.Run(compute.Range1(10).WithLocal(4), r.counter, 1) },
		"outside the device's limits": func() error { return r.step.Run(compute.Range1(128).WithLocal(128), r.counter, 1) },
		"0 to 2^48":                   func() error { return r.step.Run(compute.Range1(1<<49), r.counter, 1) },
		"groups along a dimension":    func() error { return r.step.Run(compute.Range1(1<<40).WithLocal(1), r.counter, 1) },
	} {
		r.refuses(launch(), want)
		r.must(r.record(func() error { r.refuses(launch(), want); return nil }).Run(1))
	}
	if r.must(r.Sync()); r.backend.Counts().Tasks != before {
		t.Error("a refused launch ran")
	}
}

func TestWaitsAreRefusedWhileRecording(t *testing.T) {
	r := newRig(t)
	r.record(func() error {
		_, timing := r.Time(func() error { return nil })
		for _, err := range []error{r.Sync(), r.counter.Read(make([]byte, 4), 0), timing} {
			r.refuses(err, "cannot be called while recording")
		}
		return nil
	})
}

func TestBackEndsRefusalChangesNothing(t *testing.T) {
	r := newRig(t)
	r.backend.Kernels[0].Refuse = func(launch *driver.Task) error {
		if launch.Offset[0] > 0 {
			return errors.New("no offsets here")
		}
		return nil
	}
	recorded := r.record(func() error { return r.launch(5) })
	call, err := recorded.Edit(0)
	r.must(errors.Join(err, call.Set(1, 6)))
	call.Range.Offset[0] = 1
	r.refuses(recorded.Update(0, call, false), "step: no offsets here")
	r.refuses(call.Launch(), "step: no offsets here")
	if r.must(recorded.Run(1)); r.read(r.counter) != 5 {
		t.Error("the refused update took effect")
	}
}
