package fourier

import (
	"embed"
	"fmt"
	"strings"
)

//go:embed kernels
var kernelFiles embed.FS

// Kernel is all that tells one kernel from another. No size of a batch is in it.
type Kernel struct {
	Device
	// The rest is zero for a CPU, whose one kernel takes it as arguments.
	Length, Size, Done int
	// Rows says that the axis is the innermost.
	Rows    bool
	In, Out endKind
	Shift   int
}

type endKind struct {
	Form            Form
	Bounded, Factor bool
}

// Launch is how a kernel runs.
type Launch struct {
	// A group has Group work-items, and takes Lines lines through LocalBytes of local memory.
	Group, Lines, LocalBytes int
	Twiddles                 Table
}

// Kernel returns the kernel that runs a pass.
func (d Device) Kernel(p *Pass) Kernel {
	if d.Serial {
		return Kernel{Device: d}
	}
	kind := func(e *End) endKind {
		return endKind{e.Form, e.Count < p.Length && e.Form != Paired, e.Factor.Kind != 0}
	}
	return Kernel{d, p.Length, p.Size, p.Done, p.Inner == 1, kind(&p.In), kind(&p.Out), p.Roots().Shift()}
}

// Launch says how to run a pass.
func (d Device) Launch(p *Pass) Launch {
	if !d.Serial {
		l := d.Kernel(p).layout()
		return Launch{l.group, l.width, l.localBytes, Table{Kind: Twiddles, Radices: l.radices()}}
	}
	// Fewer points would not be worth handing to a thread.
	const points = 8192
	return Launch{1, Lanes * pieces(points, Lanes*p.Size), 0, Table{Kind: Twiddles, Radices: serialRadices(p.Size)}}
}

// serialButterflies are the radices that the CPUs' kernel has code for. It has a loop for other primes.
var serialButterflies = []int{8, 4, 2, 3, 5}

func serialRadices(n int) Radices {
	var radices []int
	for _, radix := range serialButterflies {
		for ; n%radix == 0; n /= radix {
			radices = append(radices, radix)
		}
	}
	return toRadices(append(radices, primeFactors(n)...))
}

// Numbers returns a pass's argument of that name, which kernels/ends.cl takes apart.
func (p *Pass) Numbers(l Launch) [16]uint32 {
	return [16]uint32{
		uint32(p.Length), uint32(p.Size), uint32(p.Done), uint32(p.Period),
		uint32(p.In.Form), uint32(p.In.Extent), uint32(p.In.Count), bit(p.In.Conjugate),
		uint32(p.Out.Form), uint32(p.Out.Extent), uint32(p.Out.Count), bit(p.Out.Conjugate),
		uint32(p.Roots().Shift()), uint32(l.Lines), bit(p.Backwards),
	}
}

func bit(flag bool) uint32 {
	if flag {
		return 1
	}
	return 0
}

// Source returns the kernel's text. It needs the macros INLINE and UNROLL.
func (k Kernel) Source() string {
	c := &code{double: k.Double}
	scalar := "float"
	if k.Double {
		scalar = "double"
	}
	c.line("#define REAL %s\n#define COMPLEX %[1]s2\n#define SERIAL %d", scalar, bit(k.Serial))
	c.include("ends")
	if !k.Serial {
		c.group(k, k.layout())
		return c.String()
	}
	c.line("#define VALUE %s16\n#define LANES %d\n#define CAPACITY %d\n#define LARGEST_PRIME %d", scalar, Lanes, k.capacity(), largestSerialPrime)
	c.include("lanes")
	for _, radix := range serialButterflies {
		c.line("INLINE void butterfly%d(VALUE *v) {", radix)
		var names []string
		for i := range radix {
			names = append(names, c.value("v[%d]", i))
		}
		for i, name := range c.transform(names) {
			c.line("  v[%d] = %s;", i, name)
		}
		c.line("}")
	}
	c.line("#define EACH_BUTTERFLY(DO) DO%s", strings.NewReplacer("[", "(", " ", ") DO(", "]", ")").Replace(fmt.Sprint(serialButterflies)))
	c.include("serial")
	return c.String()
}

func (c *code) include(name string) {
	// The names are constant and the files embedded, so this cannot fail.
	text, _ := kernelFiles.ReadFile("kernels/" + name + ".cl")
	c.Write(text)
}
