package cli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"kiln/internal/bench"
	benchreport "kiln/internal/bench/report"
	"kiln/internal/display"
	"kiln/internal/files"
	"kiln/internal/progress"
	"kiln/internal/usage"
)

const stdoutPath = "-"

// benchOutput is a file that a flag asked for.
type benchOutput struct {
	flag, path string
	write      func(io.Writer, *bench.Results) error
}

func (b *benchRun) outputs() []benchOutput {
	return slices.DeleteFunc([]benchOutput{
		{"--json", b.json, func(w io.Writer, run *bench.Results) error { return run.WriteJSON(w) }},
		{"--csv", b.csv, benchreport.CSV},
		{"--benchstat", b.benchstat, benchreport.GoLines},
		{"--report", b.report, benchreport.HTML},
	}, func(o benchOutput) bool { return o.path == "" })
}

func (b *benchRun) writesToStdout() bool {
	return slices.ContainsFunc(b.outputs(), func(o benchOutput) bool { return o.path == stdoutPath || files.IsStdout(o.path) })
}

// checkOutputs finds the paths that would lose data, before a long run and not after it.
func (b *benchRun) checkOutputs(input string) error {
	taken := []benchOutput{{flag: "--baseline", path: b.baseline}, {flag: "--trace", path: b.app.trace}}
	if !isBuiltinBenchmark(input) {
		taken = append(taken, benchOutput{flag: "the input", path: input})
	}
	for _, o := range b.outputs() {
		for _, other := range taken {
			if samePath(o.path, other.path) && (o.flag != "--json" || other.flag != "--baseline") {
				return usage.Errorf("%s and %s both name %s", o.flag, other.flag, o.path)
			}
		}
		if err := checkNotSource(o.flag, o.path); err != nil {
			return err
		}
		if info, err := os.Stat(o.path); err == nil && info.IsDir() {
			return usage.Errorf("%s: %s is a folder", o.flag, o.path)
		}
		if _, err := os.Stat(filepath.Dir(o.path) + "/"); err != nil && !errors.Is(err, os.ErrNotExist) {
			return usage.Errorf("%s: %w", o.flag, err)
		}
		taken = append(taken, o)
	}
	return nil
}

func samePath(a, b string) bool {
	first, errFirst := os.Stat(a)
	second, errSecond := os.Stat(b)
	if errFirst == nil && errSecond == nil {
		return os.SameFile(first, second) && first.Mode().IsRegular()
	}
	absoluteA, _ := filepath.Abs(a)
	absoluteB, _ := filepath.Abs(b)
	return a != "" && b != "" && absoluteA == absoluteB
}

// writeOutputs goes on after a failure, so that the other files still hold the results.
func (b *benchRun) writeOutputs(run *bench.Results) (failures error) {
	for _, o := range b.outputs() {
		var err error
		switch {
		case o.path == stdoutPath:
			err = o.write(os.Stdout, run)
		case samePath(o.path, b.baseline):
			err = b.updateBaseline(run)
		default:
			err = b.files.WriteAtomic(o.path, func(w io.Writer) error { return o.write(w, run) })
		}
		if err != nil {
			failures = errors.Join(failures, fmt.Errorf("%s: %w", o.flag, err))
		}
	}
	return failures
}

// updateBaseline never lets a regression become the standard, and keeps the cases that were not measured.
func (b *benchRun) updateBaseline(run *bench.Results) error {
	if !run.Tally().Passed() {
		notef("%s is left as it was, since this run did not pass; --json without --baseline replaces it", b.baseline)
		return nil
	}
	if len(b.earlier.Missing(run)) > 0 && benchreport.Conditions(run) != benchreport.Conditions(b.earlier.Results) {
		return fmt.Errorf("%s is left as it was: its other cases are from a different device, driver or replay mode", b.baseline)
	}
	return b.files.WriteAtomic(b.json, b.earlier.Updated(run).WriteJSON)
}

// benchProgress tells standard error what is being measured: on a live line, or once for each benchmark.
func benchProgress() func(done, total int, next bench.Case) (end func()) {
	line, last := progress.New(os.Stderr), ""
	return func(done, total int, next bench.Case) func() {
		line.Show(done, total, display.Printable(next.GroupID()))
		if !line.Live() && next.Name != last {
			_, _ = fmt.Fprintf(os.Stderr, "[%d/%d] %s\n", done+1, total, display.Printable(next.Name))
		}
		last = next.Name
		return line.Clear
	}
}
