package cli

import (
	"sync"
	"sync/atomic"

	"kiln/internal/bench"
	benchreport "kiln/internal/bench/report"
)

// measuredCases holds what a run has measured so far, so that it is shown and saved however the run ends.
// If a kernel never returns, that happens on the goroutine that ends the process.
type measuredCases struct {
	terminal benchreport.Terminal
	latest   atomic.Pointer[bench.Results]
	shown    atomic.Int64
	finish   func() error
}

func (b *benchRun) keepMeasured(groups []bench.Group) *measuredCases {
	planned := 0
	for _, group := range groups {
		planned += len(group.Cases)
	}
	m := &measuredCases{terminal: b.terminal}
	m.finish = sync.OnceValue(func() error {
		run := m.latest.Load()
		if run == nil {
			return nil // earlier files are worth more than empty ones
		}
		m.show(run.Results[min(int(m.shown.Load()), len(run.Results)):])
		if len(run.Results) < planned {
			defer notef("the run ended early, with %d of its %d cases", len(run.Results), planned)
		}
		return b.finish(run)
	})
	b.app.saveResults.Store(&m.finish)
	return m
}

func (m *measuredCases) show(results []*bench.Result) {
	m.shown.Add(int64(len(results)))
	m.terminal.Tables(results)
}
