package nvrtc

import (
	_ "embed" // for standard.h
	"fmt"
	"strings"
)

//go:embed standard.h
var standardHeader string

// standardHeaders stands in for the headers of C that kernels include. NVRTC
// has their functions built in, but neither the files nor their types and macros.
func standardHeaders() (names, texts []string) {
	const shared = "kiln_standard.h"
	names, texts = []string{shared}, []string{standardHeader}
	for name := range strings.FieldsSeq("assert float limits math stdbool stddef stdint stdio stdlib string") {
		text := fmt.Sprintf("#define KILN_WANTS_%s\n#include <%s>\n", strings.ToUpper(name), shared)
		names, texts = append(names, name+".h", "c"+name), append(texts, text, text)
	}
	// These declare the host's side, and what NVRTC declares by itself.
	for name := range strings.FieldsSeq("cuda.h cuda_runtime.h cuda_runtime_api.h device_launch_parameters.h device_functions.h") {
		names, texts = append(names, name), append(texts, "")
	}
	return names, texts
}
