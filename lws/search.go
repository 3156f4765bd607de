package lws

import (
	"cmp"
	"math"
	"slices"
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
	points []point
	budget int
	scale  float64 // the first trial's time, to which predictions are relative
}

// point is an untried size with a Gaussian-process prediction of its log time.
type point struct {
	local          [3]int
	place          [5]float64 // log2 of each side, of the whole group and of the number of parts
	mean, variance float64
	// basis is this point's row of the Cholesky factor over the trials so far.
	basis []float64
}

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
	s, m := &Search{}, r.model()
	add := func(local [3]int) {
		p := point{local: local, mean: priorTrust * math.Log(m.cost(local)/m.cost(first)), variance: priorVariance}
		for d, side := range local {
			p.place[d] = math.Log2(float64(side))
			p.place[3] += p.place[d]
		}
		p.place[4] = cuts(r.Range, local)
		p.mean += perCut * (p.place[4] - cuts(r.Range, first))
		s.points = append(s.points, p)
	}
	add(first)
	for _, local := range candidates {
		if local != first {
			add(local)
		}
	}
	s.budget = min(max(len(s.points)/4, fewestTrials), mostTrials, len(s.points))
	return s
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
	next := 0
	for range s.budget {
		tried := s.points[next]
		time, err := measure(tried.local)
		if err != nil {
			return err
		}
		s.points = slices.Delete(s.points, next, next+1)
		s.learn(tried, time)
		next = s.mostPromising()
	}
	return nil
}

func (s *Search) mostPromising() int {
	best, lowest := 0, math.Inf(1)
	for i, p := range s.points {
		if hope := p.mean - optimism*math.Sqrt(max(p.variance, 0)); hope < lowest {
			best, lowest = i, hope
		}
	}
	return best
}

// learn conditions every prediction on one more trial.
func (s *Search) learn(tried point, time float64) {
	time = max(time, math.SmallestNonzeroFloat32)
	s.scale = cmp.Or(s.scale, time)
	spread := math.Sqrt(max(tried.variance, 0) + noiseVariance)
	loss := min(math.Log(time/s.scale), max(worstLoss, tried.mean))
	if math.IsInf(time, 1) {
		loss = tried.mean // it says nothing about its neighbours' speed
	}
	surprise := (loss - tried.mean) / spread
	for i := range s.points {
		p := &s.points[i]
		shared := covariance(p.place, tried.place)
		for j, b := range tried.basis {
			shared -= b * p.basis[j]
		}
		shared /= spread
		p.basis = append(p.basis, shared)
		p.mean += shared * surprise
		p.variance -= shared * shared
	}
}

// covariance is the Matérn 3/2 kernel.
func covariance(a, b [5]float64) float64 {
	squares := 0.0
	for i := range a {
		squares += (a[i] - b[i]) * (a[i] - b[i])
	}
	distance := math.Sqrt(3*squares) / reach
	return priorVariance * (1 + distance) * math.Exp(-distance)
}
