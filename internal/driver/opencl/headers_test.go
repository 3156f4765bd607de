package opencl

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"
)

const khronosHeaders = `
#define CL_TARGET_OPENCL_VERSION 310
#define CL_ENABLE_BETA_EXTENSIONS
#include <stddef.h>
#include <CL/cl_icd.h>
#define SAME(a, b) _Static_assert((a) == (b), #a);
`

func compileC(source string) (string, error) {
	compiler := exec.Command("cc", "-fsyntax-only", "-w", "-x", "c", "-")
	compiler.Stdin = strings.NewReader(source)
	output, err := compiler.CombinedOutput()
	return string(output), err
}

// The headers may be older than cl.h. Set CPATH to check against another copy.
func TestDeclarationsMatchKhronosHeaders(t *testing.T) {
	if _, err := compileC(khronosHeaders); err != nil {
		t.Skip("Khronos's headers are not installed")
	}
	ours, err := os.ReadFile("cl.h")
	if err != nil {
		t.Skip("not run from the source folder")
	}
	var checks strings.Builder
	assert := func(condition, format string, args ...any) {
		fmt.Fprintf(&checks, "#if %s\n%s\n#endif\n", condition, fmt.Sprintf(format, args...))
	}
	find := func(pattern, text string) [][]string {
		return regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1)
	}

	for _, constant := range find(`#define (CL_\w+) (\S+)`, string(ours)) {
		assert("1", "SAME(%s, %s)", constant[1], constant[2])
	}
	for status, name := range statusNames {
		assert("defined "+name, "SAME(%s, %d)", name, status)
	}
	needs := map[string]string{
		"clGetKernelSuggestedLocalWorkSize": "defined CL_VERSION_3_1",
		"cl_mutable_dispatch_config_khr":    "!defined CL_STRUCTURE_TYPE_MUTABLE_BASE_CONFIG_KHR",
	}
	for _, slot := range find(`#define SLOT_(\w+) (\d+)`, string(ours)) {
		assert(cmp.Or(needs[slot[1]], "1"), "SAME(offsetof(cl_icd_dispatch, %s), %s * sizeof(void *))", slot[1], slot[2])
	}
	for _, layout := range find(`typedef struct \{([^}]*)\} kiln_(\w+);`, string(ours)) {
		name, condition := layout[2], cmp.Or(needs[layout[2]], "1")
		assert(condition, "SAME(sizeof(%s), sizeof(kiln_%[1]s))", name)
		for _, field := range find(`(\w+)(\[\d+\])?;`, layout[1]) {
			assert(condition, "SAME(offsetof(%s, %s), offsetof(kiln_%[1]s, %[2]s))", name, field[1])
		}
	}

	types := regexp.MustCompile(`#define (CL|SLOT)_.*`).ReplaceAllString(string(ours), "")
	assert("defined CL_ICD2_TAG_KHR", "SAME(CL_ICD2_TAG_KHR, KILN_ICD2_TAG)")
	if output, err := compileC(khronosHeaders + types + checks.String()); err != nil {
		t.Error(output)
	}
}

func TestEverySlotCanBeFoundByName(t *testing.T) {
	slots, err := os.ReadFile("cl.h")
	if err != nil {
		t.Skip("not run from the source folder")
	}
	names := string(must(os.ReadFile("dispatch.c")))
	for _, slot := range regexp.MustCompile(`#define SLOT_(\w+)`).FindAllStringSubmatch(string(slots), -1) {
		if tag := slot[1] == "clGetPlatformIDs" || slot[1] == "clUnloadCompiler"; !tag && !strings.Contains(names, "NAME("+slot[1]+")") {
			t.Errorf("dispatch.c does not name %s", slot[1])
		}
	}
}
