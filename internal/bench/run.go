package bench

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"kiln/internal/compute"
	"kiln/internal/optimize"
)

// confirmations is how often a group that seems slower than its baseline is set up and
// measured again. It has regressed only if it is slower every time.
const confirmations = 2

// Runner measures groups on one device.
type Runner struct {
	Device *compute.Device
	// Baseline may be nil.
	Baseline *Baseline
	// Explain turns an error from a benchmark's functions into the one that is reported.
	// It returns fatal for an error that must end the run.
	Explain func(err error) (explained error, fatal bool)
	// Progress, if set, is told when the sampling of a group starts, and how many are done.
	// What it returns is called when that ends, before any set-up can print.
	Progress func(done, total int, next Case) (end func())
	// Measured, if set, is given a copy of the run so far after each group. Nothing in it changes later.
	Measured func(*Results)
	// Finished is given the results of each benchmark, or as many as it had when the run ended.
	Finished func([]*Result)

	run   *Results
	evict func() error
}

// Run adds the groups' results to run. An error ends it; a case's own failure does not.
func (r *Runner) Run(groups []Group, run *Results) error {
	r.run = run
	for start, end := 0, 0; start < len(groups); start = end {
		for end < len(groups) && groups[end].benchmark == groups[start].benchmark {
			end++
		}
		results, err := r.runBenchmark(groups[start:end], start, len(groups))
		run.Results = append(run.Results, results...)
		r.Finished(results)
		if err != nil {
			return err
		}
	}
	return nil
}

// runBenchmark repeats groups only after the others, when a passing disturbance is more likely over.
func (r *Runner) runBenchmark(groups []Group, done, total int) ([]*Result, error) {
	results := make([][]*Result, len(groups))
	for attempt := range 1 + confirmations {
		for i, group := range groups {
			if attempt > 0 && !slices.ContainsFunc(results[i], isSlower) {
				continue
			}
			fresh, err := r.measure(group, done+i, total)
			if err != nil {
				return slices.Concat(results...), err
			}
			if r.Baseline != nil {
				r.Baseline.Judge(fresh)
			}
			results[i] = confirm(results[i], fresh)
			if r.Measured != nil {
				soFar := *r.run
				soFar.Results = slices.Concat(r.run.Results, slices.Concat(results...))
				r.Measured(&soFar)
			}
		}
	}
	return slices.Concat(results...), nil
}

func isSlower(r *Result) bool { return r.Baseline != nil && r.Baseline.Verdict == Slower }

// confirm returns the fresh results, in which only a case that was slower before can be so.
// A failure is never forgotten, though the next attempt may pass.
func confirm(earlier, fresh []*Result) []*Result {
	for i, before := range earlier {
		if before.Status == StatusFailed {
			fresh[i] = before
		} else if isSlower(fresh[i]) && !isSlower(before) {
			fresh[i].Baseline.Verdict = Same
		}
	}
	return fresh
}

func (r *Runner) measure(group Group, done, total int) ([]*Result, error) {
	results := make([]*Result, len(group.Cases))
	for i, c := range group.Cases {
		results[i] = &Result{Case: c, Status: StatusOK}
	}
	session := r.Device.Session
	defer func(level optimize.Level) { session.Optimize = level }(session.Optimize)
	if session.Optimize != optimize.Never {
		if session.Optimize = optimize.WhenAsked; group.benchmark.Optimize {
			session.Optimize = optimize.AtOnce
		}
	}
	subjects, err := r.prepare(group, results)
	if err != nil || len(subjects) == 0 {
		return results, err
	}
	if r.Progress != nil {
		defer r.Progress(done, total, group.Cases[0])()
	}
	s := sampler{device: r.Device, settings: group.settings, subjects: subjects, failed: r.fail}
	if r.run.CopyBandwidth == 0 && slices.ContainsFunc(results, func(result *Result) bool { return result.Bytes > 0 }) {
		if r.run.CopyBandwidth, err = measureCopyBandwidth(r.Device); err != nil {
			return nil, fmt.Errorf("measuring the copy bandwidth: %w", err)
		}
	}
	if group.settings.Cache == Cold {
		if r.evict == nil {
			if r.evict, err = newEvictor(r.Device); err != nil {
				return nil, fmt.Errorf("preparing a cold cache: %w", err)
			}
		}
		s.evict = r.evict
	}
	if err := s.run(); err != nil {
		return nil, err
	}
	summarize(results, r.run.CopyBandwidth)
	return results, nil
}

// prepare calls and verifies each variant once, and returns those that passed, on one shared state.
func (r *Runner) prepare(group Group, results []*Result) (subjects []*subject, err error) {
	var state *State
	for _, result := range results {
		// On a used state, a variant could pass on what the one before it wrote.
		if state == nil || state.Verify != nil {
			if state, err = group.benchmark.Setup(group.point); err != nil {
				return nil, r.failAll(results, err)
			}
		}
		if err := r.try(state, result); err == nil {
			subjects = append(subjects, &subject{result: result})
		} else if err := r.fail(result, err); err != nil {
			return nil, err
		}
	}
	// Nor should a variant be timed on what a wrong one left behind.
	if len(subjects) > 0 && results[len(results)-1].Status != StatusOK {
		if state, err = group.benchmark.Setup(group.point); err != nil {
			return nil, r.failAll(results, err)
		}
	}
	for _, subject := range subjects {
		subject.call = state.Call(subject.result.Variant)
	}
	return subjects, nil
}

func (r *Runner) try(state *State, result *Result) (err error) {
	if err := state.Call(result.Variant)(); err != nil {
		return err
	}
	if state.Verify != nil {
		if err := state.Verify(result.Variant); err != nil {
			return err
		}
	}
	if result.Bytes, result.Flops, err = state.Work(result.Variant); err != nil {
		return err
	}
	return r.Device.Sync()
}

func (r *Runner) failAll(results []*Result, cause error) error {
	for _, result := range results {
		if result.Status == StatusOK {
			if err := r.fail(result, cause); err != nil {
				return err
			}
		}
	}
	return nil
}

// fail leaves a result without figures. It returns an error if the run cannot go on.
func (r *Runner) fail(result *Result, cause error) error {
	cause, fatal := r.Explain(cause)
	if fatal {
		return cause
	}
	*result = Result{Case: result.Case, Status: StatusFailed, Reason: cause.Error(), Err: cause}
	if skipped, ok := errors.AsType[*Skipped](cause); ok {
		*result = Result{Case: result.Case, Status: StatusSkipped, Reason: cmp.Or(skipped.Reason, "no reason given")}
	}
	return r.Device.Sync()
}
