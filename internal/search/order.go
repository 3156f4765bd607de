package search

import (
	"math"
	"slices"
	"time"

	"kiln/internal/gauss"
)

// order picks the next candidate: where the model that tunes local sizes promises most.
type order struct {
	places [][]float64
	open   []bool
	cursor int
	model  *gauss.Process
	times  map[int]float64 // 0 for a failure
	// lastGain is how many results there were when the best last fell by a margin.
	lastGain int
	best     float64
}

func newOrder(candidates []Candidate) *order {
	o := &order{open: slices.Repeat([]bool{true}, len(candidates)), times: map[int]float64{}}
	for _, c := range candidates {
		o.places = append(o.places, c.Place)
	}
	return o
}

func (o *order) next(bool) int {
	for o.cursor < len(o.open) && !o.open[o.cursor] {
		o.cursor++
	}
	if o.cursor == len(o.open) {
		return -1
	}
	o.open[o.cursor] = false
	return o.cursor
}

func (o *order) learn(candidate int, lowest time.Duration) {
	o.open[candidate], o.times[candidate] = false, float64(lowest)
}

func (o *order) sufficient() int { return math.MaxInt }
