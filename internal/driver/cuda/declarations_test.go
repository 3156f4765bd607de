package cuda

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"kiln/internal/testenv"
)

// TestDeclarationsMatchCUDAHeader builds one program against types.h and against the toolkit's cuda.h.
func TestDeclarationsMatchCUDAHeader(t *testing.T) {
	toolkit := filepath.Join(cmp.Or(os.Getenv("CUDA_HOME"), filepath.Dir(filepath.Dir(testenv.NVRTC(t).Path))), "include", "cuda.h")
	if _, err := os.Stat(toolkit); err != nil {
		t.Skip("the CUDA toolkit is not installed; CUDA_HOME names its folder")
	}
	own, err := os.ReadFile("types.h")
	if err != nil {
		t.Fatal(err)
	}
	facts := []string{"sizeof(CUgraphNodeParams)", "offsetof(CUgraphNodeParams, conditional)"}
	for _, constant := range regexp.MustCompile(`(CU\w+) = `).FindAllSubmatch(own, -1) {
		facts = append(facts, string(constant[1]))
	}
	for _, match := range regexp.MustCompile(`typedef struct \{([^}]*)\} (\w+);`).FindAllSubmatch(own, -1) {
		facts = append(facts, fmt.Sprintf("sizeof(%s)", match[2]))
		for _, field := range regexp.MustCompile(`(\w+)(\[\d+\])?[,;]`).FindAllSubmatch(match[1], -1) {
			facts = append(facts, fmt.Sprintf("offsetof(%s, %s)", match[2], field[1]))
		}
	}
	for _, match := range regexp.MustCompile(`typedef (?:int|unsigned(?: long long)?) ([^;]+);`).FindAllSubmatch(own, -1) {
		for name := range strings.SplitSeq(string(match[1]), ",") {
			facts = append(facts, fmt.Sprintf("sizeof(%s)", strings.TrimSpace(name)))
		}
	}
	program := "#include <stddef.h>\n#include <stdio.h>\nint main(void) {\n"
	for _, fact := range facts {
		program += fmt.Sprintf("printf(\"%s = %%ld\\n\", (long)%s);\n", fact, fact)
	}
	program += "}\n"
	// Declaring a function again with another type is an error. The assertion shows that it was declared before.
	const redeclare = `
		#include "functions.h"
		#define AGAIN(name, parameters, arguments) _Static_assert(sizeof &name, ""); CUresult name parameters;
		KILN_CUDA_FUNCTIONS(AGAIN)
		KILN_CUDA_NEWER_FUNCTIONS(AGAIN)`
	got, want := runC(t, "types.h", program), runC(t, toolkit, program+redeclare)
	for i, line := range want {
		if got[i] != line {
			t.Errorf("types.h has %s, cuda.h has %s", got[i], line)
		}
	}
}

func runC(t *testing.T, header, program string) []string {
	t.Helper()
	binary := filepath.Join(t.TempDir(), "facts")
	compile := exec.Command("cc", "-I.", "-include", header, "-x", "c", "-o", binary, "-")
	compile.Stdin = strings.NewReader(program)
	if log, err := compile.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, log)
	}
	output, err := exec.Command(binary).Output()
	if err != nil {
		t.Fatal(err)
	}
	return strings.Split(string(output), "\n")
}
