// Package bench measures benchmarks, stores their results and compares them with earlier ones.
package bench

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"
)

// Limits on what a script declares.
const (
	MaxAxes = 16
	// MaxCases bounds the combinations of axis values and variants in one run.
	MaxCases = 10_000
	// MaxLabel is the most bytes in a name or in the label of an axis value.
	MaxLabel = 1000
	// MaxSeconds bounds the time limits.
	MaxSeconds = 86_400
)

// Benchmark is one declaration.
type Benchmark struct {
	Name string
	Axes []Axis
	// Variants are the functions that are compared. A lone function has the name "".
	Variants []string
	Settings Settings
	// Optimize times what a script would get, not the kernels as written.
	Optimize bool
	// Setup makes a fresh state for a value of each axis.
	Setup func(point []Value) (*State, error)
}

// State is a benchmark that has been set up. Its functions take the name of a variant.
type State struct {
	// Call returns the function that is timed.
	Call func(variant string) func() error
	// Verify, which may be nil, checks the outcome of one call.
	Verify func(variant string) error
	// Work returns the bytes that one call moves and its floating-point operations, or zeros.
	Work func(variant string) (bytes, flops float64, err error)
}

// Skipped is the error of a case that does not apply to the device.
type Skipped struct{ Reason string }

func (s *Skipped) Error() string { return s.Reason }

// Cache says what the device's caches hold when a timed call starts.
type Cache string

// The states of the cache.
const (
	Warm Cache = "warm"
	Cold Cache = "cold"
)

// ParseCache checks the name of a cache state.
func ParseCache(name string) (Cache, error) {
	if cache := Cache(name); cache == Warm || cache == Cold {
		return cache, nil
	}
	return "", fmt.Errorf(`cache must be "warm" or "cold", not %.40q`, name)
}

// Settings say how a case is sampled. A zero field leaves the choice to the defaults.
type Settings struct {
	Cache Cache
	// MinTime and MaxTime bound the sampling of each variant.
	MinTime, MaxTime time.Duration
	// Noise is the relative half-width of the confidence interval at which sampling stops.
	Noise float64
}

// Defaults are the settings that neither the script nor the command line gave.
var Defaults = Settings{Cache: Warm, MinTime: 200 * time.Millisecond, MaxTime: 2 * time.Second, Noise: 0.005}

// or fills the unset fields from fallback. A time limit that is set moves the fallback's other one.
func (s Settings) or(fallback Settings) Settings {
	merged := Settings{
		Cache:   cmp.Or(s.Cache, fallback.Cache),
		MinTime: cmp.Or(s.MinTime, fallback.MinTime),
		MaxTime: cmp.Or(s.MaxTime, max(fallback.MaxTime, s.MinTime)),
		Noise:   cmp.Or(s.Noise, fallback.Noise),
	}
	merged.MinTime = min(merged.MinTime, merged.MaxTime)
	return merged
}

// Seconds converts a time limit.
func Seconds(what string, seconds float64) (time.Duration, error) {
	if seconds > 0 && seconds <= MaxSeconds {
		return max(1, time.Duration(seconds*float64(time.Second))), nil
	}
	return 0, fmt.Errorf("%s must be above 0 and at most %d seconds, not %v", what, MaxSeconds, seconds)
}

// Check refuses a declaration whose cases could not be told apart.
func (b *Benchmark) Check() error {
	switch {
	case b.Name == "":
		return errors.New("the name is empty")
	case len(b.Variants) == 0:
		return errors.New("there are no variants")
	case len(b.Axes) > MaxAxes:
		return fmt.Errorf("%d axes are past the limit of %d", len(b.Axes), MaxAxes)
	}
	if err := checkLabels("name", []string{b.Name}); err != nil {
		return err
	}
	for _, axis := range b.Axes {
		if err := axis.check(); err != nil {
			return err
		}
	}
	return checkLabels("variant", b.Variants)
}

func checkLabels(what string, labels []string) error {
	sorted := slices.Sorted(slices.Values(labels))
	for i, label := range sorted {
		if len(label) > MaxLabel {
			return fmt.Errorf("%s %.40q… is past the limit of %d bytes", what, label, MaxLabel)
		}
		if i > 0 && label == sorted[i-1] {
			return fmt.Errorf("%s %q is given twice", what, label)
		}
	}
	return nil
}
