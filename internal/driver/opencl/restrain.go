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

// Loops are not vectorized in a function that is to be small.
const plainLoops = "#pragma clang attribute push(__attribute__((minsize)), apply_to = function)\n"

// findPitfalls also returns a condition for the preprocessor, which holds if the compiler sees other code than was read.
func (d *Device) findPitfalls(source driver.Source) (found pitfall.Kernels, misread string) {
	unit, err := clsource.Load(clsource.Request{Text: source.Text, Options: source.Options, ReadFile: os.ReadFile})
	if err != nil {
		return found, "1"
	}
	file, err := clc.Read(unit, &d.info)
	if err != nil {
		return found, "1"
	}
	return pitfall.Find(file), "!(" + strings.Join(append(file.Assumed, "1"), " && ") + ")"
}

// restrainLoops keeps the vectorizer from loops if a condition for the preprocessor holds.
func restrainLoops(source driver.Source, condition string) driver.Source {
	source.Text = fmt.Sprintf("#if %s\n#define __KILN_PLAIN_LOOPS__\n%s#endif\n#line 1\n%s\n\n#ifdef __KILN_PLAIN_LOOPS__\n#pragma clang attribute pop\n#endif\n",
		condition, plainLoops, source.Text)
	return source
}

// buildApart takes the kernels that are at risk from a build of the restrained source, and the rest from an ordinary one.
func (d *Device) buildApart(ordinary, restrained driver.Source, atRisk []string) (*Program, error) {
	if len(atRisk) == 0 {
		return d.buildProgram(ordinary)
	}
	careful, err := d.buildProgram(restrained)
	isSafe := func(k driver.Kernel) bool { return !slices.Contains(atRisk, k.Info().Name) }
	if err != nil || !slices.ContainsFunc(careful.kernels, isSafe) {
		return careful, err
	}
	p, err := d.buildProgram(ordinary)
	if err != nil {
		careful.Release()
		return nil, err
	}
	return p.adopt(careful, func(own, _ driver.Kernel) bool { return !isSafe(own) }), nil
}
