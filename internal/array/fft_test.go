package array

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"kiln/internal/cltype"
	"kiln/internal/compute"
	"kiln/internal/fourier"
	"kiln/internal/testenv"
)

var (
	fftCases = flag.Int("fft.cases", 0, "how many transforms to compare with NumPy, in place of a quick number")
	fftSeed  = flag.Uint64("fft.seed", 1, "the seed of those transforms")
)

// fftCase is a transform as testdata/fft.py reads it.
type fftCase struct {
	Transform
	Name            string
	Shape           []int
	Complex, Double bool
	// Memory is where the input and the result lie.
	Memory string
	input  numbers
}

// fftLength favours the lengths at which plans change.
func (t trial) fftLength(most int) int {
	for {
		smooth := 1
		for range t.IntN(12) {
			smooth *= []int{2, 2, 2, 3, 3, 5, 7, 11, 13, 31, 127}[t.IntN(11)]
		}
		lengths := []int{1 + t.IntN(40), 1 << t.IntN(22), 1 << t.IntN(15), smooth, 2 * smooth, 1 + t.IntN(3000), 1 + t.IntN(most), 2 * 131, 4099}
		if n := lengths[t.IntN(len(lengths))]; n <= most {
			return n
		}
	}
}

func (t trial) fftCase(most int) fftCase {
	c := fftCase{Transform: Transform{Inverse: t.IntN(2) == 0, Half: t.IntN(2) == 0, Norm: fourier.Norm(t.IntN(3))}}
	c.Name, c.Double = c.name(), t.hasDouble() && t.IntN(3) == 0
	c.Complex = c.Name == "irfft" || c.Name != "rfft" && t.IntN(5) > 0
	c.Memory = []string{"apart", "apart", "apart", "in place", "shifted", "strided"}[t.IntN(6)]
	rank := 1 + t.IntN(4)
	c.Shape, c.Axes = make([]int, rank), t.Perm(rank)[:1+t.IntN(rank)*t.IntN(2)]
	if last := len(c.Axes) - 1; t.IntN(2) == 0 && !slices.Contains(c.Axes, rank-1) {
		c.Axes[last] = rank - 1
	}
	resized := t.IntN(4) == 0
	for _, axis := range c.Axes {
		n := t.fftLength(most)
		if c.Lengths, c.Shape[axis] = append(c.Lengths, n), n; resized {
			c.Shape[axis] = 1 + t.IntN(2*n)
		} else if c.Name == "irfft" && len(c.Lengths) == len(c.Axes) {
			c.Shape[axis] = n/2 + 1
		}
		most /= n
	}
	for axis, size := range c.Shape {
		if size == 0 {
			c.Shape[axis] = 1 + t.IntN(min(most, 40))
			most /= c.Shape[axis]
		}
	}
	count := 1 + bit(c.Complex)
	for _, size := range c.Shape {
		count *= size
	}
	c.input = zeros(cltype.Double, count)
	for i := range count {
		c.input.setFloat(i, float64(float32(t.NormFloat64())))
	}
	return c
}

// askNumPy returns the shapes of the results, and the folder that has their values.
func askNumPy(t *testing.T, cases []fftCase) (shapes [][]int, folder string) {
	folder, must := t.TempDir(), trial{TB: t}
	for i, c := range cases {
		must.ok(os.WriteFile(filepath.Join(folder, fmt.Sprint(i, ".in")), c.input.bytes, 0o600))
	}
	request, err := json.Marshal(cases)
	must.ok(err)
	command := exec.Command(testenv.Python(t), "testdata/fft.py", folder)
	command.Stdin, command.Stderr = bytes.NewReader(request), os.Stderr
	answer, err := command.Output()
	must.ok(err)
	must.ok(json.Unmarshal(answer, &shapes))
	return shapes, folder
}

// runFFT returns the result's numbers. It fails if the transform changes an input that the result does not overlap.
func (t trial) runFFT(transformer *Transformer, c fftCase, shape []int, resultNumbers int) numbers {
	scalar := [...]cltype.Scalar{cltype.Float, cltype.Double}[bit(c.Double)]
	input := zeros(scalar, c.input.len())
	for i := range input.len() {
		input.setFloat(i, c.input.float(i))
	}
	// view lays an array over memory, from a number on.
	view := func(memory *compute.Buffer, start, count int, isComplex bool, shape []int) *compute.Buffer {
		part := t.made(memory.Subarray(start<<bit(isComplex), start<<bit(isComplex)+count))
		if isComplex {
			part = t.made(part.As(complexType(c.Double)))
		}
		if c.Memory != "strided" {
			return t.made(part.Reshape(shape...))
		}
		order, reversed := make([]int, len(shape)), slices.Clone(shape)
		slices.Reverse(reversed)
		for i := range order {
			order[i] = -1 - i
		}
		return t.made(t.made(part.Reshape(reversed...)).Permute(order...))
	}
	memory := t.made(t.device.NewBuffer(scalar.Type(), input.len()+resultNumbers+8))
	defer memory.Release()
	from, to := t.IntN(2), (input.len()+3)>>bit(c.Name != "irfft")
	switch c.Memory {
	case "in place":
		from, to = 0, 0
	case "shifted":
		to = 1 - from
	}
	x, out := view(memory, from, input.len(), c.Complex, c.Shape), view(memory, to, resultNumbers, c.Name != "irfft", shape)
	t.ok(x.Write(input.bytes, 0))
	before := t.download(memory)
	t.made(transformer.Transform(c.Transform, x, out))
	after, region := t.download(memory), out.Region()
	if copy(after.bytes[region.Offset:][:region.Size], before.bytes[region.Offset:]); !bytes.Equal(before.bytes, after.bytes) {
		t.Fatal("memory outside the result changed")
	}
	return t.download(out)
}

func TestFFTMatchesNumPy(t *testing.T) {
	own := NewTransformer(ownLibrary(t))
	info := own.device.Info()
	// Small limits take short lengths through all the kinds of pass.
	gpu := func(group, localMemory int) *Transformer {
		other := NewTransformer(own.Library)
		other.limits = fourier.Device{MaxGroup: min(group, info.MaxWorkGroupSize), LocalMemory: min(localMemory, info.LocalMemory)}
		return other
	}
	for _, run := range []struct {
		name string
		*Transformer
		quick, most int
	}{{"own", own, 150, 1 << 16}, {"small", gpu(64, 4096), 0, 1 << 12}, {"large", gpu(1024, 227<<10), 0, 1 << 15}} {
		t.Run(run.name, func(t *testing.T) {
			switch {
			case *fftCases > 0:
				run.quick, run.most = *fftCases, 32*run.most
			case simulated() && run.name != "large":
				run.quick, run.most = 7, run.most/32
			case !own.limits.Serial:
				run.quick /= 10
			}
			if run.quick == 0 {
				t.Skip("each length builds kernels, which is quick only on a simulator; -fft.cases runs these")
			}
			random, cases := rand.New(rand.NewPCG(*fftSeed, uint64(run.most))), make([]fftCase, run.quick)
			for i := range cases {
				cases[i] = trial{t, run.Library, random}.fftCase(run.most >> random.IntN(6))
			}
			shapes, folder := askNumPy(t, cases)
			for i, c := range cases {
				t.Run(fmt.Sprintf("%s of %v along %v to %v, double %t, %s", c.Name, c.Shape, c.Axes, c.Lengths, c.Double, c.Memory), func(t *testing.T) {
					data, err := os.ReadFile(filepath.Join(folder, fmt.Sprint(i, ".out")))
					one, want := trial{t, run.Library, random}, numbers{cltype.Double, data}
					one.ok(err)
					one.closeInNorm(one.runFFT(run.Transformer, c, shapes[i], want.len()), want)
				})
			}
		})
	}
}

// closeInNorm allows a few roundings of the result's typical size, on average, and a few more in any one number.
func (t trial) closeInNorm(got, want numbers) {
	var errors, squares, worst float64
	for i := range want.len() {
		difference := got.float(i) - want.float(i)
		errors, squares, worst = errors+difference*difference, squares+want.float(i)*want.float(i), max(worst, math.Abs(difference))
	}
	epsilon := [...]float64{0x1p-23, 0x1p-52}[bit(got.Scalar == cltype.Double)]
	relative := math.Sqrt(errors/squares) / epsilon
	t.Logf("error %.2f epsilons", relative)
	if worst /= math.Sqrt(squares/float64(want.len())) * epsilon; !(relative < 8 && worst < 60) && squares+errors != 0 {
		t.Fatalf("the error is %.1f epsilons on average, and at most %.1f", relative, worst)
	}
}

func TestFFTKeepsBoundedTablesAndRecordingsKeepTheirs(t *testing.T) {
	one := fixedTrial(t, ownLibrary(t))
	transformer := NewTransformer(one.Library)
	transformer.maxTableBytes = 1
	x := one.made(one.upload(one.tame(cltype.Float, 131)).Reshape(131))
	want := one.download(one.made(transformer.Transform(Transform{Rank: 1}, x, nil)))
	var out *compute.Buffer
	commands, err := one.device.Capture(func() (err error) {
		out, err = transformer.Transform(Transform{Rank: 1}, x, nil)
		return err
	})
	one.ok(err)
	defer compute.DropAll(commands)
	for n := 137; n < 140; n++ {
		one.made(transformer.Transform(Transform{Rank: 1, Length: &n}, x, nil)).Release()
	}
	if len(transformer.tables) != 3 {
		t.Errorf("%d tables are kept, but the last transform has three", len(transformer.tables))
	}
	for _, leaf := range commands[0].Node.Children {
		one.ok(one.device.Queue.Submit(leaf.Tasks...))
	}
	one.equal("the recorded transform", one.download(out), want)
}
