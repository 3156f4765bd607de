package bench

import (
	"errors"
	"fmt"
	"slices"
)

const (
	// DefaultThreshold is the relative change that a verdict must exceed.
	DefaultThreshold = 0.02
	significance     = 0.01

	// What a command costs a GPU is steady within a process but differs between processes, so no
	// sample can show it: on an H100 by up to 280 ns, which is 13% of the shortest launch.
	commandDrift    = 300 // nanoseconds
	maxCommandDrift = 0.15
)

// Verdict says how a case compares with its baseline.
type Verdict string

// The verdicts.
const (
	Same   Verdict = "same"
	Slower Verdict = "slower"
	Faster Verdict = "faster"
)

// Comparison holds a case's earlier time and the change since.
type Comparison struct {
	Estimate
	// Change is relative: 0.05 is 5% slower.
	Change float64 `json:"change"`
	// P is the p-value of a change no larger than the threshold.
	P       float64 `json:"p"`
	Verdict Verdict `json:"verdict"`
}

func (c *Comparison) valid() bool {
	return isFigure(c.Low) && isFigure(c.High) && c.Covers(c.Median) && slices.Contains([]Verdict{Same, Slower, Faster}, c.Verdict)
}

// Baseline is an earlier run that cases are judged against.
type Baseline struct {
	*Results
	threshold float64
	byCase    map[string]*Result
}

// NewBaseline judges by a relative threshold.
func NewBaseline(earlier *Results, threshold float64) *Baseline {
	b := &Baseline{Results: earlier, threshold: threshold, byCase: map[string]*Result{}}
	for _, r := range earlier.Results {
		if r.Status == StatusOK {
			b.byCase[r.key()] = r
		}
	}
	return b
}

// Mismatch says why a run's times cannot be held against the baseline's, if they cannot.
func (b *Baseline) Mismatch(run *Results) error {
	if b.Device.String() != run.Device.String() {
		return fmt.Errorf("the baseline was measured on %s, but this is %s", b.Device, run.Device)
	}
	if b.Traced != run.Traced {
		return errors.New("only one of the baseline and this run was timed under --trace or --profile, which slow commands down")
	}
	return nil
}

// Has reports whether the baseline has a figure for a case.
func (b *Baseline) Has(c Case) bool { return b.byCase[c.key()] != nil }

// Judge compares each result that has a figure on both sides.
func (b *Baseline) Judge(results []*Result) {
	for _, r := range results {
		r.Baseline = nil
		if earlier := b.byCase[r.key()]; earlier != nil && r.Status == StatusOK {
			r.Baseline = compare(r.Time(), earlier.Time(), max(b.threshold, unseenDrift(earlier)))
		}
	}
}

// unseenDrift is the relative change that another process may show for the same work.
func unseenDrift(r *Result) float64 {
	return min(commandDrift*float64(r.Commands)/r.Time().Median, maxCommandDrift)
}

// compare tests the new times against the old ones moved by the threshold. Two runs of
// the same code differ significantly more often than not, so it is the excess that must be significant.
func compare(now, earlier *Timing, threshold float64) *Comparison {
	c := &Comparison{Estimate: earlier.Estimate, Change: now.Median/earlier.Median - 1, P: 1, Verdict: Same}
	factor, verdict := 1+threshold, Slower
	if c.Change < 0 {
		factor, verdict = 1/factor, Faster
	}
	if max(now.Median/earlier.Median, earlier.Median/now.Median) > 1+threshold {
		c.P = chanceOfFactor(now.Samples, earlier.Samples, factor)
	}
	if c.P < significance {
		c.Verdict = verdict
	}
	return c
}

// Missing returns the baseline's results for the cases that a run left out.
func (b *Baseline) Missing(run *Results) []*Result {
	ran := map[string]bool{}
	for _, r := range run.Results {
		ran[r.key()] = true
	}
	return slices.DeleteFunc(slices.Clone(b.Results.Results), func(r *Result) bool { return ran[r.key()] })
}

// Updated returns a run's results followed by the baseline's for the cases that it did not measure.
func (b *Baseline) Updated(run *Results) *Results {
	updated := *run
	updated.Results = slices.DeleteFunc(slices.Clone(run.Results), func(r *Result) bool { return r.Status != StatusOK && b.Has(r.Case) })
	updated.Results = append(updated.Results, b.Missing(&updated)...)
	if updated.CopyBandwidth == 0 {
		updated.CopyBandwidth = b.CopyBandwidth
	}
	return &updated
}
