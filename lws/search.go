package lws

import (
	"cmp"
	"math"
	"slices"

	"kiln/internal/gauss"
)

// Candidates returns every size that an exhaustive sweep of the launch would try.
func Candidates(r Request) [][3]int {
	if r.Kernel.Required != [3]int{} {
		return [][3]int{r.Kernel.Required}
	}
	return slices.Collect(r.sizes())
}

// Search picks which sizes to time. It predicts the rest from the cost model and
// the trials so far, and goes where a low prediction or a wide doubt promises most.
type Search struct {
	sizes  [][3]int
	model  *gauss.Process // of log time, relative to the first size's
	budget int
}

// place is the log2 of each side, of the whole group and of the number of parts.
type place [5]float64

const (
	fewestTrials, mostTrials = 3, 96

	priorTrust    = 0.5  // how much of the cost model's opinion to believe
	priorVariance = 0.06 // of log time
	noiseVariance = 1e-4
	reach         = 3.0 // in doublings: how far a trial speaks for its neighbours
	optimism      = 1.0 // in standard deviations
	// perCut leans towards sizes that split fewer sides. The model also allows for a
	// heavy kernel, and so underrates what more parts cost a light one.
	perCut = 0.2
	// worstLoss caps a trial's log time, so that one dreadful size does not hide its good neighbours.
	worstLoss = 0.7
)

// NewSearch plans to time a quarter of the candidates, starting with first.
func NewSearch(r Request, candidates [][3]int, first [3]int) *Search {
	sizes := append([][3]int{first}, slices.DeleteFunc(slices.Clone(candidates), func(local [3]int) bool { return local == first })...)
	m, places, prior := r.model(), make([]place, len(sizes)), make([]float64, len(sizes))
	for i, local := range sizes {
		for d, side := range local {
			places[i][d] = math.Log2(float64(side))
			places[i][3] += places[i][d]
		}
		places[i][4] = cuts(r.Range, local)
		prior[i] = priorTrust*math.Log(m.cost(local)/m.cost(first)) + perCut*(places[i][4]-places[0][4])
	}
	model := gauss.New(prior, func(a, b int) float64 { return covariance(&places[a], &places[b]) }, noiseVariance)
	return &Search{sizes: sizes, model: model, budget: min(max(len(sizes)/4, fewestTrials), mostTrials, len(sizes))}
}

// cuts counts the sides of a range that local does not divide.
func cuts(r Range, local [3]int) (count float64) {
	for d, side := range local {
		if r.Global[d]%side != 0 {
			count++
		}
	}
	return count
}

// Budget is the number of sizes that Run times.
func (s *Search) Budget() int { return s.budget }

// Run times sizes until the budget is spent or measure fails. A time is in any
// unit, and infinite for a size that is no use; the first size's must be finite.
func (s *Search) Run(measure func(local [3]int) (float64, error)) error {
	var losses []float64
	open, next, scale := slices.Repeat([]bool{true}, len(s.sizes)), 0, 0.0
	for range s.budget {
		time, err := measure(s.sizes[next])
		if err != nil {
			return err
		}
		time = max(time, math.SmallestNonzeroFloat32)
		scale = cmp.Or(scale, time)
		loss := min(math.Log(time/scale), max(worstLoss, s.model.Mean[next]))
		if math.IsInf(time, 1) {
			loss = math.NaN() // it says nothing about its neighbours' speed
		}
		open[next], losses = false, append(losses, loss)
		s.model.Try(next)
		s.model.Fit(losses)
		next = s.model.MostPromising(open, optimism)
	}
	return nil
}

func covariance(a, b *place) float64 {
	squares := 0.0
	for i := range a {
		squares += (a[i] - b[i]) * (a[i] - b[i])
	}
	return priorVariance * gauss.Matern(squares/(reach*reach))
}
