package bindings

import (
	"errors"

	"github.com/dop251/goja"

	"kiln/internal/bench"
	"kiln/internal/bench/report"
)

// Benchmarks holds what a VM's scripts have declared through kiln/bench.
type Benchmarks struct {
	api      *deviceAPI
	declared []*bench.Benchmark
	// driven is set when kiln bench runs them. Otherwise they run once the script's current turn is over.
	driven, running bool
}

func (b *Benchmarks) exports() *goja.Object {
	module := b.api.define(b.api.rt.NewObject(), functions{"bench": b.declare, "skip": skipCase})
	b.api.hide(module, &class{}, b)
	return module
}

// DriveBenchmarks leaves it to the caller to run what is declared through module, which is kiln/bench.
func DriveBenchmarks(module goja.Value) *Benchmarks {
	all, _ := as[*Benchmarks](module.(*goja.Object).GetSymbol(hidden))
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
	b.declared = append(b.declared, readBenchmark(b.api, c))
	if !b.driven && len(b.declared) == 1 {
		setTimeout, ok := goja.AssertFunction(b.api.rt.Get("setTimeout"))
		c.expect(ok, "setTimeout", "a function", b.api.rt.Get("setTimeout"))
		_, err := setTimeout(goja.Undefined(), b.api.function("bench", b.runUndriven))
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
	c.engine.throw(skipped)
	return nil
}

// Run measures groups on the default device. locate gives a script's exception its file and line.
func (b *Benchmarks) Run(runner bench.Runner, groups []bench.Group, run *bench.Results, locate func(error) error) (err error) {
	if runner.Device, err = b.api.Workspace.Default().Device(); err != nil {
		return err
	}
	runner.Explain = func(err error) (error, bool) {
		if _, interrupted := errors.AsType[*goja.InterruptedError](err); interrupted || b.api.Workspace.Session.Context.Err() != nil {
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
	api, declared := b.api, b.declared
	b.declared = nil
	groups, err := bench.Plan(declared, bench.Selection{})
	c.check(err)
	run, terminal := bench.NewResults(api.use(api.Workspace.Default()).Info(), api.Workspace.Config.Replay), report.Terminal{Out: api.Stdout}
	run.Traced = api.Workspace.Session.Metered()
	terminal.Start(run)
	c.check(b.Run(bench.Runner{Finished: terminal.Tables}, groups, run, b.briefError))
	terminal.End(run)
	for _, result := range run.Results {
		if thrown, ok := errors.AsType[*thrownError](result.Err); ok {
			api.throw(thrown.exception)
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

func (b *Benchmarks) briefError(err error) error {
	exception, ok := errors.AsType[*goja.Exception](err)
	if !ok {
		return err
	}
	thrown := &thrownError{exception: exception, message: b.api.kindOf(exception.Value()), cause: b.api.Cause(exception.Value())}
	_ = b.api.rt.Try(func() { thrown.message = exception.Value().String() }) // toString may throw too
	return thrown
}
