package bench

import (
	"kiln/internal/clsource"
	"kiln/internal/cltype"
	"kiln/internal/compute"
	"kiln/internal/driver"
)

// The sweep only reads. A fill would leave dirty lines for the timed kernel to write
// back, and on a CPU may bypass the cache altogether.
const sweepSource = `
kernel void evict_cache(global uint4 *words) {
  global uint4 *word = words + get_global_id(0);
  uint4 value = *word;
  if ((value.x | value.y | value.z | value.w) == 0) word->x = 1;
}`

const sweepBytesPerItem = 16

// beyondCache is a size that the device's caches cannot hold, in whole MiB.
func beyondCache(info *driver.Info) int {
	const mebibyte = 1 << 20
	size := 2 * info.CacheSize
	if info.Type == "gpu" && size > 0 {
		// GPU drivers report an inner level: NVIDIA's OpenCL gives 4 MiB for a chip with 50.
		size = max(size, 256*mebibyte)
	}
	return max(1, min(size, info.MaxAllocation, info.Memory/16)/mebibyte) * mebibyte
}

// largeBuffer is filled, since a CPU maps every untouched page to the same memory.
func largeBuffer(device *compute.Device) (*compute.Buffer, error) {
	buffer, err := device.NewScratch(cltype.UInt.Type(), beyondCache(device.Info())/4)
	if err != nil {
		return nil, err
	}
	return buffer, buffer.Fill([]byte{1, 2, 3, 4})
}

// newEvictor returns a function that fills the device's caches with other data.
func newEvictor(device *compute.Device) (func() error, error) {
	program, err := device.Compile(clsource.Request{Text: sweepSource})
	if err != nil {
		return nil, err
	}
	buffer, err := largeBuffer(device)
	if err != nil {
		return nil, err
	}
	return func() error {
		return program.Kernel("evict_cache").Run(compute.Range1(buffer.Bytes()/sweepBytesPerItem), buffer)
	}, nil
}

// measureCopyBandwidth returns the GB/s, read plus written, of a copy that misses the caches.
func measureCopyBandwidth(device *compute.Device) (float64, error) {
	var buffers [2]*compute.Buffer
	for i := range buffers {
		buffer, err := largeBuffer(device)
		if err != nil {
			return 0, err
		}
		defer buffer.Release()
		buffers[i] = buffer
	}
	result := &Result{Status: StatusOK}
	s := sampler{
		device:   device,
		settings: Settings{MinTime: warmUpTime / 2, MaxTime: warmUpTime, Noise: Defaults.Noise},
		subjects: []*subject{{result: result, call: func() error { return buffers[0].Copy(buffers[1]) }}},
		failed:   func(_ *Result, err error) error { return err },
	}
	if err := s.run(); err != nil {
		return 0, err
	}
	return 2 * float64(buffers[0].Bytes()) / median(result.Time().Samples), nil
}
