package bench

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

// simulated returns a run around level, with an offset for the whole run, slow wander,
// jitter and rare long stalls.
func simulated(random *rand.Rand, level, drift float64) *Timing {
	level *= 1 + drift*random.NormFloat64()
	samples, wander := make([]float64, 100), 0.0
	for i := range samples {
		wander = 0.95*wander + 0.001*random.NormFloat64()
		samples[i] = level * (1 + wander + 0.003*random.NormFloat64())
		if random.IntN(30) == 0 {
			samples[i] *= 3
		}
	}
	return &Timing{Estimate: estimate(samples), Samples: samples}
}

func TestVerdictsUnderDrift(t *testing.T) {
	const trials, drift = 400, 0.007
	for _, test := range []struct {
		factor float64
		want   Verdict
	}{{1, Same}, {1.05, Slower}, {0.95, Faster}} {
		random, right := rand.New(rand.NewPCG(1, 2)), 0
		for range trials {
			if compare(simulated(random, 1e5*test.factor, drift), simulated(random, 1e5, drift), DefaultThreshold).Verdict == test.want {
				right++
			}
		}
		if right < trials*19/20 {
			t.Errorf("a factor of %v is judged %q in only %d of %d trials", test.factor, test.want, right, trials)
		}
	}
}

func timingOf(samples ...float64) *Timing {
	return &Timing{Estimate: estimate(samples), Samples: samples}
}

func TestVerdictNeedsSizeAndSignificance(t *testing.T) {
	steady := func(level float64) *Timing { return timingOf(slices.Repeat([]float64{level}, minSamples)...) }
	for name, test := range map[string]struct {
		now, earlier *Timing
		want         Verdict
	}{
		"identical":           {steady(100), steady(100), Same},
		"certain but small":   {steady(101), steady(100), Same},
		"certain and large":   {steady(105), steady(100), Slower},
		"large but uncertain": {timingOf(60, 150, 90, 200, 110, 130), timingOf(70, 140, 80, 160, 95, 105), Same},
		"fewest samples":      {timingOf(110, 111, 112, 113, 114, 115), timingOf(100, 101, 102, 103, 104, 105), Slower},
	} {
		if got := compare(test.now, test.earlier, DefaultThreshold); got.Verdict != test.want {
			t.Errorf("%s: got %+v, want %s", name, got, test.want)
		}
	}
}

func TestLaunchOverheadMayDrift(t *testing.T) {
	for _, test := range []struct {
		commands     int
		earlier, now float64
		want         Verdict
	}{
		{1, 1815, 2050, Same},
		{100, 181_500, 205_000, Same},
		{1, 1815, 2200, Slower},
		{100, 66_000, 80_000, Slower},
		{1, 10_000, 10_500, Slower},
		{0, 1815, 1900, Slower},
	} {
		steady := func(time float64) []*Result {
			return []*Result{{Status: StatusOK, Commands: test.commands, Device: timingOf(slices.Repeat([]float64{time}, minSamples)...)}}
		}
		now := steady(test.now)
		NewBaseline(&Results{Results: steady(test.earlier)}, DefaultThreshold).Judge(now)
		if got := now[0].Baseline.Verdict; got != test.want {
			t.Errorf("%+v is judged %s", test, got)
		}
	}
}

func TestIntervalCoversTheTrueMedian(t *testing.T) {
	const trials = 1000
	random := rand.New(rand.NewPCG(3, 4))
	for _, count := range []int{minSamples, 8, 15, 200} {
		covered := 0
		for range trials {
			samples := make([]float64, count)
			for i := range samples {
				samples[i] = math.Exp(random.NormFloat64() / 4)
			}
			if estimate(samples).Covers(1) {
				covered++
			}
		}
		if covered < trials*94/100 {
			t.Errorf("with %d samples, %d of %d intervals hold the median", count, covered, trials)
		}
	}
}

func TestTrendDoesNotLookSettled(t *testing.T) {
	samples := make([]float64, 10_000)
	for i := range samples {
		samples[i] = 100 - 4*float64(i)/float64(len(samples))
	}
	if spread := estimate(samples).Spread(); spread <= Defaults.Noise {
		t.Errorf("a fall of 4%% has a spread of only %v", spread)
	}
}

func TestPairingCancelsDrift(t *testing.T) {
	got := pairedRatio(timingOf(20, 40, 80, 160, 320, 640), timingOf(10, 20, 40, 80, 160, 320))
	if *got != (Estimate{2, 2, 2}) {
		t.Errorf("got %+v", got)
	}
}

func TestEstimateIsOrderedAndLeavesSamplesAlone(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		samples := rapid.SliceOfN(rapid.Float64Range(smallestFigure, 1e12), minSamples, 300).Draw(t, "samples")
		before := slices.Clone(samples)
		e := estimate(samples)
		if e.Low < slices.Min(samples) || !e.Covers(e.Median) || e.High > slices.Max(samples) || !slices.Equal(samples, before) {
			t.Fatalf("got %+v", e)
		}
	})
}

func TestRegressionMustRepeat(t *testing.T) {
	judged := func(verdicts ...Verdict) (results []*Result) {
		for _, verdict := range verdicts {
			results = append(results, &Result{Status: StatusOK, Baseline: &Comparison{Verdict: verdict}})
		}
		return results
	}
	earlier := append(judged(Slower, Slower, Same), &Result{Status: StatusFailed})
	got := confirm(earlier, judged(Slower, Same, Slower, Same))
	if !isSlower(got[0]) || isSlower(got[1]) || isSlower(got[2]) || got[3].Status != StatusFailed {
		t.Errorf("got %+v, %+v, %+v and %s", got[0].Baseline, got[1].Baseline, got[2].Baseline, got[3].Status)
	}
}
