package bench

import (
	"slices"

	"golang.org/x/perf/benchmath"
)

const (
	confidence = 0.95
	// minSamples is the fewest that have a confidence interval for their median.
	minSamples = 6
	blockCount = 10
)

// Estimate is a median with its 95% confidence interval.
type Estimate struct {
	Median float64 `json:"median"`
	Low    float64 `json:"low"`
	High   float64 `json:"high"`
}

// Spread is the longer side of the interval, relative to the median.
func (e Estimate) Spread() float64 { return max(e.High-e.Median, e.Median-e.Low) / e.Median }

// Covers reports whether the interval holds a value.
func (e Estimate) Covers(value float64) bool { return e.Low <= value && value <= e.High }

// Blocks cuts samples into ten stretches of time and returns the median of each.
//
// Neighbouring samples share clock speed, temperature and the machine's other
// load. Statistics that took them as independent would claim a precision that
// the next run does not bear out, so intervals and tests work on blocks.
func Blocks(samples []float64) []float64 {
	blocks := make([]float64, min(blockCount, len(samples)))
	for i := range blocks {
		blocks[i] = median(samples[i*len(samples)/len(blocks) : (i+1)*len(samples)/len(blocks)])
	}
	return blocks
}

func median(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}

func blockSample(samples []float64, scale float64) *benchmath.Sample {
	blocks := Blocks(samples)
	for i := range blocks {
		blocks[i] *= scale
	}
	return benchmath.NewSample(blocks, &benchmath.DefaultThresholds)
}

// EstimateOf summarizes any samples. For too few to have a confidence interval, it gives their range and lower median.
func EstimateOf(samples []float64) Estimate {
	if len(samples) >= minSamples {
		return estimate(samples)
	}
	sorted := slices.Sorted(slices.Values(samples))
	return Estimate{Median: sorted[(len(sorted)-1)/2], Low: sorted[0], High: sorted[len(sorted)-1]}
}

// estimate summarizes at least minSamples samples, in the order in which they were taken.
func estimate(samples []float64) Estimate {
	center, interval := median(samples), benchmath.AssumeNothing.Summary(blockSample(samples, 1), confidence)
	return Estimate{Median: center, Low: min(interval.Lo, center), High: max(interval.Hi, center)}
}

// pairedRatio compares samples that were taken in the same rounds, which cancels what drifts.
func pairedRatio(timing, reference *Timing) *Estimate {
	if timing == nil || reference == nil || len(timing.Samples) != len(reference.Samples) {
		return nil
	}
	ratios := make([]float64, len(timing.Samples))
	for i := range ratios {
		ratios[i] = timing.Samples[i] / reference.Samples[i]
	}
	return new(estimate(ratios))
}

// chanceOfFactor is the p-value, by Mann and Whitney's test, of "samples are factor times the reference".
func chanceOfFactor(samples, reference []float64, factor float64) float64 {
	return benchmath.AssumeNothing.Compare(blockSample(samples, 1), blockSample(reference, factor)).P
}
