package optimize_test

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"kiln/internal/compute"
	"kiln/internal/driver"
	"kiln/internal/optimize"
	"kiln/internal/queue"
)

const items = 64

// adder has a loop, without which some drivers take no variant of a single launch.
const adder = `kernel void add(global uint *x, uint by, int times) {
  for (int k = 0; k < times; k++) x[get_global_id(0)] += by;
}`

func (r rig) add(k *compute.Kernel, x *compute.Buffer, by int) {
	check(r, k.Run(compute.Range1(x.Length).WithLocal(8), x, by, 2))
}

func TestHotLaunchesSwitch(t *testing.T) {
	for name, by := range map[string]func(launch int) int{
		"steady scalar":   func(int) int { return 3 },
		"changing scalar": func(launch int) int { return launch },
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, optimize.WhenHot, "")
			r.trustVariants()
			r.spy.lag = 10 * time.Millisecond // work that the host never waits for is not hot
			k, x, launches, total := r.kernel(adder), r.counting(items), 0, 0
			r.until("a variant is launched", func() bool {
				for range 50 {
					r.add(k, x, by(launches))
					launches, total = launches+1, total+2*by(launches)
				}
				check(t, r.Sync())
				return r.spy.launches.Load() > 100
			})
			const mostShapes = 8
			if builds := r.spy.builds.Load(); builds > mostShapes {
				t.Errorf("%d builds for %d launches", builds, launches)
			}
			// Launches whose facts differ get code that is right for them.
			check(t, k.Run(compute.Range1(items).WithLocal(8), x, 1000, 5))
			r.add(k, r.view(x, 0, items/2), 7)
			r.add(k, r.view(x, items/2, items/2), 7)
			r.expect(x, func(i int) int { return i + total + 5014 })
		})
	}
}

func TestLongRunSwitchesAndCanBeInterrupted(t *testing.T) {
	const chain, passes = 16, 101
	r := newRig(t, optimize.WhenHot, "")
	if r.Info().ChecksBounds { // a simulator, on which nothing is faster
		r.trustVariants()
	}
	k, x, total := r.kernel(adder), r.counting(8), 0
	step := r.record(func() {
		for range chain {
			r.add(k, x, 1)
		}
	})
	r.until("passes are fused", func() bool {
		check(t, step.Run(passes))
		total += 2 * chain * passes
		r.expect(x, func(i int) int { return i + total })
		return r.spy.launches.Load() > 0
	})
	if !strings.Contains(step.Optimized(0), "fused across the passes") {
		t.Error(step.Optimized(0))
	}

	ctx, interrupt := context.WithCancel(context.Background())
	r.Session.Context = ctx
	before := r.spy.launches.Load()
	check(t, step.Run(queue.MaxReplays))
	r.until("the run is under way", func() bool { time.Sleep(time.Millisecond); return r.spy.launches.Load() > before+2 })
	interrupt()
	if err := r.Sync(); !errors.Is(err, context.Canceled) {
		t.Fatalf("the wait ended with %v", err)
	}
	r.Session.Context = context.Background()
	reached := int(r.read(x)[0])
	if (reached-total)%(2*chain) != 0 {
		t.Errorf("the run stopped within a pass, at %d from %d", reached, total)
	}
	check(t, step.Run(3))
	r.expect(x, func(i int) int { return i + reached + 3*2*chain })
}

func TestLaterProcessUsesCachedVariants(t *testing.T) {
	folder := t.TempDir()
	for _, level := range []optimize.Level{optimize.AtOnce, optimize.WhenHot} {
		r := newRig(t, level, folder)
		if r.Optimizer.SetHotAfter(time.Hour); level == optimize.AtOnce {
			r.trustVariants()
		}
		k, x, total := r.kernel(adder), r.counting(items), 0
		step := r.record(func() { r.add(k, x, 1); r.add(k, x, 2) })
		r.until("both have variants", func() bool {
			r.add(k, x, 4)
			check(t, step.Run(1))
			total += 14
			r.expect(x, func(i int) int { return i + total })
			return r.spy.launches.Load() > 0 && step.Launches() == 1
		})
		if r.spy.timed.Load() > 0 {
			t.Error("a variant with a cached verdict was tried again")
		}
		r.Close() // as a process would, which finishes storing its notes
	}
}

func TestOptimizingAtOnceLeavesOneVariantForACounter(t *testing.T) {
	const launches = 40
	folder := t.TempDir()
	count := func(r rig, k *compute.Kernel) {
		x := r.counting(items)
		for by := range launches {
			r.add(k, x, by)
		}
		r.expect(x, func(i int) int { return i + launches*(launches-1) })
	}
	first := newRig(t, optimize.AtOnce, folder)
	first.trustVariants()
	count(first, first.kernel(adder))
	first.Close()

	later := newRig(t, optimize.WhenHot, folder)
	later.Optimizer.SetHotAfter(time.Hour)
	k := later.kernel(adder)
	later.until("every launch has a variant", func() bool {
		later.spy.launches.Store(0)
		count(later, k)
		return later.spy.launches.Load() == launches
	})
	used := 0
	later.spy.variants.Range(func(_, _ any) bool { used++; return true })
	if used != 1 {
		t.Errorf("%d variants were launched", used)
	}
}

func TestNothingWaitsForABuild(t *testing.T) {
	r := newRig(t, optimize.WhenHot, "")
	resume := make(chan struct{})
	defer close(resume)
	r.spy.edit = func(*driver.Source) error { <-resume; return nil }
	k, x, total := r.kernel(adder), r.counting(items), 0
	step := r.record(func() { r.add(k, x, 1); r.add(k, x, 2) })
	r.until("a build starts", func() bool {
		check(t, step.Run(10))
		total += 60
		r.expect(x, func(i int) int { return i + total })
		return r.spy.builds.Load() > 0
	})
	call := must[*compute.Call](t)(step.Edit(0))
	check(t, call.Set(1, 10))
	check(t, step.Update(0, call, false))
	check(t, step.Run(1))
	step.Release()
	r.expect(x, func(i int) int { return i + total + 24 })
	r.Close()
}

func TestRecordingsThatRunOnceGetNoVariant(t *testing.T) {
	r := newRig(t, optimize.WhenHot, "")
	r.Optimizer.SetHotAfter(time.Hour)
	k, x := r.kernel(adder), r.counting(items)
	issue := func() { r.add(k, x, 1); r.add(k, x, 2) }
	first := r.record(issue) // whose variant would serve a later process
	r.until("the driver's own compiling is long past", func() bool {
		check(t, errors.Join(first.Run(10), r.Sync()))
		return r.Queue.Busy() > time.Second
	})
	r.Optimizer.SetHotAfter(0)
	for range 20 {
		step := r.record(issue)
		check(t, errors.Join(step.Run(1), r.Sync()))
		if why := step.Optimized(0); !strings.Contains(why, "not run for long enough") {
			t.Fatal(why)
		}
	}
}
