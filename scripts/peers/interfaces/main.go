// Command interfaces repeats the launches of launch.js from a Go loop, and prints the microseconds that one takes.
package main

import (
	"context"
	_ "embed"
	"fmt"
	"log"
	"os"
	"os/signal"
	"slices"
	"time"

	"kiln/runtime"
)

//go:embed launch.js
var script string

func must[T any](value T, err error) T {
	if err != nil {
		log.Panic(err)
	}
	return value
}

func main() {
	// Most programs pass a context that can end, which is the dearer case.
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	vm := must(runtime.New(runtime.Options{Device: os.Getenv("KILN_DEVICE"), CacheDir: runtime.DefaultCacheDir()}))
	defer vm.Close()

	must(vm.Eval(ctx, script))
	var sizes []int
	must(0, must(vm.Eval(ctx, "[items, launches, rounds]")).To(&sizes))
	items, launches, rounds := sizes[0], sizes[1], sizes[2]
	saxpy, x, y := must(vm.Get("saxpy")), must(vm.Get("x")), must(vm.Get("y"))

	var times []float64
	for range rounds {
		start := time.Now()
		for range launches {
			must(saxpy.Call(ctx, items, y, x, 2))
		}
		must(0, vm.Sync(ctx))
		times = append(times, time.Since(start).Seconds()*1e6/float64(launches))
	}
	slices.Sort(times)
	fmt.Printf("median=%g;\n", times[rounds/2])
}
