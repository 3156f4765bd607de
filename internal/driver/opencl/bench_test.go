package opencl

import (
	"fmt"
	"testing"

	"kiln/internal/driver"
)

func BenchmarkLaunch(b *testing.B) {
	const batch = 1000
	d := openDevice(b)
	launch := launchOf(build(b, d, testKernels)["add"], 1024, upload(b, d, make([]int32, 1024)), 1)
	launch.Local[0] = 256
	measure := func(name string, queueBatch func()) {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				queueBatch()
				ok(b, d.Finish())
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*batch), "ns/launch")
		})
	}
	tasks := make([]*driver.Task, batch)
	for i := range tasks {
		tasks[i] = launch
	}
	measure("immediate", func() {
		for _, task := range tasks {
			must(0, d.Submit(task))
		}
	})
	for _, mode := range d.Info().ReplayModes {
		replay := prepare(b, d, mode, tasks...)
		measure(string(mode), func() { must(0, replay.Run(1)) })
	}
}

// Every launch has its own arguments, and so its own kernel object.
func BenchmarkPrepare(b *testing.B) {
	d := openDevice(b)
	data := upload(b, d, []int32{0})
	for _, mode := range d.Info().ReplayModes {
		for _, count := range []int{10_000, 100_000} {
			b.Run(fmt.Sprint(mode, "/", count), func(b *testing.B) {
				for b.Loop() {
					program := must(d.Build(driver.Source{Text: testKernels}))
					add, plan := kernelsOf(program)["add"], driver.Schedule{Mode: mode}
					for i := range count {
						plan.Tasks = append(plan.Tasks, *launchOf(add, 1, data, i))
					}
					must(d.Prepare(plan)).Release()
					program.Release()
				}
			})
		}
	}
}

func BenchmarkLoad(b *testing.B) {
	d := openDevice(b)
	packed := must(keep(b, d, must(d.Build(driver.Source{Text: testKernels}))).Binary())
	for b.Loop() {
		must(d.Load(packed)).Release()
	}
}

func BenchmarkRead(b *testing.B) {
	d := openDevice(b)
	for _, size := range []int{4, 64 << 20} {
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			data, into := upload(b, d, make([]int32, size/4)), make([]byte, size)
			b.SetBytes(int64(size))
			for b.Loop() {
				must(0, d.Read(data, into))
			}
		})
	}
}
