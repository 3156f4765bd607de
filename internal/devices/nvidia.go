package devices

import (
	"kiln/internal/driver"
	"kiln/internal/driver/cuda"
)

// preferCUDA puts an NVIDIA GPU on the CUDA back end. Plain OpenCL gives the same
// results, so where CUDA fails the device still opens, with a warning.
func preferCUDA(candidate driver.Candidate, cacheDir string) driver.Candidate {
	if candidate.Info.Platform != driver.NVIDIA {
		return candidate
	}
	candidate, _ = cuda.Wrap(candidate, ProgramCache(cacheDir))
	return withWarning(candidate, func(opened *driver.Info) string {
		if opened.Backend == "cuda" {
			return ""
		}
		return "CUDA could not be started on " + opened.Name + ", so it runs through plain OpenCL, where launches and replays are slower" +
			"\nask for that with --device " + plainPrefix + "gpu to run without this warning"
	})
}
