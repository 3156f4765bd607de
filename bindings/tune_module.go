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
		"measure": m.measureLaunch, "tune": m.tuneWithin, "withProgress": m.withProgress, "checkOptions": checkOptions,
	})
}

func (m tuneModule) tuneKernel(k *compute.Kernel, c call) goja.Value {
	show, erase := m.newProgress("tuning " + k.Name)
	defer erase()
	return m.tuneLaunch(k, c, c.Arguments, tune.Options{Progress: show})
}

// tuneWithin is tune(kernel, [range, ...args], milliseconds).
func (m tuneModule) tuneWithin(c call) goja.Value {
	const longest = float64(24 * time.Hour)
	k, values := c.kernelAndValues()
	allowed := min(c.number("the time", c.Argument(2))*float64(time.Millisecond), longest)
	return m.tuneLaunch(k, c, values, tune.Options{Deadline: time.Now().Add(time.Duration(allowed))})
}

func (m tuneModule) tuneLaunch(k *compute.Kernel, c call, values []goja.Value, options tune.Options) goja.Value {
	launch := m.bind(k, values)
	defer launch.Done()
	options.Warn = m.warnOfTuning
	result, err := tune.Launch(launch, options)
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

// measureLaunch is measure(kernel, [range, ...args]). It returns {ms, local, outputs}, the last by parameter name.
func (m tuneModule) measureLaunch(c call) goja.Value {
	k, values := c.kernelAndValues()
	launch := m.bind(k, values)
	defer launch.Done()
	measured, err := tune.Measure(launch)
	m.throw(err)
	choice, err := launch.Choose()
	m.throw(err)
	outputs := record{}
	for i, output := range measured.Outputs {
		if output != nil {
			outputs = append(outputs, k.Params[i].Name, m.wrapBuffer(output))
		}
	}
	return m.toValue(append(choiceRecord(launch, *choice), "ms", inMilliseconds(measured.Time), "outputs", outputs))
}

func (c call) kernelAndValues() (*compute.Kernel, []goja.Value) {
	const mostArguments = 4096
	k, ok := asCallable[*compute.Kernel](c.engine, c.Argument(0))
	c.expect(ok, "the first argument", "a kernel", c.Argument(0))
	return k, c.list("args", c.Argument(1), mostArguments)
}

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

// withProgress is withProgress(label, work). It calls work with a function of (done, total).
func (m tuneModule) withProgress(c call) goja.Value {
	show, erase := m.newProgress(c.text("the label", c.Argument(0)))
	defer erase()
	work, ok := goja.AssertFunction(c.Argument(1))
	c.expect(ok, "the work", "a function", c.Argument(1))
	result, err := work(goja.Undefined(), m.function("progress", func(c call) goja.Value {
		show(c.count("done", c.Argument(0)), c.count("total", c.Argument(1)))
		return goja.Undefined()
	}))
	c.check(err)
	return result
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
