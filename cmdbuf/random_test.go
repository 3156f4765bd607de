package cmdbuf

import (
	"bytes"
	"encoding/binary"
	"os"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"kiln/internal/clsource"
	"kiln/internal/cltype"
	"kiln/internal/compute"
	"kiln/internal/devices"
	"kiln/internal/driver"
	"kiln/internal/testenv"
)

const (
	bufferCount  = 3
	bufferLength = 160
)

// The kernels' results depend on the order of commands, and not on the order of work-items.
const randomSource = `
kernel void mix_in(global uint *to, global const uint *from, uint factor) {
  size_t i = get_global_id(0);
  to[i] = to[i] * 31 + from[i] * factor + 1;
}
kernel void cast_away(global const uint *to, global const uint *from, uint factor) {
  size_t i = get_global_id(0);
  ((global uint *)to)[i] = to[i] * 31 + from[i] * factor + 1;
}
kernel void shrink(global uint *to, global const uint *from, uint factor) { to[get_global_id(0)] /= 2 + factor % 64; }`

func openDevice(t *testing.T) *compute.Device {
	t.Helper()
	found, err := devices.Find(os.Getenv("KILN_DEVICE"), "")
	if err != nil {
		testenv.Missing(t, "a driver ("+err.Error()+")")
	}
	backend, err := found.Open()
	if err != nil {
		t.Fatal(err)
	}
	device := compute.NewDevice(&compute.Session{}, backend)
	t.Cleanup(device.Close)
	return device
}

type view struct{ buffer, begin int }

type step struct {
	kind     string
	to, from view
	length   int
	value    uint32
	// A launch's value may come from an element, or from the index of a loop around it.
	fetched *view
	indexed bool
	// The steps within a loop or a branch follow it. Its flag is the element to, and its count or bound is value.
	body, otherwise int
}

func drawElement(t *rapid.T) view {
	return view{rapid.IntRange(0, bufferCount-1).Draw(t, "buffer"), rapid.IntRange(0, bufferLength-1).Draw(t, "element")}
}

// drawSteps appends a body that nests at most so deep.
func drawSteps(t *rapid.T, steps []step, least, most, depth int) []step {
	for range rapid.IntRange(least, most).Draw(t, "steps") {
		kinds := []string{"mix_in", "swap", "cast_away", "copy", "fill", "write", "repeat", "while", "if"}
		if depth == 0 {
			kinds = kinds[:6]
		}
		s, at := drawStep(t, kinds...), len(steps)
		if steps = append(steps, s); !s.isControl() {
			continue
		}
		s.to, s.value = drawElement(t), rapid.SampledFrom([]uint32{3, 0, 1, 2, 35}[:6-depth]).Draw(t, "passes")
		if steps = drawSteps(t, steps, 0, 3, depth-1); rapid.Bool().Draw(t, "lowers its flag") {
			steps = append(steps, step{kind: "shrink", to: s.to, from: s.to, length: 1, value: rapid.Uint32().Draw(t, "divisor")})
		}
		if s.body = len(steps) - at - 1; s.kind == "if" {
			steps = drawSteps(t, steps, 0, 2, depth-1)
			s.otherwise = len(steps) - at - 1 - s.body
		}
		steps[at] = s
	}
	return steps
}

func drawStep(t *rapid.T, kinds ...string) step {
	// Few lengths, because PoCL compiles again for each local size.
	s := step{
		kind:   rapid.SampledFrom(kinds).Draw(t, "kind"),
		length: rapid.SampledFrom([]int{32, 1, 0, 67}).Draw(t, "length"),
		value:  rapid.Uint32().Draw(t, "value"),
	}
	for _, v := range []*view{&s.to, &s.from} {
		*v = view{rapid.IntRange(0, bufferCount-1).Draw(t, "buffer"), rapid.IntRange(0, bufferLength-s.length).Draw(t, "begin")}
	}
	// Work-items of one launch would race through shifted views.
	if s.isLaunch() && s.to.buffer == s.from.buffer && max(s.to.begin-s.from.begin, s.from.begin-s.to.begin) < s.length {
		s.from = s.to
	}
	switch source := rapid.IntRange(0, 3).Draw(t, "source"); {
	case s.kind == "swap" && (source > 0 || s.to.buffer == s.from.buffer):
		s.to.begin, s.from.begin, s.length = 0, 0, bufferLength
	case source == 2:
		s.fetched = new(drawElement(t))
	case source == 3:
		s.indexed = true
	}
	return s
}

func (s step) isLaunch() bool {
	return s.kind == "mix_in" || s.kind == "cast_away" || s.kind == "shrink"
}

func (s step) isControl() bool { return s.kind == "repeat" || s.kind == "while" || s.kind == "if" }

// model does steps on the host. index is that of the innermost loop, or nil.
func model(steps []step, memory [][]uint32, index *uint32) {
	for i := 0; i < len(steps); i += 1 + steps[i].body + steps[i].otherwise {
		s, within := steps[i], steps[i+1:]
		holds := func() bool { return memory[s.to.buffer][s.to.begin] != 0 }
		switch {
		case s.kind == "if" && holds():
			model(within[:s.body], memory, index)
		case s.kind == "if":
			model(within[s.body:][:s.otherwise], memory, index)
		case s.isControl():
			for pass := uint32(0); pass < s.value && (s.kind == "repeat" || holds()); pass++ {
				model(within[:s.body], memory, &pass)
			}
		default:
			if s.isLaunch() && s.fetched != nil {
				s.value = memory[s.fetched.buffer][s.fetched.begin]
			} else if s.isLaunch() && s.indexed && index != nil {
				s.value = *index
			}
			s.model(memory)
		}
	}
}

func (s step) written() []uint32 {
	data := make([]uint32, s.length)
	for i := range data {
		data[i] = s.value + uint32(i)
	}
	return data
}

func (s step) model(memory [][]uint32) {
	to, from := memory[s.to.buffer][s.to.begin:][:s.length], memory[s.from.buffer][s.from.begin:][:s.length]
	switch s.kind {
	case "copy":
		copy(to, from)
	case "write":
		copy(to, s.written())
	case "fill":
		copy(to, slices.Repeat([]uint32{s.value}, s.length))
	case "swap":
		for i := range to {
			to[i], from[i] = from[i], to[i]
		}
	case "shrink":
		for i := range to {
			to[i] /= 2 + s.value%64
		}
	default:
		for i := range to {
			to[i] = to[i]*31 + from[i]*s.value + 1
		}
	}
}

func bytesOf(values ...uint32) []byte {
	data, _ := binary.Append(nil, binary.NativeEndian, values)
	return data
}

// bench is one set of buffers that a random program runs on.
type bench struct {
	t       *rapid.T
	program *compute.Program
	buffers []*compute.Buffer
}

func (b *bench) must(err error) {
	b.t.Helper()
	if err != nil {
		b.t.Fatal(err)
	}
}

func (b *bench) views(s step) (to, from *compute.Buffer) {
	to, err := b.buffers[s.to.buffer].Subarray(s.to.begin, s.to.begin+s.length)
	b.must(err)
	from, err = b.buffers[s.from.buffer].Subarray(s.from.begin, s.from.begin+s.length)
	b.must(err)
	return to, from
}

func (b *bench) element(at view) *compute.Buffer {
	element, _ := b.views(step{to: at, length: 1})
	return element
}

// value returns a launch's last argument.
func (b *bench) value(s step, index *compute.Buffer) any {
	if s.fetched != nil {
		return b.element(*s.fetched)
	} else if s.indexed && index != nil {
		unsigned, err := index.As(cltype.UInt.Type())
		b.must(err)
		return unsigned
	}
	return int(s.value)
}

func (b *bench) control(s step, within []step, index *compute.Buffer) (err error) {
	d := b.buffers[0].Device()
	body := func(index *compute.Buffer) error { return b.issue(within[:s.body], index) }
	switch s.kind {
	case "repeat":
		return d.Repeat(int(s.value), body)
	case "while":
		_, err = d.While(b.element(s.to), int(s.value), body)
		return err
	}
	return d.If(b.element(s.to), func() error { return body(index) }, func() error { return b.issue(within[s.body:][:s.otherwise], index) })
}

func (b *bench) issue(steps []step, index *compute.Buffer) error {
	for i := 0; i < len(steps); i += 1 + steps[i].body + steps[i].otherwise {
		s := steps[i]
		if s.isControl() {
			b.must(Issue(b.buffers[0].Device(), Options{}, func() error { return b.control(s, steps[i+1:], index) }))
			continue
		}
		switch to, from := b.views(s); s.kind {
		case "copy":
			b.must(to.Copy(from))
		case "swap":
			b.must(to.Swap(from))
		case "write":
			b.must(to.Write(bytesOf(s.written()...), 0))
		case "fill":
			b.must(to.Fill(bytesOf(s.value)))
		default:
			b.must(b.program.Kernel(s.kind).Run(compute.Range1(s.length), to, from, b.value(s, index)))
		}
	}
	return nil
}

func (b *bench) update(recorded *CommandBuffer, index int, s step) {
	call, err := recorded.Edit(index)
	b.must(err)
	to, from := b.views(s)
	call.Range = compute.Range1(s.length)
	for i, arg := range []any{to, from, b.value(s, nil)} {
		b.must(call.Set(i, arg))
	}
	b.must(recorded.Update(index, call, false))
}

// round is an update, if index is that of a launch, and then some replays.
type round struct {
	index, times int
	steps        []step
}

func drawRounds(t *rapid.T) []round {
	steps := drawSteps(t, nil, 1, 10, rapid.IntRange(0, 2).Draw(t, "depth"))
	rounds := []round{{-1, rapid.IntRange(0, 3).Draw(t, "times"), steps}}
	for range rapid.IntRange(0, 4).Draw(t, "updates") {
		steps = slices.Clone(steps)
		index := rapid.IntRange(0, len(steps)-1).Draw(t, "index")
		switch {
		case !steps[index].isLaunch():
			index = -1
		case rapid.Bool().Draw(t, "only the scalar"):
			steps[index].value, steps[index].indexed = steps[index].value+1, false
		default:
			steps[index] = drawStep(t, steps[index].kind)
			steps[index].indexed = false
		}
		rounds = append(rounds, round{index, rapid.SampledFrom([]int{1, 0, 2, 9}).Draw(t, "times"), steps})
	}
	return rounds
}

// play runs the rounds with no wait between them: replayed in mode, or immediately if that is empty.
func (b *bench) play(rounds []round, mode driver.Mode) {
	if mode == "" {
		for _, r := range rounds {
			b.must(b.issue(slices.Repeat(r.steps, r.times), nil))
		}
		return
	}
	recorded, err := Record(b.buffers[0].Device(), Options{Mode: mode}, func() error { return b.issue(rounds[0].steps, nil) })
	b.must(err)
	defer recorded.Release()
	for _, r := range rounds {
		if r.index >= 0 {
			b.update(recorded, r.index, r.steps[r.index])
		}
		b.must(recorded.Run(r.times))
	}
}

func TestEveryModeGivesTheSameBytes(t *testing.T) {
	device := openDevice(t)
	program, err := device.Compile(clsource.Request{Text: randomSource})
	if err != nil {
		t.Fatal(err)
	}
	initial := func(buffer int) []uint32 { return step{length: bufferLength, value: uint32(1000 * buffer)}.written() }
	rapid.Check(t, func(t *rapid.T) {
		rounds := drawRounds(t)
		want := make([][]uint32, bufferCount)
		for i := range want {
			want[i] = initial(i)
		}
		for _, r := range rounds {
			model(slices.Repeat(r.steps, r.times), want, nil)
		}
		for _, mode := range append([]driver.Mode{""}, device.Info().ReplayModes...) {
			b := &bench{t: t, program: program}
			for i := range bufferCount {
				buffer, err := device.BufferFrom(cltype.UInt.Type(), bytesOf(initial(i)...), bufferLength)
				b.must(err)
				b.buffers = append(b.buffers, buffer)
			}
			b.play(rounds, mode)
			for i, buffer := range b.buffers {
				got := make([]byte, buffer.Bytes())
				b.must(buffer.Read(got, 0))
				if !bytes.Equal(got, bytesOf(want[i]...)) {
					t.Fatalf("mode %q: buffer %d differs from the model", mode, i)
				}
				buffer.Release()
			}
		}
	})
}
