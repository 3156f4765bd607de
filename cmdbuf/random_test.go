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
}`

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
	return s
}

func (s step) isLaunch() bool { return s.kind == "mix_in" || s.kind == "cast_away" }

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

func (b *bench) issue(steps []step) error {
	for _, s := range steps {
		switch to, from := b.views(s); s.kind {
		case "copy":
			b.must(to.Copy(from))
		case "write":
			b.must(to.Write(bytesOf(s.written()...), 0))
		case "fill":
			b.must(to.Fill(bytesOf(s.value)))
		default:
			b.must(b.program.Kernel(s.kind).Run(compute.Range1(s.length), to, from, int(s.value)))
		}
	}
	return nil
}

func (b *bench) update(recorded *CommandBuffer, index int, s step) {
	call, err := recorded.Edit(index)
	b.must(err)
	to, from := b.views(s)
	call.Range = compute.Range1(s.length)
	for i, arg := range []any{to, from, int(s.value)} {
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
	var steps []step
	for range rapid.IntRange(1, 12).Draw(t, "steps") {
		steps = append(steps, drawStep(t, "mix_in", "cast_away", "copy", "fill", "write"))
	}
	rounds := []round{{-1, rapid.IntRange(0, 3).Draw(t, "times"), steps}}
	for range rapid.IntRange(0, 4).Draw(t, "updates") {
		steps = slices.Clone(steps)
		index := rapid.IntRange(0, len(steps)-1).Draw(t, "index")
		switch {
		case !steps[index].isLaunch():
			index = -1
		case rapid.Bool().Draw(t, "only the scalar"):
			steps[index].value++
		default:
			steps[index] = drawStep(t, steps[index].kind)
		}
		rounds = append(rounds, round{index, rapid.SampledFrom([]int{1, 0, 2, 9}).Draw(t, "times"), steps})
	}
	return rounds
}

// play runs the rounds with no wait between them: replayed in mode, or immediately if that is empty.
func (b *bench) play(rounds []round, mode driver.Mode) {
	if mode == "" {
		for _, r := range rounds {
			b.must(b.issue(slices.Repeat(r.steps, r.times)))
		}
		return
	}
	recorded, err := Record(b.buffers[0].Device(), Options{Mode: mode}, func() error { return b.issue(rounds[0].steps) })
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
			for _, s := range slices.Repeat(r.steps, r.times) {
				s.model(want)
			}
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
