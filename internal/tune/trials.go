package tune

import (
	"cmp"
	"errors"
	"slices"
	"time"

	"kiln/internal/compute"
	"kiln/lws"
)

// maxGrowth bounds how many more or larger groups than the untuned size's are
// tried on a kernel that can tell. Its buffers get that much room to be overrun.
const maxGrowth = 8

// ErrWrongOutput marks a size that changes a kernel's results.
var ErrWrongOutput = errors.New("the output differs from that of the untuned size")

// learnOutput runs the untuned size twice, to see what every other must produce.
func (t *tuner) learnOutput() error {
	launch, err := t.encode(t.untuned)
	if err != nil {
		return err
	}
	if t.expected, err = t.firstRun(launch); err != nil {
		return err
	}
	again, err := t.output(launch)
	if err != nil {
		return err
	}
	seesGroups := t.launch.Call.Kernel.Facts.SeesGroups.May()
	if !slices.Equal(again, t.expected) {
		t.expected = nil
	}
	switch {
	case seesGroups && t.expected == nil:
		t.result.Note = "the kernel can tell its group size and its output varies from run to run, so other sizes cannot be checked"
	case seesGroups && !slices.Contains(t.changed, true):
		t.result.Note = "the kernel can tell its group size and changed nothing on this input, so other sizes cannot be checked"
	}
	return nil
}

func (t *tuner) candidates() [][3]int {
	if t.result.Note != "" {
		return [][3]int{t.untuned}
	}
	all := lws.Candidates(t.request)
	if t.launch.Call.Kernel.Facts.SeesGroups.May() {
		all = slices.DeleteFunc(all, func(local [3]int) bool { return !isModestChange(t.untuned, local) })
	}
	return all
}

// isModestChange reports whether a kernel that sees its groups may be tried on another size.
func isModestChange(from, to [3]int) bool {
	larger, smaller := 1.0, 1.0
	for d, side := range to {
		ratio := float64(side) / float64(from[d])
		larger, smaller = larger*max(ratio, 1), smaller*max(1/ratio, 1)
	}
	return max(larger, smaller) <= maxGrowth
}

func (t *tuner) encode(local [3]int) (*compute.Command, error) {
	if launch := t.encoded[local]; launch != nil {
		return launch, nil
	}
	choice, valid := lws.Apply(t.request, local, lws.Tuned)
	if !valid {
		return nil, errors.New("the size does not suit the launch")
	}
	return t.keep(t.launch.Call.CommandWith(choice))
}

// try times a size. The error is one that ends the tuning, not the size's own problem.
func (t *tuner) try(local [3]int, fastest time.Duration) (Trial, error) {
	trial := Trial{Local: local}
	launch, err := t.encode(local)
	// A kernel that cannot tell its group size is checked only if it reaches the final.
	if err == nil && t.launch.Call.Kernel.Facts.SeesGroups.May() {
		err = t.verify(launch)
	}
	if err == nil {
		trial.Time, err = t.screen(launch, fastest)
	}
	if trial.Problem = err; err == nil || local == t.untuned {
		return trial, err
	}
	return trial, t.recover()
}

func (t *tuner) verify(launch *compute.Command) error {
	if t.expected == nil || launch.Choice.Local == t.untuned {
		return nil
	}
	got, err := t.output(launch)
	if err == nil && !slices.Equal(got, t.expected) {
		return ErrWrongOutput
	}
	return err
}

func compareTrials(a, b Trial) int {
	switch {
	case a.Problem == nil && b.Problem != nil:
		return -1
	case a.Problem != nil && b.Problem == nil:
		return 1
	}
	return cmp.Compare(a.Time, b.Time)
}

// finalists returns the untuned size, the size in use and the fastest others, if their output is right.
func (t *tuner) finalists() ([]*compute.Command, error) {
	const challengers, withinReach = 4, 1.15
	commands := []*compute.Command{t.encoded[t.untuned]}
	enter := func(local [3]int) error {
		if slices.Contains(commands, t.encoded[local]) {
			return nil
		}
		launch, err := t.encode(local)
		if err == nil {
			err = t.verify(launch)
		}
		if err == nil {
			commands = append(commands, launch)
		}
		return err
	}
	if t.result.Note == "" && enter(t.launch.Choice.Local) != nil {
		if err := t.recover(); err != nil {
			return nil, err
		}
	}
	var lead time.Duration
	for i := range t.result.Trials {
		trial := &t.result.Trials[i]
		if trial.Problem != nil || len(commands) > challengers || lead > 0 && float64(trial.Time) > withinReach*float64(lead) {
			break
		}
		if trial.Problem = enter(trial.Local); trial.Problem == nil {
			lead = cmp.Or(lead, trial.Time)
		} else if err := t.recover(); err != nil {
			return nil, err
		}
	}
	slices.SortStableFunc(t.result.Trials, compareTrials)
	return commands, nil
}

// decide times the finalists in turns. The size in use stays unless the fastest
// beats it again on fresh samples, since the best of several is partly luck.
func (t *tuner) decide() error {
	commands, err := t.finalists()
	if err != nil {
		return err
	}
	samples, err := t.race(commands)
	if err != nil {
		return err
	}
	times := medians(samples)
	winner := max(0, slices.Index(commands, t.encoded[t.launch.Choice.Local]))
	if best := slices.Index(times, slices.Min(times)); best != winner {
		rematch, err := t.race([]*compute.Command{commands[winner], commands[best]})
		if err != nil {
			return err
		}
		if ClearlyFaster(rematch[1], rematch[0]) {
			times[winner], times[best] = median(rematch[0]), median(rematch[1])
			winner = best
		}
	}
	t.result.Choice, t.result.Time = commands[winner].Choice, times[winner]
	t.result.Speedup = max(1, float64(times[0])/float64(times[winner]))
	return nil
}
