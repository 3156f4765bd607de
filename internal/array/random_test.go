package array

import (
	"math"
	"math/bits"
	"testing"

	"kiln/internal/cltype"
)

func philox(counter, seed uint64) [4]uint32 {
	state, key := [4]uint32{uint32(counter), uint32(counter >> 32)}, [2]uint32{uint32(seed), uint32(seed >> 32)}
	for range 10 {
		high0, low0 := bits.Mul32(state[0], 0xd2511f53)
		high1, low1 := bits.Mul32(state[2], 0xcd9e8d57)
		state = [4]uint32{high1 ^ state[1] ^ key[0], low1, high0 ^ state[3] ^ key[1], low0}
		key = [2]uint32{key[0] + 0x9e3779b9, key[1] + 0xbb67ae85}
	}
	return state
}

func TestUniformValuesAreThoseOfPhilox(t *testing.T) {
	if published := [4]uint32{0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8}; philox(0, 0) != published {
		t.Fatalf("the reference gives %#x for zeros, want %#x", philox(0, 0), published)
	}
	property(t, someTypes, func(t trial, elem cltype.Scalar) {
		n, seed := t.length(), t.Uint64()
		want, each := zeros(elem, n), draws(elem)
		for i := range n {
			block := philox(uint64(i/each), seed)
			word, width := uint64(block[i%4]), 32
			if each == 2 {
				word, width = uint64(block[i%2*2+1])<<32|uint64(block[i%2*2]), 64
			}
			if want.setBits(i, word); elem.IsFloat() {
				want.setFloat(i, math.Ldexp(float64(word>>(width-precision(elem))), -precision(elem)))
			}
		}
		out := t.upload(zeros(elem, n))
		t.equal("values", t.download(t.made(t.Random(Draw{Type: elem.Type(), Shape: []int{n}, Seed: seed}, out))), want)
	})
}

func TestNormalValuesHaveTheirMoments(t *testing.T) {
	eachShape(t, []cltype.Scalar{cltype.Float, cltype.Double}, func(t *testing.T, l *Library, elem cltype.Scalar) {
		const n = 20001
		trial := fixedTrial(t, l)
		a := trial.download(trial.made(l.Random(Draw{Type: elem.Type(), Shape: []int{n}, Normal: true, Seed: 5}, nil)))
		for power, want := range map[float64]struct{ mean, variance float64 }{1: {0, 1}, 2: {1, 2}, 3: {0, 15}, 4: {3, 96}} {
			mean := 0.0
			for i := range n {
				mean += math.Pow(a.float(i), power) / n
			}
			if within := math.Abs(mean-want.mean) < 4*math.Sqrt(want.variance/n); !within {
				t.Errorf("moment %v is %v, want about %v", power, mean, want.mean)
			}
		}
	})
}
