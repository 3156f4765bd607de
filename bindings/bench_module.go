package bindings

import (
	"errors"

	"github.com/dop251/goja"

	"kiln/internal/bench"
	"kiln/internal/bench/report"
)

// Benchmarks holds what a VM's scripts have declared through kiln/bench.
type Benchmarks struct {
	host     *Host
	declared []*bench.Benchmark
	// driven is set when kiln bench runs them. Otherwise they run once the script's current turn is over.
	driven, running bool
}

func (h *Host) benchModule() *goja.Object {
	all := &Benchmarks{host: h}
	module := h.define(h.rt.NewObject(), functions{"bench": all.declare, "skip": skipCase})
	h.hide(module, h.rt.NewDynamicObject(&wrapper{host: h, class: &class{}, value: all}))
	return module
}

// DriveBenchmarks leaves it to the caller to run what is declared through module, which is kiln/bench.
func (h *Host) DriveBenchmarks(module goja.Value) *Benchmarks {
	all, _ := as[*Benchmarks](module.ToObject(h.rt).GetSymbol(h.hidden))
	all.driven = true
	return all
}

// Declared lists the benchmarks so far.
func (b *Benchmarks) Declared() []*bench.Benchmark { return b.declared }

func (b *Benchmarks) declare(c call) goja.Value {
	if b.running {
		c.fail("it cannot be called from another benchmark")
	}
	if len(b.declared) == bench.MaxCases {
		c.fail("a script declares at most %d benchmarks", bench.MaxCases)
	}
	b.declared = append(b.declared, c.benchmark())
	if !b.driven && len(b.declared) == 1 {
		h := b.host
		setTimeout, ok := goja.AssertFunction(h.rt.Get("setTimeout"))
		c.expect(ok, "setTimeout", "a function", h.rt.Get("setTimeout"))
		_, err := setTimeout(goja.Undefined(), h.function("bench", b.runUndriven))
		c.check(err)
	}
	return goja.Undefined()
}

func skipCase(c call) goja.Value {
	c.atMost(1, "reason?")
	skipped := &bench.Skipped{}
	if !absent(c.Argument(0)) {
		skipped.Reason = c.text("the reason", c.Argument(0))
	}
	c.host.throw(skipped)
	return nil
}

// Run measures groups on the default device. locate gives a script's exception its file and line.
func (b *Benchmarks) Run(runner bench.Runner, groups []bench.Group, run *bench.Results, locate func(error) error) (err error) {
	if runner.Device, err = b.host.Device(); err != nil {
		return err
	}
	runner.Explain = func(err error) (error, bool) {
		if _, interrupted := errors.AsType[*goja.InterruptedError](err); interrupted || b.host.session.Context.Err() != nil {
			return err, true
		}
		var coded interface{ ExitCode() int }
		if located := locate(err); !errors.As(located, &coded) || coded.ExitCode() == 1 {
			return located, false
		}
		return err, true
	}
	b.running = true
	defer func() { b.running = false }()
	return runner.Run(groups, run)
}

// runUndriven prints the table for the benchmarks declared so far, and throws the first failure.
func (b *Benchmarks) runUndriven(c call) goja.Value {
	h, declared := b.host, b.declared
	b.declared = nil
	groups, err := bench.Plan(declared, bench.Selection{})
	c.check(err)
	run, terminal := bench.NewResults(h.use(h.gpu).Info(), h.config.Replay), report.Terminal{Out: h.config.Stdout}
	run.Traced = h.config.Trace != nil
	terminal.Start(run)
	c.check(b.Run(bench.Runner{Finished: terminal.Tables}, groups, run, h.briefError))
	terminal.End(run)
	for _, result := range run.Results {
		if thrown, ok := errors.AsType[*thrownError](result.Err); ok {
			h.throw(thrown.exception)
		}
		c.check(result.Err)
	}
	return goja.Undefined()
}

// thrownError is a script's exception in one line.
type thrownError struct {
	exception *goja.Exception
	message   string
	cause     error
}

func (e *thrownError) Error() string { return e.message }
func (e *thrownError) Unwrap() error { return e.cause }

func (h *Host) briefError(err error) error {
	exception, ok := errors.AsType[*goja.Exception](err)
	if !ok {
		return err
	}
	thrown := &thrownError{exception: exception, message: h.kindOf(exception.Value()), cause: h.Cause(exception.Value())}
	_ = h.rt.Try(func() { thrown.message = exception.Value().String() }) // toString may throw too
	return thrown
}
