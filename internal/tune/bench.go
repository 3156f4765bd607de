package tune

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"kiln/internal/compute"
	"kiln/internal/heap"
	"kiln/internal/sandbox"
)

const (
	// Screening takes between these many samples, as screenTime allows.
	fewestScreened, mostScreened = 3, 15
	screenTime                   = 3 * time.Millisecond
	// A size this many times slower than the fastest so far gets no more samples.
	hopeless = 2

	fewestRounds, mostRounds = 7, 61
	raceTime                 = 150 * time.Millisecond
	// SmallestGain is the least that is worth a change of size.
	SmallestGain = 1.015
)

// bench runs one launch over and over, each time on its original input.
type bench struct {
	launch  *compute.Command
	sandbox *sandbox.Sandbox
	encoded map[[3]int]*compute.Command
	// changed marks the stand-ins that a run changes, which need restoring before the next.
	changed []bool
}

func newBench(outer *sandbox.Sandbox, launch *compute.Command, growth int) (*bench, error) {
	copies, err := newSandbox(launch.Call.Kernel.Device(), outer, &launch.Node, growth)
	if _, full := errors.AsType[*heap.OutOfMemoryError](err); full {
		return nil, fmt.Errorf("trials run on a copy of the buffers: %w", err)
	}
	return &bench{launch: launch, sandbox: copies, encoded: map[[3]int]*compute.Command{}}, err
}

func (b *bench) release() {
	b.sandbox.Release()
	for _, launch := range b.encoded {
		launch.Drop()
	}
}

func (b *bench) keep(launch *compute.Command, err error) (*compute.Command, error) {
	if err == nil {
		b.encoded[launch.Choice.Local] = launch
	}
	return launch, err
}

// firstRun is output that also learns which stand-ins the launch changes.
func (b *bench) firstRun(launch *compute.Command) ([]uint64, error) {
	before, err := b.sandbox.Digests()
	if err != nil {
		return nil, err
	}
	b.changed = make([]bool, len(before))
	after, err := b.output(launch)
	for i := range after {
		b.changed[i] = after[i] != before[i]
	}
	return after, err
}

// output runs launch and returns digests of what it leaves.
func (b *bench) output(launch *compute.Command) ([]uint64, error) {
	if _, err := b.sample(launch); err != nil {
		return nil, err
	}
	return b.sandbox.Digests()
}

// recover undoes a bad run. It fails if the device has, or if the wait was interrupted.
func (b *bench) recover() error {
	device := b.launch.Call.Kernel.Device()
	if err := device.Session.Context.Err(); err != nil {
		return err
	}
	if err := b.sandbox.Restore(nil); err != nil {
		return err
	}
	return device.Sync()
}

func (b *bench) sample(launch *compute.Command) (time.Duration, error) {
	if err := b.sandbox.Restore(b.changed); err != nil {
		return 0, err
	}
	elapsed, err := launch.Call.Kernel.Device().Time(func() error { return b.sandbox.Run(&launch.Node) })
	return max(elapsed, time.Nanosecond), err
}

// screen returns the lowest of a few samples. The first may include compiling for the size.
func (b *bench) screen(launch *compute.Command, fastest time.Duration) (time.Duration, error) {
	lowest, start := time.Duration(math.MaxInt64), time.Now()
	for taken := 0; taken < fewestScreened || taken < mostScreened && time.Since(start) < screenTime; taken++ {
		elapsed, err := b.sample(launch)
		if err != nil {
			return 0, err
		}
		if lowest = min(lowest, elapsed); taken == 0 {
			start = time.Now()
		} else if lowest/hopeless > fastest {
			break
		}
	}
	return lowest, nil
}

// race samples the commands in turns, so that drift and other load fall on all alike.
func (b *bench) race(commands []*compute.Command) ([][]time.Duration, error) {
	samples, start := make([][]time.Duration, len(commands)), time.Now()
	limit := raceTime * time.Duration(len(commands)-1)
	for round := 0; round < fewestRounds || round < mostRounds && time.Since(start) < limit; round++ {
		for turn := range commands {
			i := (round + turn) % len(commands)
			elapsed, err := b.sample(commands[i])
			if err != nil {
				return nil, err
			}
			samples[i] = append(samples[i], elapsed)
		}
	}
	return samples, nil
}

func median(samples []time.Duration) time.Duration {
	return slices.Sorted(slices.Values(samples))[len(samples)/2]
}

func medians(samples [][]time.Duration) []time.Duration {
	times := make([]time.Duration, len(samples))
	for i := range samples {
		times[i] = median(samples[i])
	}
	return times
}

// ClearlyFaster reports whether a beats b by a gain worth having, and by a
// one-sided Mann-Whitney test that equal sizes pass once in two hundred times.
func ClearlyFaster(a, b []time.Duration) bool {
	const deviations = 2.58
	wins := 0.0
	for _, x := range a {
		for _, y := range b {
			if float64(x)*SmallestGain < float64(y) {
				wins++
			}
		}
	}
	pairs := float64(len(a) * len(b))
	return wins > pairs/2+deviations*math.Sqrt(pairs*float64(len(a)+len(b)+1)/12)
}
