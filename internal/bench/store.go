package bench

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"

	"kiln/internal/files"
)

const (
	formatName    = "kiln-bench"
	formatVersion = 1

	// MaxFileSize bounds the results that are read.
	MaxFileSize = 1 << 30

	// Times in nanoseconds, counts of work and bandwidths lie in this range, which keeps all their ratios finite.
	smallestFigure = 0.01
	largestFigure  = 1e30
)

// WriteJSON writes the stored form of the results.
func (r *Results) WriteJSON(w io.Writer) error {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", " ")
	return encoder.Encode(r)
}

// Load reads the results in a file.
func Load(access *files.Access, path string) (*Results, error) {
	data, err := access.ReadFile(path, MaxFileSize)
	if err != nil {
		return nil, err
	}
	results, err := Parse(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return results, nil
}

// Parse reads what WriteJSON wrote, in this release or an earlier one.
func Parse(data []byte) (*Results, error) {
	text, err := files.Text(data)
	if err != nil {
		return nil, err
	}
	// A later version may have changed any other field's type, so the header is checked before err.
	var results Results
	err = json.Unmarshal([]byte(text), &results)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return nil, fmt.Errorf("it is not JSON: %w at byte %d", syntax, syntax.Offset)
	}
	switch {
	case results.Format != formatName || results.Version < 1 && err == nil:
		return nil, errors.New("it does not hold the results of kiln bench --json")
	case results.Version > formatVersion:
		return nil, fmt.Errorf("its format is version %d, and this Kiln reads up to version %d; use a newer Kiln", results.Version, formatVersion)
	case err != nil:
		return nil, err
	}
	if err := results.check(); err != nil {
		return nil, err
	}
	summarize(results.Results, results.CopyBandwidth)
	return &results, nil
}

func (r *Results) check() error {
	if !IsAmount(r.CopyBandwidth) {
		return fmt.Errorf("copyBandwidth %v is out of range", r.CopyBandwidth)
	}
	seen := map[string]bool{}
	for i, result := range r.Results {
		if result == nil {
			return fmt.Errorf("result %d is null", i)
		}
		if err := result.check(); err != nil {
			return fmt.Errorf("result %.200q: %w", result.ID(), err)
		}
		if seen[result.key()] {
			return fmt.Errorf("result %.200q is given twice", result.ID())
		}
		seen[result.key()] = true
	}
	return nil
}

func (r *Result) check() error {
	switch {
	case len(r.Axes) > MaxAxes:
		return fmt.Errorf("%d axes are past the limit of %d", len(r.Axes), MaxAxes)
	case r.Status == StatusFailed || r.Status == StatusSkipped:
		*r = Result{Case: r.Case, Status: r.Status, Reason: r.Reason}
		return nil
	case r.Status != StatusOK:
		return fmt.Errorf("unknown status %.40q", r.Status)
	case r.Host == nil:
		return errors.New("it has no host times")
	case !IsAmount(r.Bytes) || !IsAmount(r.Flops):
		return errors.New("its bytes or flops are out of range")
	case r.Batch < 1:
		return errors.New("it has no batch size")
	case r.Baseline != nil && !r.Baseline.valid():
		return errors.New("its comparison with a baseline is out of range")
	}
	return errors.Join(r.Device.check("device"), r.Host.check("host"))
}

func (t *Timing) check(what string) error {
	if t == nil {
		return nil
	}
	if len(t.Samples) < minSamples {
		return fmt.Errorf("it has %d %s samples, and needs %d", len(t.Samples), what, minSamples)
	}
	if i := slices.IndexFunc(t.Samples, func(sample float64) bool { return !isFigure(sample) }); i >= 0 {
		return fmt.Errorf("%s sample %d is %v, which is no time in nanoseconds", what, i, t.Samples[i])
	}
	return nil
}

func isFigure(value float64) bool { return value >= smallestFigure && value <= largestFigure }

// IsAmount reports whether a number can be a count of bytes or operations.
func IsAmount(value float64) bool { return value == 0 || isFigure(value) }
