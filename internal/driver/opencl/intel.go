package opencl

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"kiln/internal/clc"
	"kiln/internal/clc/pitfall"
	"kiln/internal/clsource"
	"kiln/internal/driver"
)

// The vectorizer of Intel's CPU runtime has two faults.
//
//  1. It runs the turns of a loop side by side even if an index wraps around, as in sum[i % 4] += x[i].
//  2. It runs work-items side by side, and may miss where two ways meet again if both have branches
//     of their own. A variable that each way set then has the first work-item's value in all of them.
//     Besides the forks in the source, it makes some by moving a test out of a loop (unswitching).

const (
	// Loops are not vectorized in a function that is to be small.
	plainLoops    = "#pragma clang attribute push(__attribute__((minsize)), apply_to = function)\n"
	plainLoopsEnd = "#pragma clang attribute pop\n"

	// Work-items are not vectorized in a kernel that claims to be written in vectors.
	plainItems = `#define vec_type_hint(type) vec_type_hint(uint4)
#define intel_vec_len_hint(length) vec_type_hint(uint4)
#define __kernel __kernel __attribute__((vec_type_hint(uint4)))
#define kernel __kernel
`
)

func (h *hardware) isIntelCPU() bool { return h.info.Platform == driver.Intel && h.isCPU() }

// configureIntel turns unswitching off, unless the user has chosen otherwise. The runtime has
// no build option for this. It reads the variable with its first context, and exits on an unknown option.
func configureIntel() {
	const name, option = "CL_CONFIG_LLVM_OPTIONS", "-unswitch-threshold="
	if chosen := os.Getenv(name); !strings.Contains(chosen, option) {
		_ = os.Setenv(name, strings.TrimSpace(chosen+" "+option+"0")) // it fails only for a malformed name
	}
}

// buildOnIntel takes each kernel that the vectorizer may spoil from a build that holds it back, and the rest from an ordinary one.
func (d *Device) buildOnIntel(source driver.Source) (*Program, error) {
	if source.Vetted || source.IL != nil {
		return d.buildProgram(source)
	}
	unit, err := clsource.Load(clsource.Request{Text: source.Text, Options: source.Options, ReadFile: os.ReadFile})
	var file *clc.File
	if err == nil {
		file, err = clc.Read(unit, &d.info)
	}
	if err != nil {
		return d.buildProgram(restrain(source, "1", "1"))
	}
	found := pitfall.Find(file)
	misread := "!(" + strings.Join(append(file.Assumed, "1"), " && ") + ")"
	if len(found.Forked)+len(found.Wrapping) == 0 {
		return d.buildProgram(restrain(source, misread, misread))
	}
	items := misread
	if len(found.Forked) > 0 {
		items = "1"
	}
	careful, err := d.buildProgram(restrain(source, "1", items))
	isSafe := func(k driver.Kernel) bool {
		return !slices.Contains(found.Forked, k.Info().Name) && !slices.Contains(found.Wrapping, k.Info().Name)
	}
	if err != nil || !slices.ContainsFunc(careful.kernels, isSafe) {
		return careful, err
	}
	p, err := d.buildProgram(restrain(source, misread, misread))
	if err != nil {
		careful.Release()
		return nil, err
	}
	return p.adopt(careful, func(own, _ driver.Kernel) bool { return !isSafe(own) }), nil
}

// restrain keeps the vectorizer from loops and from work-items, each if a condition for the preprocessor holds.
func restrain(source driver.Source, loops, items string) driver.Source {
	source.Text = fmt.Sprintf("#if %s\n#define __KILN_PLAIN_LOOPS__\n%s#endif\n#if %s\n%s#endif\n#line 1\n%s\n\n#ifdef __KILN_PLAIN_LOOPS__\n%s#endif",
		loops, plainLoops, items, plainItems, source.Text, plainLoopsEnd)
	return source
}
