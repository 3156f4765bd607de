package bindings

import (
	"fmt"
	"time"

	"github.com/dop251/goja"

	"kiln/cmdbuf"
	"kiln/internal/compute"
	"kiln/internal/progress"
	"kiln/internal/tune"
)

// quietSpell is how long tuning runs before it shows a progress bar.
const quietSpell = 300 * time.Millisecond

// tuneModule is the Go half of kiln/tune, and tunes for kernels and recordings too.
type tuneModule struct{ *deviceAPI }

func (m tuneModule) exports() *goja.Object {
	return m.define(m.rt.NewObject(), functions{
		"search": m.search, "pin": m.pin, "fingerprint": fingerprint, "spell": m.spellDefines, "checkOptions": checkOptions,
	})
}

func (m tuneModule) tuneKernel(k *compute.Kernel, c call) goja.Value {
	show, erase := m.newProgress("tuning " + k.Name)
	defer erase()
	launch := m.bind(k, c.Arguments)
	defer launch.Done()
	result, err := tune.Launch(launch, tune.Options{Progress: show, Warn: m.warnOfTuning})
	c.check(err)

	trials := make([]record, len(result.Trials))
	for i, trial := range result.Trials {
		trials[i] = record{"local", trial.Local[:launch.Range.Dims], "ms", inMilliseconds(trial.Time)}
		if trial.Problem != nil {
			trials[i] = append(trials[i], "problem", trial.Problem.Error())
		}
	}
	fields := append(choiceRecord(launch, result.Choice),
		"speedup", result.Speedup, "ms", inMilliseconds(result.Time), "candidates", result.Candidates, "trials", trials)
	if result.Note != "" {
		fields = append(fields, "note", result.Note)
	}
	return m.toValue(fields)
}

func (m tuneModule) tuneRecording(recorded *cmdbuf.CommandBuffer) error {
	show, erase := m.newProgress("tuning")
	defer erase()
	return tune.Recording(recorded, tune.Options{Progress: show, Warn: m.warnOfTuning})
}

func (m tuneModule) warnOfTuning(err error) { _, _ = fmt.Fprintln(m.Stderr, "kiln:", err) }

// checkOptions is checkOptions(options, ...known), which refuses unknown options as the Go bindings do.
func checkOptions(c call) goja.Value {
	c.name = "search"
	c.expect(!absent(c.Argument(0)), "the options", "an object", c.Argument(0))
	var known []string
	for _, name := range c.Arguments[1:] {
		known = append(known, name.String())
	}
	c.options(c.Argument(0), known...)
	return goja.Undefined()
}

// inMilliseconds gives null for a time that was not measured.
func inMilliseconds(d time.Duration) any {
	if d == 0 {
		return nil
	}
	return float64(d) / float64(time.Millisecond)
}

// newProgress returns a function that draws a bar on standard error, and one that erases it.
func (m tuneModule) newProgress(label string) (show func(done, total int), erase func()) {
	line, start := progress.New(m.Stderr), time.Now()
	return func(done, total int) {
		if done >= total {
			line.Clear()
		} else if time.Since(start) > quietSpell {
			line.Show(done, total, label)
		}
	}, line.Clear
}
