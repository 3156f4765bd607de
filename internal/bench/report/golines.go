package report

import (
	"bufio"
	"fmt"
	"io"
	"strings"
	"unicode"
	"unicode/utf8"

	"kiln/internal/bench"
	"kiln/internal/display"
)

// GoLines writes the Go benchmark format, which benchstat reads. It takes each line as an
// independent run, so a line holds the median of a block of samples.
func GoLines(w io.Writer, run *bench.Results) error {
	out := bufio.NewWriter(w) // its first error sticks, and Flush returns it
	printf := func(format string, args ...any) { _, _ = fmt.Fprintf(out, format, args...) }
	printf("device: %s\ndriver: %s\n", display.Printable(run.Device.Name), display.Printable(run.Device.DriverVersion))
	printf("Unit GFLOP/s better=higher\n")
	uses := map[string]int{}
	for _, r := range run.Results {
		// Names that differ only in what goName replaces must not be pooled.
		name := goName(r.Case)
		if uses[name]++; uses[name] > 1 {
			name += fmt.Sprintf("#%02d", uses[name]-1)
		}
		// benchstat takes a last "-8" for the number of processors, so such a name is given a real one.
		if stem := strings.TrimRight(name, "0123456789"); stem != name && strings.HasSuffix(stem, "-") {
			name += "-1"
		}
		if r.Status != bench.StatusOK {
			continue
		}
		times, hostTimes := bench.Blocks(r.Time().Samples), bench.Blocks(r.Host.Samples)
		calls := r.Batch * len(r.Time().Samples) / len(times)
		for i, nanoseconds := range times[:min(len(times), len(hostTimes))] {
			printf("%s\t%d\t%s ns/op\t%s host-ns/op", name, calls, number(nanoseconds), number(hostTimes[i]))
			if r.Bytes > 0 {
				printf("\t%s MB/s", number(1000*r.Bytes/nanoseconds))
			}
			if r.Flops > 0 {
				printf("\t%s GFLOP/s", number(r.Flops/nanoseconds))
			}
			printf("\n")
		}
	}
	return out.Flush()
}

// goName is BenchmarkSaxpy/n=1024/variant=fused.
func goName(c bench.Case) string {
	first, size := utf8.DecodeRuneInString(c.Name)
	name := "Benchmark" + goWord(string(unicode.ToUpper(first))+c.Name[size:])
	for _, axis := range c.Axes {
		name += "/" + goWord(axis.Name) + "=" + goWord(axis.Value)
	}
	if c.Variant != "" {
		name += "/variant=" + goWord(c.Variant)
	}
	if c.Cache == bench.Cold {
		name += "/cache=cold"
	}
	return name
}

// goWord replaces the characters that have a meaning in a benchmark's name.
func goWord(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) || !unicode.IsGraphic(r) || strings.ContainsRune("/=#", r) {
			return '_'
		}
		return r
	}, text)
}
