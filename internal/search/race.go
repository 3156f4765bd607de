package search

import (
	"cmp"
	"slices"
	"time"

	"kiln/internal/bench"
	"kiln/internal/tune"
)

const (
	mostRacers = 32
	// fewestRounds is the least that gives a median a confidence interval.
	fewestRounds, mostRounds = 6, 60
	// Past fewestRounds, a race takes a share of the search's time, or shortestRace.
	raceShare, shortestRace = 20, 300 * time.Millisecond
)

// samples are those of the race, once there are more of them than of the screening.
func (e *entry) samples() []time.Duration {
	if len(e.raced) > len(e.Times) {
		return e.raced
	}
	return e.Times
}

func (e *entry) lowest() time.Duration { return slices.Min(slices.Concat(e.Times, e.raced)) }

func estimate(samples []time.Duration) bench.Estimate {
	milliseconds := make([]float64, len(samples))
	for i, sample := range samples {
		milliseconds[i] = float64(sample) / float64(time.Millisecond)
	}
	return bench.EstimateOf(milliseconds)
}

// ranked returns the working candidates, the fastest first.
func (s *search) ranked() []*entry {
	var ranked []*entry
	medians := map[*entry]float64{}
	for _, e := range s.tried {
		if e.Status == OK {
			ranked, medians[e] = append(ranked, e), estimate(e.samples()).Median
		}
	}
	slices.SortStableFunc(ranked, func(a, b *entry) int { return cmp.Compare(medians[a], medians[b]) })
	return ranked
}

func (e *entry) sampled() bool { return len(e.raced) >= fewestRounds }

// ties reports whether a candidate cannot be told from the leader. With few samples, it must have run as fast once.
func (e *entry) ties(leader *entry) bool {
	if e.sampled() && leader.sampled() {
		return !tune.ClearlyFaster(leader.raced, e.raced)
	}
	return float64(e.lowest()) <= tune.SmallestGain*estimate(leader.samples()).Median*float64(time.Millisecond)
}

// contends reports whether more samples could show a candidate to be as fast as the leader.
func (s *search) contends(e, leader *entry) bool {
	// A GPU's times repeat closely. Those of a CPU depend on all else that it runs.
	doubt, slack := 1.05, 2*time.Microsecond
	if s.onHost() {
		doubt = 1.5
	}
	switch {
	case e == leader || e.sampled() && leader.sampled():
		return e.ties(leader)
	case len(e.raced) == 0 && s.hopeless(e.lowest()):
		return false
	case len(e.raced) < 2 && s.onHost():
		return true
	}
	usual := leader.lowest()
	if len(leader.raced) > 0 {
		usual = slices.Sorted(slices.Values(leader.raced))[len(leader.raced)*3/4]
	}
	return float64(e.lowest()-slack) <= doubt*float64(usual)
}

// race times the closest candidates in turns, so that drift and other load fall on all alike.
// It goes on until the leader has been checked, and has enough samples to be no fluke.
func (s *search) race() error {
	start, allowed := time.Now(), max(shortestRace, time.Since(s.start)/raceShare)
	for round := 0; ; round++ {
		s.findFastest()
		ranked := s.ranked()
		if len(ranked) == 0 {
			return nil
		}
		leader, late := ranked[0], time.Since(start) > allowed
		racers := slices.DeleteFunc(ranked[:min(len(ranked), mostRacers)], func(e *entry) bool { return !s.contends(e, leader) })
		rounds := mostRounds
		switch {
		case late && s.timeLeft(1) <= 0:
			rounds = 0
		case late || len(racers) == 1:
			rounds = fewestRounds
		}
		if len(racers) == 1 && leader.lowest() > allowed {
			rounds = 0 // more runs would only narrow its interval
		}
		racers = slices.DeleteFunc(racers, func(e *entry) bool { return len(e.raced) >= rounds && (e != leader || e.checked) })
		if len(racers) == 0 {
			return nil
		}
		for turn := range racers {
			e := racers[(round+turn)%len(racers)]
			answer, err := s.runOnce(e, 0)
			if err != nil {
				return err
			}
			if e.raced = append(e.raced, answer.Time); answer.Status != "" {
				s.fail(e, answer)
			}
		}
		s.Progress(len(s.tried), s.expected(), s.fastest)
	}
}
