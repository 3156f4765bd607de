package report

import (
	"fmt"
	"io"
	"strings"

	"github.com/mattn/go-runewidth"

	"kiln/internal/bench"
	"kiln/internal/display"
)

// Terminal prints a run as it goes. It ignores write errors, as a script's console does.
type Terminal struct {
	Out   io.Writer
	Color bool
}

// styles holds the terminal's code for each mood.
var styles = map[string]string{"title": "1", "quiet": "2", "skipped": "2", "failed": "31", "slower": "31", "faster": "32"}

func (t Terminal) print(mood, line string) {
	line = strings.TrimRight(line, " ")
	if code := styles[mood]; t.Color && code != "" {
		line = "\x1b[" + code + "m" + line + "\x1b[0m"
	}
	_, _ = fmt.Fprintln(t.Out, line)
}

// Start prints the conditions of a run.
func (t Terminal) Start(run *bench.Results) { t.print("quiet", display.Printable(Conditions(run))) }

// Tables prints a table for each benchmark among the results.
func (t Terminal) Tables(results []*bench.Result) {
	for _, benchmark := range benchmarks(results) {
		t.print("", "")
		t.print("title", display.Printable(title(benchmark[0].Case)))
		t.table(newGrid(benchmark))
	}
}

func (t Terminal) table(g grid) {
	rows := g.Rows
	if len(g.Headings) > 0 {
		rows = append([]row{{Cells: g.Headings, Mood: "quiet"}}, rows...)
	}
	widths := make([]int, len(g.Headings))
	for _, r := range rows {
		for i, cell := range r.Cells {
			widths[i] = max(widths[i], runewidth.StringWidth(display.Printable(cell)))
		}
	}
	for _, r := range rows {
		var line strings.Builder
		for i, cell := range r.Cells {
			pad := runewidth.FillLeft
			if i < g.Labels {
				pad = runewidth.FillRight
			}
			line.WriteString("  " + pad(display.Printable(cell), widths[i]))
		}
		notes := strings.Split(r.Note, "\n")
		t.print(r.Mood, line.String()+"  "+display.Printable(notes[0]))
		for _, note := range notes[1:] {
			t.print("", "    "+display.Printable(note))
		}
	}
}

// End prints the legend and the count of outcomes.
func (t Terminal) End(run *bench.Results) {
	t.print("", "")
	for _, line := range legend(run) {
		t.print("quiet", line)
	}
	mood, tally := "", run.Tally()
	if !tally.Passed() {
		mood = "failed"
	}
	t.print(mood, Summary(tally))
}
