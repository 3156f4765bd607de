package optimize_test

import (
	"encoding/binary"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"kiln/cmdbuf"
	"kiln/internal/cache"
	"kiln/internal/clsource"
	"kiln/internal/cltype"
	"kiln/internal/compute"
	"kiln/internal/devices"
	"kiln/internal/driver"
	"kiln/internal/optimize"
	"kiln/internal/variant"
)

func must[T any](t testing.TB) func(T, error) T {
	return func(value T, err error) T {
		t.Helper()
		check(t, err)
		return value
	}
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// spy is a real back end that counts what is done with variants.
type spy struct {
	driver.Device
	closed chan struct{}
	// edit, unless nil, changes a variant before it is built.
	edit                    func(*driver.Source) error
	builds, launches, timed atomic.Int64
	variants                sync.Map // that were launched
	// lag is added to each timing, and to the first wait after a launch.
	lag      time.Duration
	launched atomic.Bool
}

func (s *spy) Build(source driver.Source) (driver.Program, error) {
	if strings.Contains(source.Text+source.Assembly, variant.Name) {
		if s.builds.Add(1); s.edit != nil {
			if err := s.edit(&source); err != nil {
				return nil, err
			}
		}
	}
	return s.Device.Build(source)
}

func (s *spy) Submit(task *driver.Task) error {
	if task.Kernel != nil && task.Kernel.Info().Name == variant.Name {
		s.launches.Add(1)
		s.variants.Store(task.Kernel, true)
	}
	if task.Kernel != nil {
		s.launched.Store(true)
	}
	return s.Device.Submit(task)
}

func (s *spy) Time(submit func() error) (time.Duration, error) {
	s.timed.Add(1)
	elapsed, err := s.Device.Time(submit)
	time.Sleep(s.lag)
	return elapsed + s.lag, err
}

func (s *spy) Finish() error {
	if s.launched.Swap(false) {
		time.Sleep(s.lag)
	}
	return s.Device.Finish()
}

func (s *spy) Close() {
	s.Device.Close()
	close(s.closed)
}

type rig struct {
	*testing.T
	*compute.Device
	spy *spy
}

// newRig opens the device as a new process would. An empty folder means no cache.
func newRig(t *testing.T, level optimize.Level, folder string) rig {
	found, err := devices.Find(os.Getenv("KILN_DEVICE"), "")
	check(t, err)
	backend := &spy{Device: must[driver.Device](t)(found.Open()), closed: make(chan struct{})}
	r := rig{t, compute.NewDevice(&compute.Session{Optimize: level, Cache: cache.Open(folder)}, backend), backend}
	r.Optimizer.NeverYield()
	t.Cleanup(func() {
		if r.Close(); folder != "" {
			<-backend.closed // the last builder may still be writing to the cache
		}
	})
	return r
}

// trustVariants keeps the outcome of a test from depending on which kernel is faster.
func (r rig) trustVariants() { r.Optimizer.SkipTrials(func(int) int { return 0 }) }

func (r rig) kernel(source string) *compute.Kernel {
	return must[*compute.Program](r)(r.Compile(clsource.Request{Text: source})).Kernels[0]
}

// counting returns uints that hold their indices.
func (r rig) counting(n int) *compute.Buffer {
	var data []byte
	for i := range n {
		data = binary.NativeEndian.AppendUint32(data, uint32(i))
	}
	return must[*compute.Buffer](r)(r.BufferFrom(cltype.UInt.Type(), data, n))
}

func (r rig) view(b *compute.Buffer, from, length int) *compute.Buffer {
	return must[*compute.Buffer](r)(b.Subarray(from, from+length))
}

func (r rig) read(b *compute.Buffer) []uint32 {
	data, values := make([]byte, b.Bytes()), make([]uint32, b.Length)
	check(r, b.Read(data, 0))
	must[int](r)(binary.Decode(data, binary.NativeEndian, values))
	return values
}

func (r rig) expect(b *compute.Buffer, want func(i int) int) {
	r.Helper()
	for i, got := range r.read(b) {
		if got != uint32(want(i)) {
			r.Fatalf("element %d is %d, not %d", i, got, uint32(want(i)))
		}
	}
}

func (r rig) record(issue func()) *cmdbuf.CommandBuffer {
	return must[*cmdbuf.CommandBuffer](r)(cmdbuf.Record(r.Device, cmdbuf.Options{}, func() error { issue(); return nil }))
}

// until repeats step until it reports success. The deadline only keeps a failure from hanging.
func (r rig) until(what string, step func() bool) {
	r.Helper()
	for deadline := time.Now().Add(3 * time.Minute); !step(); {
		if time.Now().After(deadline) {
			r.Fatal("gave up waiting until", what)
		}
	}
}
