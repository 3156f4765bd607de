// Package tune times launches on copies of their arguments, to find the fastest local size.
package tune

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"kiln/internal/compute"
	"kiln/internal/sandbox"
	"kiln/lws"
)

// Options change how a launch is tuned.
type Options struct {
	// Deadline, unless zero, is when to stop trying new sizes.
	Deadline time.Time
	// Progress, unless nil, hears of each size that has been tried.
	Progress func(done, total int)
	// Warn hears of what went amiss without stopping the work.
	Warn func(error)
}

// Trial is a size that was tried.
type Trial struct {
	Local   [3]int
	Time    time.Duration
	Problem error // why it could not be chosen
}

// Result is the outcome of tuning a launch.
type Result struct {
	Choice  lws.Choice
	Speedup float64 // over the untuned size
	Time    time.Duration
	// Trials come fastest first. Candidates is how many an exhaustive sweep would have made.
	Trials     []Trial
	Candidates int
	// Note says why no other size was tried.
	Note string
}

// Launch finds and stores the fastest local size that gives the untuned size's output.
func Launch(call *compute.Call, options Options) (*Result, error) {
	if call.Range.Local != [3]int{} || call.Range.DriverLocal {
		return nil, errors.New("the range has a local size already; leave it out to have one tuned")
	}
	launch, err := call.Command()
	if err != nil {
		return nil, err
	}
	defer launch.Drop()
	return tune(nil, launch, options)
}

// tune works on a launch as encoded with its present local size.
func tune(outer *sandbox.Sandbox, launch *compute.Command, options Options) (*Result, error) {
	call, kernel := launch.Call, launch.Call.Kernel
	result := &Result{Choice: launch.Choice, Speedup: 1, Note: obstacle(launch)}
	if result.Note != "" {
		return result, nil
	}
	growth := 1
	if kernel.Facts.SeesGroups.May() {
		growth = maxGrowth
	}
	b, err := newBench(outer, launch, growth)
	if err != nil {
		return nil, err
	}
	defer b.release()
	t := tuner{bench: b, request: call.SizeRequest(), options: options, result: result}
	t.request.Tuned = nil
	if err := t.run(); err != nil {
		return nil, err
	}

	entry := lws.Entry{Key: call.TuningKey(), Local: result.Choice.Local, Speedup: result.Speedup, Date: time.Now().Truncate(time.Second)}
	if err := kernel.Device().Session.Tuned.Put(entry); err != nil {
		options.Warn(fmt.Errorf("the tuned size of %s was not saved: %w", kernel.Name, err))
	}
	return result, nil
}

const sideEffects = "the kernel may print or use program-scope variables, which trials would disturb"

// obstacle says why a launch cannot be tuned, if so.
func obstacle(launch *compute.Command) string {
	switch kernel := launch.Call.Kernel; {
	case len(launch.Node.Tasks) == 0:
		return "the range is empty"
	case launch.Choice.Source == lws.Required:
		return "the kernel has a reqd_work_group_size"
	case kernel.Facts.SideEffects.May():
		return sideEffects
	case !launch.Call.SizeRequest().Tunable():
		return `the kernel can tell its group size, so another could change its results; if none does, pass local: "any"`
	}
	return ""
}

// tuner searches the local sizes of one launch.
type tuner struct {
	*bench
	request lws.Request
	options Options
	result  *Result

	untuned [3]int
	// expected is the untuned size's output, or nil if that differs from run to run.
	expected []uint64
}

var errDeadline = errors.New("out of time")

func (t *tuner) run() error {
	t.untuned = lws.Resolve(t.request).Local
	if err := t.learnOutput(); err != nil {
		return err
	}
	candidates := t.candidates()
	t.result.Candidates = len(candidates)
	search := lws.NewSearch(t.request, candidates, t.untuned)
	fastest := time.Duration(math.MaxInt64)
	err := search.Run(func(local [3]int) (float64, error) {
		if deadline := t.options.Deadline; local != t.untuned && !deadline.IsZero() && time.Now().After(deadline) {
			return 0, errDeadline
		}
		trial, err := t.try(local, fastest)
		t.result.Trials = append(t.result.Trials, trial)
		if t.options.Progress != nil {
			t.options.Progress(len(t.result.Trials), search.Budget())
		}
		if trial.Problem != nil {
			return math.Inf(1), err
		}
		fastest = min(fastest, trial.Time)
		return float64(trial.Time), err
	})
	if err != nil && !errors.Is(err, errDeadline) {
		return err
	}
	slices.SortStableFunc(t.result.Trials, compareTrials)
	return t.decide()
}
