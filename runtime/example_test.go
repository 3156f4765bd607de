package runtime_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"time"

	"kiln/runtime"
)

func must[T any](value T, err error) T {
	if err != nil {
		log.Panic(err)
	}
	return value
}

// A script's function runs a kernel over a Go slice.
func Example() {
	ctx := context.Background()
	vm := must(runtime.New(runtime.Options{}))
	defer vm.Close()

	square := must(vm.Eval(ctx, `
		const { square } = gpu.compile("kernel void square(global float *a) { size_t i = get_global_id(0); a[i] *= a[i]; }");
		(data) => {
			using buffer = gpu.from(data);
			square(buffer.length, buffer);
			buffer.read(data);
		}`))
	data := []float32{1, 2, 3}
	must(square.Call(ctx, data))
	fmt.Println(data)
	// Output: [1 4 9]
}

// Go drives the device itself, with no script.
func ExampleValue_CallMethod() {
	ctx := context.Background()
	vm := must(runtime.New(runtime.Options{}))
	defer vm.Close()

	gpu := must(vm.Get("gpu"))
	program := must(gpu.CallMethod(ctx, "compile", "kernel void add(global int *a, int n) { a[get_global_id(0)] += n; }"))
	buffer := must(gpu.CallMethod(ctx, "from", []int32{1, 2, 3}))
	must(must(program.Get("add")).Call(ctx, 3, buffer, 10))

	var result []int32
	err := must(buffer.CallMethod(ctx, "read")).To(&result)
	fmt.Println(result, err)
	// Output: [11 12 13] <nil>
}

func ExampleVM_AddModule() {
	vm := must(runtime.New(runtime.Options{Stdout: os.Stdout, NoFiles: true}))
	defer vm.Close()

	err := vm.AddModule("sensors", map[string]any{
		"sample": func(count int) []float32 { return make([]float32, count) },
	})
	if err == nil {
		err = vm.Run(context.Background(), "report", `import { sample } from "sensors"; console.log(sample(2));`)
	}
	fmt.Println(err)
	// Output:
	// Float32Array(2) [ 0, 0 ]
	// <nil>
}

func ExampleVM_Run_timeLimit() {
	vm := must(runtime.New(runtime.Options{}))
	defer vm.Close()

	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Millisecond)
	defer cancel()
	err := vm.Run(ctx, "spin", "for (;;) {}")
	fmt.Println(errors.Is(err, context.DeadlineExceeded))
	// Output: true
}
