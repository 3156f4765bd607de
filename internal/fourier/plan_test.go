package fourier

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/cmplx"
	"math/rand/v2"
	"slices"
	"testing"
)

func eachDevice(t *testing.T, test func(*testing.T, Device)) {
	for _, d := range []Device{{Serial: true}, {MaxGroup: 1024, LocalMemory: 227 << 10}, {MaxGroup: 1024, LocalMemory: 48 << 10}, {MaxGroup: 256, LocalMemory: 32 << 10}, {MaxGroup: 64, LocalMemory: 16 << 10}} {
		for _, d.Double = range []bool{false, true} {
			t.Run(fmt.Sprintf("%+v", d), func(t *testing.T) { test(t, d) })
		}
	}
}

func randomProblem(random *rand.Rand) *Problem {
	p := &Problem{Inverse: random.IntN(2) == 0, Half: random.IntN(2) == 0, Overlap: Overlap(random.IntN(3))}
	p.RealInput = p.Half && !p.Inverse || !p.Half && random.IntN(4) == 0
	length := func(bits int) int {
		smooth := 1
		for range random.IntN(bits) {
			if next := smooth * []int{2, 2, 3, 5, 7, 11, 29, 31}[random.IntN(8)]; next <= 1<<bits {
				smooth = next
			}
		}
		return []int{smooth, smooth, 1 << random.IntN(bits+1), 1 + random.IntN(1<<random.IntN(bits+1))}[random.IntN(4)]
	}
	rank := 1 + random.IntN(3)
	for range rank {
		p.Shape = append(p.Shape, length(30/rank+2*(rank-1)))
	}
	p.Axes = random.Perm(rank)[:1+random.IntN(rank)]
	for _, axis := range p.Axes {
		p.Lengths = append(p.Lengths, []int{p.Shape[axis], p.Shape[axis], length(12)}[random.IntN(3)])
	}
	return p
}

func TestPassesReadWhatTheOneBeforeWrote(t *testing.T) {
	eachDevice(t, func(t *testing.T, d Device) {
		random := rand.New(rand.NewPCG(1, 2))
		for range 2000 {
			p := randomProblem(random)
			if err := checkFlow(p, d.Plan(p)); err != nil {
				t.Fatalf("%+v: %v", p, err)
			}
		}
	})
}

// checkFlow follows the data through a plan. It counts real numbers.
func checkFlow(p *Problem, plan Plan) error {
	shape, err := p.ResultShape()
	if err != nil {
		return err
	}
	size := func(pass *Pass, end End) int {
		return pass.Outer * end.Extent * pass.Inner * (2 - int(bit(end.Form == Real)))
	}
	room := [Places]int{0, product(shape) * (2 - int(bit(p.Half && p.Inverse))), 2 * plan.Scratch[0], 2 * plan.Scratch[1]}
	place, held, done := Input, product(p.Shape)*(2-int(bit(p.RealInput))), 1
	for i, pass := range plan.Passes {
		shared := pass.In.Place == pass.Out.Place || i == 0 && pass.Out.Place == Result && p.Overlap != Apart && !plan.CopiesBack
		switch {
		case pass.In.Place != place || size(&pass, pass.In) != held:
			return fmt.Errorf("pass %d reads %+v, but %d numbers are in place %d", i, pass.In, held, place)
		case size(&pass, pass.Out) > room[pass.Out.Place]:
			return fmt.Errorf("pass %d writes past the end of place %d", i, pass.Out.Place)
		case shared && (!pass.inPlace() || i == 0 && p.Overlap == Partial):
			return fmt.Errorf("pass %d overwrites its input", i)
		case pass.Done != done || pass.Length%(done*pass.Size) != 0:
			return fmt.Errorf("pass %d has size %d after %d, of %d", i, pass.Size, pass.Done, pass.Length)
		}
		if place, held, done = pass.Out.Place, size(&pass, pass.Out), done*pass.Size; done == pass.Length || pass.In.Form == Paired {
			done = 1
		}
	}
	if place != Result || held != room[Result] || done != 1 {
		return fmt.Errorf("it ends with %d numbers in place %d", held, place)
	}
	return nil
}

func TestLaunchesFitTheDevice(t *testing.T) {
	eachDevice(t, func(t *testing.T, d Device) {
		random := rand.New(rand.NewPCG(3, 4))
		for range 3000 {
			for _, pass := range d.Plan(randomProblem(random)).Passes {
				l := d.Launch(&pass)
				if product(l.Twiddles.Radices.list()) != pass.Size || pass.Size > d.capacity() ||
					!d.Serial && (l.Group > d.MaxGroup || l.LocalBytes > d.LocalMemory || l.Lines*pass.Size > 64*l.Group) {
					t.Fatalf("%+v is launched as %+v", pass, l)
				}
				// A kernel of one stage lets the work-items past its lines return.
				if !d.Serial && l.LocalBytes == 0 && !d.Kernel(&pass).layout().stages[0].across && pass.Size > 4 {
					t.Fatalf("%+v reads rows piecemeal", pass)
				}
			}
		}
	})
}

func TestBatchAndDirectionChangeNoKernel(t *testing.T) {
	eachDevice(t, func(t *testing.T, d Device) {
		for _, n := range []int{1, 12, 1009, 4096, 1 << 20} {
			kernels := func(inverse bool, axis int, shape ...int) (all []Kernel) {
				for _, pass := range d.Plan(&Problem{Shape: shape, Axes: []int{axis}, Lengths: []int{n}, Inverse: inverse}).Passes {
					all = append(all, d.Kernel(&pass))
				}
				return slices.Compact(all)
			}
			if !slices.Equal(kernels(false, 0, n), kernels(true, 2, 7, 1000, n)) || !slices.Equal(kernels(false, 0, n, 2), kernels(true, 1, 3, n, 5, 640)) {
				t.Errorf("the kernels for length %d depend on more than that", n)
			}
		}
	})
}

func TestPowersOfTwoNeedFewPassesAndNoScratch(t *testing.T) {
	d := Device{MaxGroup: 1024, LocalMemory: 48 << 10}
	for n, passes := range map[int]int{8192: 1, 1 << 20: 2} {
		if plan := d.Plan(&Problem{Shape: []int{n}, Axes: []int{0}, Lengths: []int{n}}); len(plan.Passes) != passes || plan.Scratch != [2]int{} {
			t.Errorf("length %d has %d passes and scratch %v", n, len(plan.Passes), plan.Scratch)
		}
	}
}

func TestRootsAreExactOnTheAxesAndCloseBetween(t *testing.T) {
	for k, want := range []complex128{1, -1i, -1, 1i} {
		if got := root(k*250, 1000); got != want {
			t.Errorf("quarter turn %d is %v", k, got)
		}
	}
	for _, order := range []int{1000, 1<<15 + 1, 3 << 29} {
		table := Table{Kind: Roots, Order: order}
		data, step := table.Bytes(true), 1<<table.Shift()
		values := make([]complex128, len(data)/16)
		if _, err := binary.Decode(data, binary.NativeEndian, values); err != nil {
			t.Fatal(err)
		}
		for k := order - 1; k > 0; k = k * 9 / 10 {
			got := values[k%len(values)]
			if step > 1 {
				got = values[step+k/step] * (1 + values[k%step])
			}
			if want := cmplx.Rect(1, -2*math.Pi*float64(k)/float64(order)); cmplx.Abs(got-want) > 2e-15 {
				t.Fatalf("root %d of %d is %v, want %v", k, order, got, want)
			}
		}
	}
}
