package cli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mattn/go-runewidth"
	"golang.org/x/term"

	"kiln/internal/bench"
	benchreport "kiln/internal/bench/report"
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
	return slices.ContainsFunc(b.outputs(), func(o benchOutput) bool { return o.path == stdoutPath })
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
				return usageError("%s and %s both name %s", o.flag, other.flag, o.path)
			}
		}
		if info, err := os.Stat(o.path); err == nil && info.IsDir() {
			return usageError("%s: %s is a folder", o.flag, o.path)
		}
		if _, err := os.Stat(filepath.Dir(o.path) + "/"); err != nil {
			return usageError("%s: %w", o.flag, err)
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
type benchProgress struct {
	live bool
	last string
}

func (p *benchProgress) show(done, total int, next bench.Case) (end func()) {
	const barWidth = 20
	count := fmt.Sprintf("[%d/%d] ", done+1, total)
	if p.live {
		filled := barWidth * done / total
		line := strings.Repeat("█", filled) + strings.Repeat("░", barWidth-filled) + " " + count + benchreport.Printable(next.GroupID())
		if width, _, err := term.GetSize(int(os.Stderr.Fd())); err == nil && width > 1 {
			line = runewidth.Truncate(line, width-1, "…")
		}
		_, _ = fmt.Fprint(os.Stderr, "\x1b[K"+line+"\r")
	} else if next.Name != p.last {
		_, _ = fmt.Fprintln(os.Stderr, count+benchreport.Printable(next.Name))
	}
	p.last = next.Name
	return p.clear
}

func (p *benchProgress) clear() {
	if p.live {
		_, _ = fmt.Fprint(os.Stderr, "\x1b[K")
	}
}
