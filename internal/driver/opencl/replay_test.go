package opencl

import (
	"errors"
	"flag"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"kiln/internal/driver"
)

func TestRunsKeepQueueOrder(t *testing.T) {
	d := openDevice(t)
	mix := build(t, d, testKernels)["mix3"]
	eachMode(t, d, func(t *testing.T, mode driver.Mode) {
		out, zero := upload(t, d, []int32{0}), upload(t, d, []int32{0})
		var tasks []*driver.Task
		for salt := range nativeChunk + 3 {
			tasks = append(tasks, launchOf(mix, 1, out, zero, salt))
		}
		replay := prepare(t, d, mode, tasks...)
		var want int32
		for range 3 {
			ok(t, replay.Run(2))
			ok(t, d.Submit(launchOf(mix, 1, out, zero, -1)))
			for i := range 2 * len(tasks) {
				want = want*3 + int32(i%len(tasks))
			}
			want = want*3 - 1
		}
		expect(t, d, out, want)
	})
}

// The bits of CL_DEVICE_MUTABLE_DISPATCH_CAPABILITIES_KHR.
const (
	mutableOffset = 1 << iota
	mutableGlobalSize
	mutableLocalSize
	mutableArguments
)

const invalidOperation = -59

// mustPrepareAgain takes the result of an update, which may be refused only if the device cannot change those fields.
func mustPrepareAgain(t *testing.T, d *Device, mode driver.Mode, fields uint64, err error) bool {
	t.Helper()
	if mode != driver.Native || fields&^d.native.mutableFields == 0 {
		ok(t, err)
		return false
	}
	unused := d.native.mutableFields == 0 && d.info.Has("cl_khr_command_buffer_mutable_dispatch")
	if unused || !errors.Is(err, driver.ErrUnsupported) {
		t.Fatalf("changing fields %#x, of which the device has %#x, gave %v", fields, d.native.mutableFields, err)
	}
	return true
}

func TestUpdateLeavesQueuedRunsAndOtherCommands(t *testing.T) {
	d := openDevice(t)
	kernels := build(t, d, testKernels)
	rounds := 3_000_000
	if d.isOclgrind() {
		rounds = 10
	}
	for _, change := range []struct {
		fields        uint64
		items, amount int
		want          []int32
	}{{mutableArguments, 1, 100, []int32{4 + 101, 0}}, {mutableGlobalSize, 2, 1, []int32{4 + 2, 1}}} {
		eachMode(t, d, func(t *testing.T, mode driver.Mode) {
			data := upload(t, d, []int32{0, 0})
			one := launchOf(kernels["add"], 1, data, 1)
			replay := prepare(t, d, mode, one, one)
			ok(t, d.Submit(launchOf(kernels["spin"], 1, upload(t, d, []int32{1}), rounds))) // keeps the runs pending
			ok(t, replay.Run(2))
			changed := launchOf(kernels["add"], change.items, data, change.amount)
			err := replay.Update(1, changed)
			// PoCL 7.1 refuses to change a command buffer that is pending.
			refusedAsPending := d.info.Platform == driver.PoCL && hasStatus(err, invalidOperation) && errors.Is(err, driver.ErrUnsupported)
			if refusedAsPending || mustPrepareAgain(t, d, mode, change.fields, err) {
				replay = prepare(t, d, mode, one, changed)
			}
			ok(t, replay.Run(1))
			expect(t, d, data, change.want...)
		})
	}
}

func TestUpdateOfSizesWhenIdle(t *testing.T) {
	d := openDevice(t)
	k := build(t, d, "kernel void k(global int *out) { out[get_global_id(0)] = get_local_size(0); }")["k"]
	eachMode(t, d, func(t *testing.T, mode driver.Mode) {
		out := upload(t, d, make([]int32, 6))
		replay := prepare(t, d, mode, launchOf(k, 1, out))
		wider := launchOf(k, 4, out)
		wider.Local[0], wider.Offset[0] = 2, 1
		err := replay.Update(0, wider)
		if mustPrepareAgain(t, d, mode, mutableOffset|mutableGlobalSize|mutableLocalSize, err) {
			replay = prepare(t, d, mode, wider)
		}
		ok(t, replay.Run(1))
		expect(t, d, out, 0, 2, 2, 2, 2, 0)
	})
}

// model draws tasks over one buffer and applies them to a copy on the host.
type model struct {
	mix  driver.Kernel
	data driver.Region
	step int // ints between views
}

const modelViews = 24

func (m model) draw(t *rapid.T, kind driver.Kind) (*driver.Task, func([]int32)) {
	count := rapid.IntRange(1, 4*m.step).Draw(t, "count")
	to := rapid.IntRange(0, modelViews/2-4).Draw(t, "to") * m.step
	from := rapid.IntRange(modelViews/2, modelViews-4).Draw(t, "from") * m.step
	if rapid.Bool().Draw(t, "swap") {
		to, from = from, to
	}
	salt := rapid.IntRange(0, 2).Draw(t, "salt")
	dst, src := part(m.data, to, count), part(m.data, from, count)
	task := &driver.Task{Kind: kind, Dst: dst, Src: src, Pattern: bytesOf(int32(salt))}
	if kind == driver.Launch {
		task = launchOf(m.mix, count, dst, src, salt)
	}
	return task, func(host []int32) {
		for i := range count {
			host[to+i] = map[driver.Kind]int32{
				driver.Launch: host[to+i]*3 + host[from+i] + int32(salt),
				driver.Copy:   host[from+i],
				driver.Fill:   int32(salt),
			}[kind]
		}
	}
}

func TestEveryModeMatchesAModel(t *testing.T) {
	ok(t, flag.Set("rapid.seed", "1"))
	ok(t, flag.Set("rapid.nofailfile", "true"))
	d := openDevice(t)
	m := model{mix: build(t, d, testKernels)["mix3"]}
	m.step = max(1, m.mix.Info().ViewAlignment/4)
	host := make([]int32, modelViews*m.step)
	m.data = upload(t, d, host)
	eachMode(t, d, func(t *testing.T, mode driver.Mode) {
		rapid.Check(t, func(t *rapid.T) {
			for i := range host {
				host[i] = int32(i)
			}
			ok(t, d.Write(m.data, bytesOf(host)))
			kinds := rapid.SliceOfN(rapid.SampledFrom([]driver.Kind{driver.Launch, driver.Copy, driver.Fill}), 1, 8).Draw(t, "kinds")
			tasks, effects := make([]driver.Task, len(kinds)), make([]func([]int32), len(kinds))
			for i, kind := range kinds {
				task, effect := m.draw(t, kind)
				tasks[i], effects[i] = *task, effect
				ok(t, d.Submit(task))
				effect(host)
			}
			replay := must(d.Prepare(driver.Schedule{Mode: mode, Tasks: slices.Clone(tasks)}))
			replays := []driver.Replay{replay}
			for i, kind := range kinds {
				if kind == driver.Launch {
					task, effect := m.draw(t, kind)
					tasks[i], effects[i] = *task, effect
					if err := replay.Update(i, task); errors.Is(err, driver.ErrUnsupported) {
						replay = must(d.Prepare(driver.Schedule{Mode: mode, Tasks: slices.Clone(tasks)}))
						replays = append(replays, replay)
					} else {
						ok(t, err)
					}
				}
				ok(t, replay.Run(1))
				for _, effect := range effects {
					effect(host)
				}
			}
			got := download(d, m.data)
			for _, replay := range replays {
				replay.Release()
			}
			if !slices.Equal(got, host) {
				t.Fatalf("got %v, want %v", got, host)
			}
		})
	})
}

func TestUnknownRevisionsAreRefused(t *testing.T) {
	for revision, want := range map[version]bool{
		0: false, makeVersion(0, 9, 0): true, makeVersion(0, 9, 4): true, makeVersion(0, 9, 6): true,
		makeVersion(0, 9, 9): false, makeVersion(1, 0, 0): true, makeVersion(1, 1, 0): false,
	} {
		if knownRevision(revision) != want {
			t.Errorf("revision %#x: want %v", revision, want)
		}
	}
	if _, err := openDevice(t).Prepare(driver.Schedule{Mode: driver.Graph}); !errors.Is(err, driver.ErrUnsupported) {
		t.Errorf("graph mode gave %v", err)
	}
}
