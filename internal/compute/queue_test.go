package compute_test

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"testing"

	"kiln/internal/driver"
	"kiln/internal/driver/fake"
)

func TestWorkKeepsItsOrder(t *testing.T) {
	r, random := newRig(t), rand.New(rand.NewPCG(1, 2))
	recorded := r.record(func() error { return r.launch(1) })
	var want uint32
	var issue func(depth int) error
	issue = func(depth int) error {
		switch n := random.IntN(3000); random.IntN(5) {
		case 0:
			for range n {
				want = stepped(want, 1)
			}
			return recorded.Run(n)
		case 1:
			if got := r.read(r.counter); got != want {
				t.Fatalf("read %d, want %d", got, want)
			}
			return nil
		case 2:
			_, err := r.Time(func() error { return errors.Join(issue(depth+1), issue(depth+1)) })
			return err
		default:
			want = stepped(want, uint32(n))
			return r.launch(n)
		}
	}
	for range 300 {
		r.must(issue(0))
	}
	if got := r.read(r.counter); got != want {
		t.Errorf("got %d, want %d", got, want)
	}
}

func TestDriverNeverHoldsMuchWork(t *testing.T) {
	const launches, mostPending = 50_000, 3 * 2048
	r := newRig(t)
	for range launches {
		r.must(r.launch(1))
	}
	r.must(r.record(func() error { return r.launch(1) }).Run(launches))
	r.must(r.Sync())
	if counts := r.backend.Counts(); counts.Tasks != 2*launches+1 || counts.MostPending > mostPending {
		t.Errorf("%+v", counts)
	}
}

func TestInterruptDropsReplaysNotYetQueued(t *testing.T) {
	r := newRig(t)
	ctx, cancel := context.WithCancel(t.Context())
	r.backend.OnWait = func() error { cancel(); return nil }
	r.session.Context = ctx
	r.must(r.record(func() error { return r.launch(1) }).Run(1 << 50))
	if err := r.Sync(); !errors.Is(err, context.Canceled) {
		t.Fatalf("the wait ended with %v", err)
	}
	r.session.Context = t.Context()
	before := r.read(r.counter)
	r.must(r.launch(5))
	if got := r.read(r.counter); got != stepped(before, 5) {
		t.Errorf("the counter went from %d to %d", before, got)
	}
}

func TestTimeHoldsWorkBackAndAddsUpItsStretches(t *testing.T) {
	r := newRig(t)
	before := r.backend.Counts().Tasks
	elapsed, err := r.Time(func() error {
		r.must(errors.Join(r.launch(1), r.launch(2)))
		if r.backend.Counts().Tasks != before {
			t.Error("work reached the driver while the script ran")
		}
		r.must(r.Sync())
		return r.launch(3)
	})
	if err != nil || elapsed != 3*fake.TimePerTask {
		t.Errorf("got %v, %v", elapsed, err)
	}
}

func TestFaultNamesTheKernelAndBreaksTheDevice(t *testing.T) {
	r := newRig(t)
	r.must(r.launch(1))
	r.backend.OnWait = func() error { return &driver.Fault{Reason: "bad address"} }
	_, allocating := r.NewBuffer(r.counter.Type, 1)
	r.must(allocating)
	failures := []error{r.Sync(), r.launch(1), r.counter.Write(make([]byte, 4), 0)}
	for err := range slices.Values(failures) {
		r.refuses(err, "device fault in kernel step: bad address")
	}
}

func TestOtherFailuresLeaveTheDeviceUsable(t *testing.T) {
	r := newRig(t)
	r.must(r.launch(7))
	r.backend.OnWait = func() error { return errors.New("out of resources") }
	r.refuses(r.Sync(), "device work failed in kernel step: out of resources")
	if r.backend.OnWait = nil; r.read(r.counter) != 7 {
		t.Error("the launch was lost")
	}
}
