package runtime_test

import (
	"strings"
	"testing"

	"kiln/runtime"
)

func TestMatricesPrintAsRowsAndColumns(t *testing.T) {
	const counting = `const counting = (...shape) => gpu.from(Int32Array.from({ length: shape.reduce((a, b) => a * b) }, (_, i) => i)).reshape(shape);`
	for code, want := range map[string]string{
		`console.log(gpu.from([[1, -2.5], [300, 4]]))`: "Buffer float[2, 2]\n[[  1, -2.5],\n [300,    4]]",
		`console.log(counting(2, 3).permute(1, 0))`:    "Buffer int[3, 2]\n[[0, 3],\n [1, 4],\n [2, 5]]",
		`console.log(counting(2, 1, 2))`:               "Buffer int[2, 1, 2]\n[[[0, 1]],\n\n [[2, 3]]]",
		`console.log(counting(2, 50))`:                 "Buffer int[2, 50]\n[[ 0,  1,  2, …, 47, 48, 49],\n [50, 51, 52, …, 97, 98, 99]]",
		`console.log(counting(30, 1))`:                 "Buffer int[30, 1]\n[[ 0],\n [ 1],\n [ 2],\n …,\n [27],\n [28],\n [29]]",
		`console.dir(counting(1, 14))`:                 "Buffer int[1, 14]\n[[0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13]]",
		`console.log(String(counting(2, 2)))`:          "Buffer int[2, 2] [0, 1, 2, 3]",
		`console.table(counting(2, 3), [2])`:           "┌─────────┬───┐\n│ (index) │ 2 │\n├─────────┼───┤\n│ 0       │ 2 │\n│ 1       │ 5 │\n└─────────┴───┘",
	} {
		vm, output := newVM(t, runtime.Options{})
		if err := vm.Run(t.Context(), "test", counting+code); err != nil {
			t.Fatal(err)
		}
		if got := strings.TrimSuffix(output.String(), "\n"); got != want {
			t.Errorf("%s printed\n%s\nwant\n%s", code, got, want)
		}
	}
}
