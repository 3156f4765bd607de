package opencl

import (
	"testing"

	"kiln/internal/driver"
)

// Only NVIDIA's driver needs this way, but any can take it.
func TestImageCopiesThroughTheHost(t *testing.T) {
	const rgba, signedInt32 = 0x10B5, 0x10D9
	d := openDevice(t)
	rows := keep(t, d, must(d.NewImage(driver.ImageLayout{ImageShape: driver.ImageShape{Width: 1, Layers: 2}, Order: rgba, ChannelType: signedInt32})))
	rows.(*memory).throughHost = true
	image, packed := driver.Region{Memory: rows, Size: 32}, upload(t, d, []int32{1, 2, 3, 4, 5, 6, 7, 8, 9, 10})
	ok(t, prepare(t, d, driver.Loop,
		&driver.Task{Kind: driver.CopyToImage, Dst: image, Src: part(packed, 2, 8)},
		&driver.Task{Kind: driver.CopyFromImage, Dst: part(packed, 1, 8), Src: image},
	).Run(2))
	expect(t, d, packed, 1, 4, 5, 6, 7, 8, 9, 10, 10, 10)
}
