package fourier

import "slices"

// Device is what planning knows of a device, and the precision.
type Device struct {
	// Serial asks for the kernel of CPUs, in which one work-item takes several lines in the lanes of its vectors.
	Serial bool
	Double bool
	// MaxGroup is in work-items, and LocalMemory in bytes.
	MaxGroup, LocalMemory int
	T                     Tuning
}

type Tuning struct {
	Held, ColumnHeld, RowTile, ColumnTile, MaxTile, Sector, MaxColumn, MaxFactor, WholeBytes, Direct, MaxRadix, MaxWidth, Reverse int
}

var Tune = Tuning{Held: 16, ColumnHeld: 16, RowTile: 2048, ColumnTile: 4096, MaxTile: 16384, Sector: 64, MaxColumn: 2048, MaxFactor: 1024, WholeBytes: 40000, Direct: 8, MaxRadix: 16, MaxWidth: 128, Reverse: 1}

const (
	// serialBytes is the size of each of the two arrays in which a CPU transforms its lines.
	serialBytes = 256 << 10
	// Lanes is how many lines a CPU takes at once.
	Lanes = 8
	// Butterflies of larger primes would take a GPU's registers, or more time than a convolution.
	largestPrime, largestSerialPrime = 31, 127
)

// ComplexSize is in bytes.
func (d Device) ComplexSize() int {
	if d.Double {
		return 16
	}
	return 8
}

func (d Device) smooth(n int) bool {
	largest := largestPrime
	if d.Serial {
		largest = largestSerialPrime
	}
	for p := 2; p <= largest && n > 1; p++ {
		for n%p == 0 {
			n /= p
		}
	}
	return n == 1
}

// capacity is the most points that one group holds. Local memory takes half of each at a time, with some padding.
func (d Device) capacity() int {
	if d.Serial {
		return serialBytes / Lanes / d.ComplexSize()
	}
	return min(d.T.MaxTile*8/d.ComplexSize(), d.MaxGroup*16, floorPowerOfTwo(d.LocalMemory*3/4/(d.ComplexSize()/2)))
}

// split returns the sizes of the passes for a smooth length. Rows lie along memory; other lines
// must be taken several at a time to use whole sectors, so they must be shorter.
func (d Device) split(p *Pass) []int {
	n, rows := p.Length, p.Inner == 1
	single, factor := d.capacity(), min(d.capacity(), 1024)
	if d.Serial && p.Outer*p.Inner < Lanes/2 {
		single = factor // two passes have lines for all lanes
	}
	if !d.Serial {
		column := max(largestPrime, d.capacity()*d.ComplexSize()/32)
		if factor = min(column, d.T.MaxFactor); !rows {
			single = min(column, d.T.MaxColumn)
		}
	}
	if n <= single {
		return []int{n}
	}
	return evenFactors(n, factor)
}

// evenFactors splits n into few factors of about one size, largest first. Only a prime is above limit.
func evenFactors(n, limit int) []int {
	primes := primeFactors(n)
	for count := 1; ; count++ {
		factors := slices.Repeat([]int{1}, count)
		for _, prime := range slices.Backward(primes) {
			factors[0] *= prime
			slices.Sort(factors)
		}
		if !slices.ContainsFunc(factors, func(f int) bool { return f > limit && !slices.Contains(primes, f) }) {
			slices.Reverse(factors)
			return factors
		}
	}
}

// primeFactors returns them in rising order.
func primeFactors(n int) (primes []int) {
	for p := 2; n > 1; p++ {
		for ; n%p == 0; n /= p {
			primes = append(primes, p)
		}
	}
	return primes
}

// paddedLength is a length of at least n whose transform is fast. There are few, so convolutions share kernels.
func paddedLength(n int) int {
	best := 2 * n
	for _, length := range []int{1, 3, 5} {
		for length < n {
			length *= 2
		}
		best = min(best, length)
	}
	return best
}

func floorPowerOfTwo(n int) int {
	power := 1
	for 2*power <= n {
		power *= 2
	}
	return power
}

func product(sizes []int) int {
	total := 1
	for _, size := range sizes {
		total *= size
	}
	return total
}

func pieces(n, size int) int { return (n + size - 1) / size }
