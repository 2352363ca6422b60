package eval

import (
	"math"
	"math/rand/v2"
	"testing"
)

func near(a, b float64) bool { return math.Abs(a-b) < 5e-4 }

func TestF1(t *testing.T) {
	for _, c := range []struct {
		response, truth string
		want            float64
	}{
		{"The VPN is operational.", "VPN is operational", 1},
		{"Restart the router, then reconnect to Wi-Fi.", "Reconnect to wifi", 2.0 / 3},
		{"The VPN is not down", "The VPN is down", 6.0 / 7},
		{"reset reset reset password", "Reset your password", 4.0 / 7},
		{"It’s ticket T-001", "It's ticket T001", 2.0 / 3},
		{"The.", "the", 0},
		{"éa x", "é x", 0.5},
	} {
		if got := F1(c.response, c.truth); !near(got, c.want) {
			t.Errorf("F1(%q, %q) = %v, want %v", c.response, c.truth, got, c.want)
		}
	}
}

// sample draws cases whose repeats have the given correlation: each case either
// has a fixed outcome, or tosses the coin anew in every run.
func sample(random *rand.Rand, cases, repeat int, rate, correlation float64) []tally {
	all := make([]tally, cases)
	for i := range all {
		chance := rate
		if random.Float64() < correlation {
			chance = math.Floor(random.Float64() + rate)
		}
		for all[i].runs < repeat {
			all[i].sum, all[i].runs = all[i].sum+math.Floor(random.Float64()+chance), all[i].runs+1
		}
	}
	return all
}

func TestIntervalsCoverTheTrueRate(t *testing.T) {
	const draws = 2000
	random := rand.New(rand.NewPCG(5, 95))
	lowest, sum, settings := 1.0, 0.0, 0.0
	for _, cases := range []int{5, 20, 60} {
		for _, repeat := range []int{1, 3, 10} {
			for _, rate := range []float64{0.2, 0.5, 0.8, 0.95} {
				for _, correlation := range []float64{0, 0.5, 1} {
					covered := 0.0
					for range draws {
						if s := estimate(sample(random, cases, repeat, rate, correlation)); s.Low <= rate && rate <= s.High {
							covered++
						}
					}
					// No interval for a count hits 95% at every rate.
					if covered /= draws; covered < 0.91 {
						t.Errorf("%d cases, %d repeats, rate %v, correlation %v: coverage is %.3f", cases, repeat, rate, correlation, covered)
					}
					lowest, sum, settings = min(lowest, covered), sum+covered, settings+1
				}
			}
		}
	}
	t.Logf("coverage over %v settings: mean %.3f, lowest %.3f", settings, sum/settings, lowest)
	if mean := sum / settings; mean < 0.945 || mean > 0.975 {
		t.Errorf("mean coverage is %.3f", mean)
	}
}

func TestRepeatsThatAgreeAddNoCertainty(t *testing.T) {
	for _, repeat := range []int{1, 3, 100} {
		cases := make([]tally, 10)
		for i := range cases {
			if cases[i].runs = repeat; i < 8 {
				cases[i].sum = float64(repeat)
			}
		}
		if s := estimate(cases); !near(s.Low, 0.4902) || !near(s.High, 0.9433) { // Wilson's for 8 of 10
			t.Errorf("%d repeats: %+v", repeat, s)
		}
	}
}

func TestPassHat(t *testing.T) {
	got := passHat([]tally{{3, 3}, {2, 3}, {0, 3}})
	if len(got) != 3 || !near(got[0], 5.0/9) || !near(got[1], 4.0/9) || !near(got[2], 1.0/3) {
		t.Error(got)
	}
}

func TestSignFlip(t *testing.T) {
	moves := func(up, down int) (all []float64) {
		for i := range up + down {
			all = append(all, math.Copysign(1, float64(i-down)))
		}
		return all
	}
	// With equal moves this is the sign test, whose values are binomial tails.
	for _, c := range []struct {
		up, down int
		want     float64
	}{{0, 0, 1}, {5, 0, 0.0625}, {0, 6, 0.03125}, {9, 1, 0.0215}, {4, 4, 1}, {20, 10, 0.0987}} {
		if got := signFlip(moves(c.up, c.down)); math.Abs(got-c.want) > 0.002 {
			t.Errorf("%d up, %d down: p = %v, want %v", c.up, c.down, got, c.want)
		}
	}
}

func TestNoiseIsSeldomCalledAChange(t *testing.T) {
	random := rand.New(rand.NewPCG(7, 7))
	for _, cases := range []int{12, 100} {
		alarms := 0
		for range 1000 {
			var moves []float64
			for range cases {
				if two := sample(random, 2, 3, random.Float64(), 0); two[0] != two[1] {
					moves = append(moves, two[1].mean()-two[0].mean())
				}
			}
			if signFlip(moves) < 0.05 {
				alarms++
			}
		}
		if alarms > 60 {
			t.Errorf("%d cases: %d false alarms in 1000", cases, alarms)
		}
	}
}
