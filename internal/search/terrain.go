package search

import (
	"math"
	"slices"

	"kiln/internal/gauss"
)

// These add to the squared distance between two candidates.
const (
	acrossRange  = 1    // from the least of a size's values to the greatest, in doublings
	acrossSwitch = 0.25 // between the only two values
	anyChange    = 0.1  // since neighbouring values may compile quite differently
	offPower     = 0.4  // between a power of two and a size that is none
)

// interplay weighs trends in pairs of values, such as the product of a group's sides or the ratio of two tiles.
const interplay = 0.3

// terrain says how alike the times of two candidates are expected to be.
type terrain struct {
	// coordinates run from -0.5 to 0.5, with a row for each candidate.
	coordinates    [][]float32
	weights, steps []float32
}

func newTerrain(candidates []Candidate) *terrain {
	t := &terrain{coordinates: make([][]float32, len(candidates))}
	for axis := range candidates[0].Place {
		values, uneven, levels := make([]float64, len(candidates)), make([]float64, len(candidates)), map[float64]bool{}
		for i, candidate := range candidates {
			values[i], levels[candidate.Place[axis]] = candidate.Place[axis], true
		}
		if len(levels) <= 2 {
			t.add(values, acrossSwitch, 0)
			continue
		}
		if slices.Min(values) > 0 {
			for i, value := range values {
				values[i] = math.Log2(value)
				uneven[i] = math.Ceil(values[i]) - math.Floor(values[i])
			}
		}
		t.add(values, acrossRange, anyChange)
		t.add(uneven, offPower, 0)
	}
	return t
}

func (t *terrain) add(values []float64, weight, step float32) {
	low, high := slices.Min(values)/2, slices.Max(values)/2 // halved, so that the span cannot overflow
	if low == high {
		return
	}
	for i, value := range values {
		t.coordinates[i] = append(t.coordinates[i], float32((value/2-low)/(high-low)-0.5))
	}
	t.weights, t.steps = append(t.weights, weight), append(t.steps, step)
}

func (t *terrain) covariance(a, b int) float64 {
	var squares, product float32
	for i, x := range t.coordinates[a] {
		y := t.coordinates[b][i]
		if product += x * y; x != y {
			squares += t.weights[i]*(x-y)*(x-y) + t.steps[i]
		}
	}
	return gauss.Matern(float64(squares)) + interplay*float64(product*product)
}
