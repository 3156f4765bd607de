package optimize_test

import (
	"bytes"
	"encoding/binary"
	"flag"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"kiln/cmdbuf"
	"kiln/internal/array"
	"kiln/internal/clsource"
	"kiln/internal/cltype"
	"kiln/internal/compute"
	"kiln/internal/optimize"
)

var (
	firstSeed = flag.Uint64("seed", 1, "the first seed of the generated recordings")
	seedCount = flag.Uint64("seeds", 3, "how many to run")
)

// A scene's memory has room for rows buffers, and for each to be shifted a little.
const rows, margin = 4, 8

// scene is a random program's world. Its steps run on any memory of the right size.
type scene struct {
	*testing.T
	dice
	device  *compute.Device
	library *array.Library
	elem    *cltype.Type
	n, w    int
	kernels []*compute.Kernel
	shapes  []generated
	log     strings.Builder
}

// view is a place in the memory, by its first element.
type view int

func (s *scene) view(row int) view {
	return view(row*(s.n+margin) + one(s.dice, 0, 0, 0, 0, 0, 0, 0, 0, 1, 4))
}

func (s *scene) at(memory *compute.Buffer, v view, length int) *compute.Buffer {
	return must[*compute.Buffer](s)(memory.Subarray(int(v), int(v)+length))
}

// launch is a generated kernel's call.
type launch struct {
	kernel  int
	r       compute.Range
	a, b, c view
	w       int
	scale   float64
	// fetches takes the scale from where reductions put their results.
	fetches bool
}

func (s *scene) drawLaunch(kernel int) launch {
	k, order := s.shapes[kernel], s.Perm(rows)
	l := launch{kernel: kernel, a: s.view(order[0]), b: s.view(order[1]), c: s.view(order[1+s.IntN(2)]), w: s.w, scale: 3, fetches: s.IntN(4) == 0}
	if s.elem.Scalar.IsFloat() {
		l.scale = s.Float64() - 0.5
	}
	if k.sharesWithA && s.IntN(3) == 0 {
		l.b = l.a
	}
	if l.r = compute.Range1(s.n); k.twoD {
		l.r.Dims, l.r.Global = 2, [3]int{s.w, s.n / s.w, 1}
	}
	if k.group > 0 || k.guarded && s.IntN(2) == 0 {
		l.r = l.r.WithLocal([]int{8, 2}[:l.r.Dims]...)
		for axis, local := range l.r.Local {
			l.r.Global[axis] = (l.r.Global[axis] + local - 1) / local * local
		}
	}
	return l
}

func (s *scene) args(memory *compute.Buffer, l launch) []any {
	count := must[*compute.Buffer](s)(s.at(memory, view(memory.Length-1), 1).As(cltype.UInt.Type()))
	var scale any = l.scale
	if l.fetches {
		scale = s.at(memory, view(memory.Length-2), 1)
	}
	return []any{s.at(memory, l.a, s.n), s.at(memory, l.b, s.n), s.at(memory, l.c, s.n), count, s.n, l.w, scale}
}

// step issues one command.
type step func(memory *compute.Buffer) error

func (s *scene) drawStep() (step, *launch) {
	to, from, other, value := s.view(s.IntN(rows)), s.view(s.IntN(rows)), s.view(s.IntN(rows)), byte(s.IntN(60))
	operands := func(memory *compute.Buffer) []array.Operand {
		return []array.Operand{{Buffer: s.at(memory, from, s.n)}, {Buffer: s.at(memory, other, s.n)}}
	}
	kind := s.IntN(12)
	fmt.Fprintln(&s.log, "step of kind", kind, to, from, other)
	switch kind {
	case 0:
		return func(m *compute.Buffer) error { return s.at(m, to, s.n).Copy(s.at(m, from, s.n)) }, nil
	case 1:
		return func(m *compute.Buffer) error { return s.at(m, to, s.n).Fill([]byte{1, 2, value, 0x3f}) }, nil
	case 2, 3:
		parts := []string{"", one(s.dice, " * ", " + ", " - 2 * "), ""}
		return func(m *compute.Buffer) error {
			_, err := s.library.Expr(s.at(m, to, s.n), parts, operands(m))
			return err
		}, nil
	case 5:
		return func(m *compute.Buffer) error { return s.at(m, to, 1).Copy(s.at(m, view(m.Length-2), 1)) }, nil
	case 4:
		return func(m *compute.Buffer) error {
			_, err := s.library.Reduce(array.Max, s.at(m, from, s.n), s.at(m, view(m.Length-2), 1))
			return err
		}, nil
	}
	l := s.drawLaunch(s.IntN(len(s.kernels)))
	fmt.Fprintf(&s.log, "  %+v\n", l)
	return func(m *compute.Buffer) error { return s.kernels[l.kernel].Run(l.r, s.args(m, l)...) }, &l
}

func newScene(t *testing.T, device *compute.Device, seed uint64) *scene {
	s := &scene{T: t, dice: dice{rand.New(rand.NewPCG(seed, 14))}, device: device, library: array.New(device)}
	s.elem, s.w = one(s.dice, cltype.Float, cltype.Float, cltype.UInt).Type(), one(s.dice, 4, 13, 16, 37)
	s.n = s.w * one(s.dice, 8, 23, 263)
	if device.Info().ChecksBounds { // a simulator
		s.n = s.w * 3
	}
	for range 2 {
		source, shapes := s.program(s.elem.Name, 3)
		program := must[*compute.Program](t)(device.Compile(clsource.Request{Text: source}))
		for _, k := range shapes {
			s.kernels, s.shapes = append(s.kernels, program.Kernel(k.name)), append(s.shapes, k)
		}
		s.log.WriteString(source)
	}
	return s
}

// twins returns two copies of some random memory.
func (s *scene) twins() (memories [2]*compute.Buffer) {
	data := make([]byte, 4*(rows*(s.n+margin)+2))
	for i := 0; i < len(data); i += 4 {
		if binary.NativeEndian.PutUint32(data[i:], s.Uint32()); s.elem.Scalar.IsFloat() {
			check(s, s.elem.Scalar.PutFloat(data[i:], s.Float64()-0.5))
		}
	}
	for i := range memories {
		memories[i] = must[*compute.Buffer](s)(s.device.BufferFrom(s.elem, data, len(data)/4))
	}
	return memories
}

func (s *scene) compare(when string, memories [2]*compute.Buffer) {
	var data [2][]byte
	for i, memory := range memories {
		data[i] = make([]byte, memory.Bytes())
		check(s, memory.Read(data[i], 0))
	}
	for i := 0; i < len(data[0]); i += 4 {
		if want, got := data[0][i:i+4], data[1][i:i+4]; !bytes.Equal(want, got) {
			s.Fatalf("%s: element %d is %x, not %x, with n = %d, w = %d\n%s", when, i/4, got, want, s.n, s.w, &s.log)
		}
	}
}

// playRecording returns how many launches optimising saved.
func (s *scene) playRecording() int {
	var steps []step
	var launches []*launch
	for range 1 + s.IntN(6) {
		next, l := s.drawStep()
		steps, launches = append(steps, next), append(launches, l)
	}
	memories := s.twins()
	// The steps from looped on, if there are any, are in a loop of two passes.
	looped := s.IntN(2 * len(steps))
	fmt.Fprintln(&s.log, "a loop starts at step", looped)
	var recordings [2]*cmdbuf.CommandBuffer
	for i, memory := range memories {
		recordings[i] = must[*cmdbuf.CommandBuffer](s)(cmdbuf.Record(s.device, cmdbuf.Options{Optimize: new(i == 1)}, func() error {
			issueAll := func(steps []step) error {
				for _, issue := range steps {
					check(s, issue(memory))
				}
				return nil
			}
			if check(s, issueAll(steps[:min(looped, len(steps))])); looped >= len(steps) {
				return nil
			}
			always := must[*compute.Buffer](s)(s.device.BufferFrom(cltype.UChar.Type(), []byte{1}, 1))
			_, err := s.device.While(always, 2, func(*compute.Buffer) error { return issueAll(steps[looped:]) })
			return err
		}))
		defer recordings[i].Release()
	}
	check(s, recordings[1].Optimize())
	saved := recordings[0].Launches() - recordings[1].Launches()
	for i := range recordings[1].Commands() {
		fmt.Fprintln(&s.log, i, recordings[1].Optimized(i))
	}
	for round, times := range []int{1, 3, 1, 2} {
		if index := s.IntN(len(steps)); round > 1 && launches[index] != nil {
			s.update(recordings, memories, index+min(max(index-looped+1, 0), 1), launches[index])
		}
		check(s, recordings[0].Run(times))
		check(s, recordings[1].Run(times))
		s.compare(fmt.Sprint("round ", round), memories)
	}
	return saved
}

func (s *scene) update(recordings [2]*cmdbuf.CommandBuffer, memories [2]*compute.Buffer, index int, l *launch) {
	switch fresh := s.drawLaunch(l.kernel); s.IntN(3) {
	case 0:
		*l = fresh
	case 1:
		if l.scale = fresh.scale; !s.shapes[l.kernel].twoD {
			l.w = 1
		}
	default:
		l.scale = fresh.scale
	}
	fmt.Fprintf(&s.log, "update %d to %+v\n", index, *l)
	for i, recording := range recordings {
		call := must[*compute.Call](s)(recording.Edit(index))
		call.Range = l.r
		for at, arg := range s.args(memories[i], *l) {
			check(s, call.Set(at, arg))
		}
		check(s, recording.Update(index, call, false))
	}
}

// playLaunches launches one kernel with changing facts.
func (s *scene) playLaunches() {
	memories, kernel := s.twins(), s.IntN(len(s.kernels))
	defer func() { s.device.Session.Optimize = optimize.WhenAsked }()
	for l, round := s.drawLaunch(kernel), 0; round < 3; round++ {
		fmt.Fprintf(&s.log, "launch %+v\n", l)
		for i, level := range []optimize.Level{optimize.Never, optimize.AtOnce} {
			s.device.Session.Optimize = level
			check(s, s.kernels[kernel].Run(l.r, s.args(memories[i], l)...))
		}
		if s.compare("launched", memories); round == 1 {
			l = s.drawLaunch(kernel)
		}
	}
}

func TestOptimisingKeepsEveryByte(t *testing.T) {
	device, saved := newRig(t, optimize.WhenAsked, "").Device, 0
	for seed := *firstSeed; seed < *firstSeed+*seedCount; seed++ {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			s := newScene(t, device, seed)
			device.Optimizer.SkipTrials(s.IntN)
			saved += s.playRecording() + s.playRecording()
			s.playLaunches()
			if t.Log(&s.log); strings.Contains(s.log.String(), "did not build") {
				t.Error("a variant did not build")
			}
		})
	}
	if saved == 0 {
		t.Error("nothing was fused, so nothing was tested")
	}
}
