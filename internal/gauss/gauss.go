// Package gauss predicts a value at each of a fixed set of points from the values
// seen at a few of them, by a Gaussian process. Searches use it to pick their next trial.
package gauss

import "math"

// Process holds a prediction for each point. Both Try and Fit take time in proportion to points times trials.
type Process struct {
	Mean, Variance []float64
	// Tried lists the points given to Try.
	Tried []int

	prior      []float64
	covariance func(a, b int) float64
	noise      float64
	// columns is the Cholesky factor over the trials, extended to every point, and spreads its diagonal.
	columns [][]float32
	spreads []float64
}

// New starts from a prior mean for each point. noise is the variance of one measurement.
func New(prior []float64, covariance func(a, b int) float64, noise float64) *Process {
	p := &Process{prior: prior, covariance: covariance, noise: noise, Mean: make([]float64, len(prior)), Variance: make([]float64, len(prior))}
	for i := range prior {
		p.Mean[i], p.Variance[i] = prior[i], covariance(i, i)
	}
	return p
}

// Try narrows the doubt around a point whose value will be known. That does not depend
// on the value, so several trials can be picked before the first has ended.
func (p *Process) Try(point int) {
	column := make([]float32, len(p.prior))
	for i := range column {
		column[i] = float32(p.covariance(i, point))
	}
	for _, earlier := range p.columns {
		weight := earlier[point]
		for i, value := range earlier[:len(column)] {
			column[i] -= weight * value
		}
	}
	spread := math.Sqrt(max(p.Variance[point], 0) + p.noise)
	for i := range column {
		column[i] /= float32(spread)
		p.Variance[i] -= float64(column[i] * column[i])
	}
	p.Tried, p.columns, p.spreads = append(p.Tried, point), append(p.columns, column), append(p.spreads, spread)
}

// Fit sets the means from a value for each of Tried. NaN stands for a value that is just as predicted.
func (p *Process) Fit(values []float64) {
	copy(p.Mean, p.prior)
	for trial, value := range values {
		if math.IsNaN(value) {
			continue
		}
		surprise := (value - p.Mean[p.Tried[trial]]) / p.spreads[trial]
		for i, share := range p.columns[trial][:len(p.Mean)] {
			p.Mean[i] += surprise * float64(share)
		}
	}
}

// MostPromising returns the open point with the lowest mean less optimism standard deviations, or -1 if none is open.
func (p *Process) MostPromising(open []bool, optimism float64) int {
	best, lowest := -1, math.Inf(1)
	for i, mean := range p.Mean {
		if hope := mean - optimism*math.Sqrt(max(p.Variance[i], 0)); open[i] && hope < lowest {
			best, lowest = i, hope
		}
	}
	return best
}

// Matern is the correlation of points whose distance is the root of squares, by the Matérn 3/2 kernel.
func Matern(squares float64) float64 {
	distance := math.Sqrt(3 * squares)
	return (1 + distance) * math.Exp(-distance)
}
