package cli

import (
	"fmt"
	"io"
	"strings"
	"time"
)

// slowTest is the time from which a test's duration is shown.
const slowTest = 500 * time.Millisecond

// The terminal's codes for the three outcomes.
const (
	passColor = 32
	skipColor = 33
	failColor = 31
)

// testReport prints results as they come and counts them.
type testReport struct {
	out   io.Writer
	color bool

	file            string
	passed, skipped int
	failed          []string
}

func (r *testReport) printf(format string, args ...any) { _, _ = fmt.Fprintf(r.out, format, args...) }

func (r *testReport) line(outcome string, color int, text string) {
	if r.color {
		outcome = fmt.Sprintf("\x1b[%dm%s\x1b[0m", color, outcome)
	}
	r.printf("  %s  %s\n", outcome, text)
}

func (r *testReport) beginFile(path string) {
	r.file = path
	r.printf("%s\n", path)
}

func (r *testReport) pass(name string, took time.Duration) {
	r.passed++
	if took >= slowTest {
		name += fmt.Sprintf(" (%.1f s)", took.Seconds())
	}
	r.line("ok  ", passColor, name)
}

func (r *testReport) skip(name, reason string) {
	r.skipped++
	r.line("skip", skipColor, name+": "+reason)
}

// fail takes a nil error for one that the command itself ends with.
func (r *testReport) fail(name string, err error) {
	r.failed = append(r.failed, r.file+": "+name)
	r.line("FAIL", failColor, name)
	if err != nil {
		const indent = "        "
		r.printf("%s%s\n", indent, strings.ReplaceAll(err.Error(), "\n", "\n"+indent))
	}
}

func (r *testReport) summarize() {
	r.printf("\n")
	for _, name := range r.failed {
		r.printf("failed: %s\n", name)
	}
	r.printf("%d passed, %d failed, %d skipped\n", r.passed, len(r.failed), r.skipped)
}
