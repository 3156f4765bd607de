package devices

import (
	"kiln/internal/driver"
	"kiln/internal/driver/cuda"
)

// preferCUDA puts each NVIDIA GPU in list on the CUDA back end.
func preferCUDA(list []driver.Candidate, cacheDir string) []driver.Candidate {
	for i := range list {
		list[i], _ = cuda.Wrap(list[i], ProgramCache(cacheDir))
	}
	return list
}
