package opencl

import (
	"testing"

	"kiln/internal/driver"
)

// The kernels are right at any offset, so any driver can check them on a small buffer.
func TestFarKernels(t *testing.T) {
	d := openDevice(t)
	if d.isOclgrind() {
		t.Skip("an interpreter takes too long over their work-items")
	}
	data := upload(t, d, make([]int32, 16))
	for _, transfer := range []driver.Task{
		{Kind: driver.Fill, Dst: part(data, 4, 4), Pattern: bytesOf([]int32{1, 2})},
		{Kind: driver.Fill, Dst: part(data, 1, 2), Pattern: bytesOf(int32(7))},
		{Kind: driver.Copy, Dst: part(data, 8, 4), Src: part(data, 0, 4)},
		{Kind: driver.Copy, Dst: part(data, 12, 3), Src: part(data, 5, 3)},
	} {
		launch := must(d.far.launchFor(d, &transfer))
		ok(t, d.Submit(&launch))
	}
	expect(t, d, data, 0, 7, 7, 0, 1, 2, 1, 2, 0, 7, 7, 0, 2, 1, 2, 0)
}
