package testenv

import (
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"kiln/internal/driver/cuda/nvrtc"
)

var (
	ciToolkit = toolPath("nvrtc")
	findNVRTC = sync.OnceValue(func() *nvrtc.Compiler {
		if installed := nvrtc.At(ciToolkit); installed != nil {
			return installed
		}
		found, _ := nvrtc.Find()
		return found
	})
)

// NVRTC returns the compiler for CUDA C, which needs no GPU.
func NVRTC(t testing.TB) *nvrtc.Compiler {
	t.Helper()
	if findNVRTC() == nil {
		Missing(t, "NVRTC")
	}
	return findNVRTC()
}

// Assemble fails a test unless NVIDIA's assembler accepts some PTX for sm_90.
func Assemble(t testing.TB, text string) {
	t.Helper()
	assembler := filepath.Join(ciToolkit, "bin", "ptxas")
	if _, err := exec.LookPath(assembler); err != nil {
		Missing(t, "ptxas")
	}
	command := exec.Command(assembler, "-arch=sm_90", "-o", filepath.Join(t.TempDir(), "code"), "-")
	command.Stdin = strings.NewReader(text)
	if log, err := command.CombinedOutput(); err != nil {
		t.Fatalf("ptxas: %v\n%s", err, log)
	}
}
