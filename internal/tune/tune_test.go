package tune

import (
	"context"
	"errors"
	"math/rand/v2"
	"os"
	"runtime"
	"slices"
	"testing"
	"time"

	"kiln/internal/clsource"
	"kiln/internal/cltype"
	"kiln/internal/compute"
	"kiln/internal/devices"
	"kiln/lws"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// increment returns a launch that adds one to each byte of its buffer.
func increment(t testing.TB, session *compute.Session, length int) (*compute.Call, *compute.Buffer) {
	found, err := devices.Find(os.Getenv("KILN_DEVICE"), "")
	must(t, err)
	backend, err := found.Open()
	must(t, err)
	device := compute.NewDevice(session, backend)
	t.Cleanup(device.Close)
	program, err := device.Compile(clsource.Request{Text: "kernel void increment(global uchar *x) { x[get_global_id(0)]++; }"})
	must(t, err)
	x, err := device.NewBuffer(cltype.UChar.Type(), length)
	must(t, err)
	call := program.Kernels[0].NewCall()
	call.Range = compute.Range1(length)
	must(t, call.Set(0, x))
	return call, x
}

func TestLaterSessionsUseTheResult(t *testing.T) {
	dir := t.TempDir()
	call, _ := increment(t, &compute.Session{Tuned: lws.OpenStore(dir)}, 64)
	result, err := Launch(call, Options{Warn: func(err error) { t.Error(err) }})
	must(t, err)
	later, _ := increment(t, &compute.Session{Tuned: lws.OpenStore(dir)}, 64)
	if choice, err := later.Choose(); err != nil || choice.Source != lws.Tuned || choice.Local != result.Choice.Local {
		t.Errorf("tuned %v, then chose %+v, %v", result.Choice.Local, choice, err)
	}
}

func TestUnwritableStoreOnlyWarns(t *testing.T) {
	call, _ := increment(t, &compute.Session{Tuned: lws.OpenStore(os.DevNull)}, 64)
	warnings := 0
	_, err := Launch(call, Options{Warn: func(error) { warnings++ }})
	must(t, err)
	if choice, err := call.Choose(); err != nil || choice.Source != lws.Tuned || warnings != 1 {
		t.Errorf("chose %+v, %v, after %d warnings", choice, err, warnings)
	}
}

func TestInterruptChangesNothing(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	session := &compute.Session{Context: ctx}
	call, x := increment(t, session, 64)
	if _, err := Launch(call, Options{Progress: func(int, int) { cancel() }}); !errors.Is(err, context.Canceled) {
		t.Fatalf("got %v", err)
	}
	session.Context = context.Background()
	bytes := make([]byte, 64)
	must(t, x.Read(bytes, 0))
	if choice, _ := call.Choose(); slices.Max(bytes) != 0 || choice.Source == lws.Tuned {
		t.Errorf("the buffer holds %v and the size is %s", bytes, choice.Source)
	}
	if held := x.Device().Heap.Stats().InUse; held > 128 {
		t.Errorf("%d bytes are still held", held)
	}
	runtime.KeepAlive(x)
}

func TestOnlyGainsAboveTheNoiseCount(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	noisy := func(typical float64) []time.Duration {
		samples := make([]time.Duration, 31)
		for i := range samples {
			samples[i] = time.Duration(typical * (1 + 0.05*random.ExpFloat64()))
		}
		return samples
	}
	equal, faster := 0, 0
	for range 200 {
		if ClearlyFaster(noisy(1e5), noisy(1e5)) {
			equal++
		}
		if ClearlyFaster(noisy(0.9e5), noisy(1e5)) {
			faster++
		}
	}
	if equal > 0 || faster < 198 {
		t.Errorf("of 200, %d equal sizes and %d faster ones were accepted", equal, faster)
	}
}

// The target is a repeated resolve under a tenth of a launch.
func BenchmarkResolveAndLaunch(b *testing.B) {
	call, x := increment(b, &compute.Session{}, 1024)
	b.Run("resolve", func(b *testing.B) {
		for i := 0; b.Loop(); i++ {
			call.Range.Global[0] = 512 << (i & 1)
			if _, err := call.Choose(); err != nil {
				b.Fatal(err)
			}
		}
	})
	b.Run("launch", func(b *testing.B) {
		for b.Loop() {
			if err := call.Launch(); err != nil {
				b.Fatal(err)
			}
		}
		must(b, x.Device().Sync())
	})
}
