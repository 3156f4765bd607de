package fourier

import "slices"

// Device is what planning knows of a device, and the precision.
type Device struct {
	// Serial asks for the kernel of CPUs, in which one work-item takes several lines in the lanes of its vectors.
	Serial bool
	Double bool
	// MaxGroup is in work-items, and LocalMemory in bytes.
	MaxGroup, LocalMemory int
}

const (
	// serialBytes is the size of each of the two arrays in which a CPU transforms its lines.
	serialBytes = 256 << 10
	// Lanes is how many lines a CPU takes at once.
	Lanes = 8
	// Butterflies of larger primes would take a GPU's registers, or more time than a convolution.
	largestPrime, largestSerialPrime = 31, 127
	// groupBytes is the most data that a GPU's group keeps in registers, and sector the least that memory moves.
	groupBytes, sector = 128 << 10, 32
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
	return min(groupBytes/d.ComplexSize(), d.MaxGroup*16, floorPowerOfTwo(d.LocalMemory*3/4/(d.ComplexSize()/2)))
}

// split returns the sizes of the passes for a smooth length. Rows lie along memory; other lines
// must be taken several at a time to use whole sectors, so they must be shorter.
func (d Device) split(p *Pass) []int {
	// Past these, one more pass is faster than lines that crowd the cache or the registers.
	const longestSerialFactor, longestColumn = 1024, 2048
	factor, whole := min(d.capacity()*d.ComplexSize()/sector, longestColumn), p.Inner == 1
	if d.Serial {
		// With few lines, only shorter ones fill the lanes.
		factor, whole = longestSerialFactor, p.Outer*p.Inner >= Lanes/2
	}
	if whole && p.Length <= d.capacity() {
		return []int{p.Length}
	}
	return evenFactors(p.Length, factor)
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
