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

func (h *Host) tuneModule() *goja.Object {
	return h.define(h.rt.NewObject(), functions{
		"measure": h.measureLaunch, "tune": h.tuneWithin, "withProgress": h.withProgress, "checkOptions": checkOptions,
	})
}

func (h *Host) tuneKernel(k *compute.Kernel, c call) goja.Value {
	show, erase := h.newProgress("tuning " + k.Name)
	defer erase()
	return h.tuneLaunch(k, c, c.Arguments, tune.Options{Progress: show})
}

// tuneWithin is tune(kernel, [range, ...args], milliseconds).
func (h *Host) tuneWithin(c call) goja.Value {
	const longest = float64(24 * time.Hour)
	k, values := c.kernelAndValues()
	allowed := min(c.number("the time", c.Argument(2))*float64(time.Millisecond), longest)
	return h.tuneLaunch(k, c, values, tune.Options{Deadline: time.Now().Add(time.Duration(allowed))})
}

func (h *Host) tuneLaunch(k *compute.Kernel, c call, values []goja.Value, options tune.Options) goja.Value {
	launch := h.bind(k, values)
	defer launch.Done()
	options.Warn = h.warnOfTuning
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
	return h.toValue(fields)
}

func (h *Host) tuneRecording(recorded *cmdbuf.CommandBuffer) error {
	show, erase := h.newProgress("tuning")
	defer erase()
	return tune.Recording(recorded, tune.Options{Progress: show, Warn: h.warnOfTuning})
}

func (h *Host) warnOfTuning(err error) { _, _ = fmt.Fprintln(h.config.Stderr, "kiln:", err) }

// measureLaunch is measure(kernel, [range, ...args]). It returns {ms, local, outputs}, the last by parameter name.
func (h *Host) measureLaunch(c call) goja.Value {
	k, values := c.kernelAndValues()
	launch := h.bind(k, values)
	defer launch.Done()
	measured, err := tune.Measure(launch)
	h.throw(err)
	choice, err := launch.Choose()
	h.throw(err)
	outputs := record{}
	for i, output := range measured.Outputs {
		if output != nil {
			outputs = append(outputs, k.Params[i].Name, h.wrapBuffer(output))
		}
	}
	return h.toValue(append(choiceRecord(launch, *choice), "ms", inMilliseconds(measured.Time), "outputs", outputs))
}

func (c call) kernelAndValues() (*compute.Kernel, []goja.Value) {
	const mostArguments = 4096
	k, ok := asCallable[*compute.Kernel](c.host, c.Argument(0))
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
func (h *Host) withProgress(c call) goja.Value {
	show, erase := h.newProgress(c.text("the label", c.Argument(0)))
	defer erase()
	work, ok := goja.AssertFunction(c.Argument(1))
	c.expect(ok, "the work", "a function", c.Argument(1))
	result, err := work(goja.Undefined(), h.function("progress", func(c call) goja.Value {
		show(c.count("done", c.Argument(0)), c.count("total", c.Argument(1)))
		return goja.Undefined()
	}))
	c.check(err)
	return result
}

// newProgress returns a function that draws a bar on standard error, and one that erases it.
func (h *Host) newProgress(label string) (show func(done, total int), erase func()) {
	line, start := progress.New(h.config.Stderr), time.Now()
	return func(done, total int) {
		if done >= total {
			line.Clear()
		} else if time.Since(start) > quietSpell {
			line.Show(done, total, label)
		}
	}, line.Clear
}
