package compute_test

import (
	"encoding/binary"
	"strings"
	"testing"

	"kiln/cmdbuf"
	"kiln/internal/clsource"
	"kiln/internal/cltype"
	"kiln/internal/compute"
	"kiln/internal/driver/fake"
)

// rig is a fake device with one counter, and a kernel whose result depends on the order of its launches.
type rig struct {
	*testing.T
	*compute.Device
	backend *fake.Device
	session *compute.Session
	step    *compute.Kernel
	counter *compute.Buffer
}

func stepped(counter, n uint32) uint32 { return counter*3 + n }

func newRig(t *testing.T) *rig {
	r := &rig{T: t, session: &compute.Session{}}
	r.backend = fake.New(&fake.Kernel{Name: "step", Run: func(data, n []byte) {
		binary.NativeEndian.PutUint32(data, stepped(binary.NativeEndian.Uint32(data), binary.NativeEndian.Uint32(n)))
	}})
	r.Device = compute.NewDevice(r.session, r.backend)
	program, err := r.Compile(clsource.Request{Text: "kernel void step(global uint *data, uint n) { data[0] = get_local_id(0); }"})
	r.must(err)
	r.step, r.counter = program.Kernels[0], r.buffer(1)
	return r
}

func (r *rig) must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r *rig) refuses(err error, want string) {
	r.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		r.Errorf("got %v, want an error with %q", err, want)
	}
}

func (r *rig) buffer(length int) *compute.Buffer {
	b, err := r.NewBuffer(cltype.UInt.Type(), length)
	r.must(err)
	return b
}

func (r *rig) launch(n int) error { return r.step.Run(compute.Range1(1), r.counter, n) }

func (r *rig) record(issue func() error) *cmdbuf.CommandBuffer {
	recorded, err := cmdbuf.Record(r.Device, cmdbuf.Options{}, issue)
	r.must(err)
	return recorded
}

func (r *rig) read(b *compute.Buffer) uint32 {
	var bytes [4]byte
	r.must(b.Read(bytes[:], 0))
	return binary.NativeEndian.Uint32(bytes[:])
}
