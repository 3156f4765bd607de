package meter

import (
	"encoding/binary"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"kiln/internal/driver"
)

// clocked is a back end on which a launch takes the microseconds in its first argument.
type clocked struct {
	driver.Device
	now     time.Duration
	order   []uint32 // of the launches
	timings int
}

func (d *clocked) Info() *driver.Info { return &driver.Info{Name: "clocked"} }
func (d *clocked) Finish() error      { return nil }

func (d *clocked) Submit(task *driver.Task) error {
	cost := binary.LittleEndian.Uint32(task.Args[0].Value)
	d.now, d.order = d.now+time.Duration(cost)*time.Microsecond, append(d.order, cost)
	return nil
}

func (d *clocked) Time(submit func() error) (time.Duration, error) {
	start := d.now
	d.timings++
	err := submit()
	return d.now - start, err
}

type loop struct {
	device *clocked
	tasks  []driver.Task
}

func (d *clocked) Prepare(s driver.Schedule) (driver.Replay, error) { return loop{d, s.Tasks}, nil }

func (l loop) Release() {}

func (l loop) Update(index int, launch *driver.Task) error {
	l.tasks[index] = launch.Clone()
	return nil
}

func (l loop) Run(times int) error {
	for i := range times * len(l.tasks) {
		_ = l.device.Submit(&l.tasks[i%len(l.tasks)])
	}
	return nil
}

type kernel struct {
	driver.Kernel
	info driver.KernelInfo
}

func (k *kernel) Info() *driver.KernelInfo { return &k.info }

func named(name string) *kernel { return &kernel{info: driver.KernelInfo{Name: name}} }

func (k *kernel) taking(microseconds int) driver.Task {
	value := binary.LittleEndian.AppendUint32(nil, uint32(microseconds))
	return driver.Task{Kernel: k, Args: []driver.Arg{{Value: value}}, Dims: 1, Global: [3]int{8, 1, 1}, Local: [3]int{4, 1, 1}}
}

func metered() (*clocked, *Device) {
	backend := &clocked{}
	d := New(backend, NewProfile(), nil)
	d.Guard, d.Await = func(work func() error) error { return work() }, d.Finish
	return backend, d
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestMeteringKeepsTheOrderAndCountsTruly(t *testing.T) {
	for seed := range uint64(30) {
		random, plain := rand.New(rand.NewPCG(seed, 0)), &clocked{}
		backend, d := metered()
		kernels := []*kernel{named("a"), named("b"), named("c")}
		// A launch's cost tells its kernel.
		anyOf := func(k int) driver.Task { return kernels[k].taking(3*[]int{1, 7, 2000}[random.IntN(3)] + k) }
		tasks := []driver.Task{anyOf(0), anyOf(1), anyOf(0)}
		want, _ := plain.Prepare(driver.Schedule{Tasks: slices.Clone(tasks)})
		got, _ := d.Prepare(driver.Schedule{Tasks: tasks})
		for range 500 {
			switch task := anyOf(random.IntN(3)); random.IntN(12) {
			case 0:
				_, err := d.Fence()
				must(t, err)
			case 1:
				task = anyOf(1)
				must(t, want.Update(1, &task))
				must(t, got.Update(1, &task))
			case 2, 3:
				times := 1 + random.IntN(20)
				must(t, want.Run(times))
				must(t, got.Run(times))
			default:
				must(t, plain.Submit(&task))
				must(t, d.Submit(&task))
				clear(task.Args[0].Value)
			}
		}
		must(t, d.Finish())
		if !slices.Equal(backend.order, plain.order) {
			t.Fatalf("seed %d: the launches ran in another order", seed)
		}
		for i, k := range kernels {
			var calls, nanoseconds float64
			for _, cost := range plain.order {
				if int(cost)%3 == i {
					calls, nanoseconds = calls+1, nanoseconds+1000*float64(cost)
				}
			}
			if r := d.profile.rows[rowKey{device: "clocked", name: k.info.Name}]; r.calls != calls || math.Abs(r.time/nanoseconds-1) > 1e-9 {
				t.Errorf("seed %d: %s has %v calls in %v ns, not %v in %v", seed, k.info.Name, r.calls, r.time, calls, nanoseconds)
			}
		}
	}
}

func TestLongRunsAreSeldomTimedAndTakeBoundedMemory(t *testing.T) {
	backend, d := metered()
	a, b := named("a"), named("b")
	r, _ := d.Prepare(driver.Schedule{Tasks: []driver.Task{a.taking(1), b.taking(3)}})
	for range 1000 {
		must(t, r.Run(1000))
		_, err := d.Fence()
		must(t, err)
	}
	must(t, d.Finish())
	if table := d.profile.String(); backend.timings > 1000 || !strings.Contains(table, "1000000    3.000 s   3.000 µs   75.0%  4") {
		t.Errorf("after %d timings:\n%s", backend.timings, table)
	}
	for cost := range 3 * mostSites {
		task := a.taking(cost)
		must(t, d.Submit(&task))
		_, err := d.Fence()
		must(t, err)
	}
	if len(d.sites) > mostSites+1 || len(d.held) > mostHeld {
		t.Errorf("%d sites and %d steps are held", len(d.sites), len(d.held))
	}
}

func TestOwnWorkIsLeftOutAndASplitLaunchIsOneCall(t *testing.T) {
	backend, d := metered()
	body, rest, trial := named("a").taking(5), named("a").taking(1), named("trial").taking(9)
	rest.Continues = true
	must(t, d.Submit(&body))
	must(t, d.Submit(&rest))
	must(t, d.Unmetered(func() error { return d.Submit(&trial) }))
	if table := d.profile.String(); !slices.Equal(backend.order, []uint32{5, 1, 9}) || strings.Contains(table, "trial") || !strings.Contains(table, " 1   6.000 µs") {
		t.Errorf("after %v:\n%s", backend.order, table)
	}
}
