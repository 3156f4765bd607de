// Package devices lists the machine's devices and chooses among them.
package devices

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"kiln/internal/cache"
	"kiln/internal/driver"
	"kiln/internal/driver/opencl"
	"kiln/internal/platform"
)

// plainPrefix on a selector asks for OpenCL itself where Kiln would use another back end.
const plainPrefix = "opencl:"

// UnavailableError means that there is no device to run on.
type UnavailableError struct{ Reason string }

func (e *UnavailableError) Error() string { return e.Reason }

// ExitCode is the process's status when no device is usable.
func (*UnavailableError) ExitCode() int { return 3 }

// ProgramCache returns the store of compiled code under a cache folder.
func ProgramCache(cacheDir string) *cache.Cache {
	if cacheDir == "" {
		return nil
	}
	return cache.Open(filepath.Join(cacheDir, "programs"))
}

// Found is the device that a selector names.
type Found struct {
	driver.Candidate
	// ID tells devices apart, even two of one model or two routes to one.
	ID string
}

// Find returns the device that a selector names.
func Find(selector, cacheDir string) (Found, error) {
	selector, plain := strings.CutPrefix(selector, plainPrefix)
	var all survey
	if selector == "" || selector == "gpu" {
		// An NVIDIA GPU outranks all others, so their drivers need not be loaded. discover reports any problem.
		all.list, _ = opencl.DiscoverNVIDIA()
	}
	if len(all.list) == 0 {
		var err error
		if all, err = discover(); err != nil {
			return Found{}, err
		}
	}
	index, err := all.choose(selector)
	if err != nil {
		return Found{}, err
	}
	list := all.list
	chosen, earlierTwins := list[index], 0
	for _, earlier := range list[:index] {
		if earlier.Info.Name == chosen.Info.Name && earlier.Info.Platform == chosen.Info.Platform {
			earlierTwins++
		}
	}
	if all.broken != nil && dependsOnOthers(selector) {
		chosen = withWarning(chosen, func(*driver.Info) string {
			return fmt.Sprintf("%v\nusing %s; give --device cpu or a name to run without this warning", all.broken, chosen.Info.Name)
		})
	}
	if !plain {
		chosen = preferCUDA(chosen, cacheDir)
	}
	return Found{chosen, fmt.Sprint(chosen.Info.Platform, chosen.Info.Name, earlierTwins, chosen.Info.Backend)}, nil
}

func discover() (survey, error) {
	list, err := opencl.Discover()
	if len(list) > 0 {
		return survey{list, err}, nil
	}
	reason := "no OpenCL device was found"
	if vendors := os.Getenv("OCL_ICD_VENDORS"); vendors != "" {
		reason += " (OCL_ICD_VENDORS limits the search to " + vendors + ")"
	}
	if err != nil {
		reason += ": " + err.Error()
	}
	return survey{}, &UnavailableError{reason + "\n" + platform.DriverAdvice}
}

// Choose returns the index of the best device that matches a selector: an index,
// "gpu", "cpu", or part of a device or platform name. The empty selector matches all.
func Choose(list []driver.Candidate, selector string) (int, error) {
	selector = strings.TrimPrefix(selector, plainPrefix)
	index, err := strconv.Atoi(selector)
	if err == nil && index >= 0 && index < len(list) {
		return index, nil
	}
	// A number of three digits or more can only be part of a name, as in "4090".
	byName := err != nil || index >= 100
	best := -1
	for i := range list {
		if byName && matches(&list[i].Info, selector) && (best < 0 || compare(&list[i].Info, &list[best].Info) > 0) {
			best = i
		}
	}
	if best >= 0 {
		return best, nil
	}
	var reason strings.Builder
	fmt.Fprintf(&reason, "no device matches %q; there are:", selector)
	for i, candidate := range list {
		fmt.Fprintf(&reason, "\n  %d  %s  %s (%s)", i, candidate.Info.Type, candidate.Info.Name, candidate.Info.Platform)
	}
	if strings.EqualFold(selector, "gpu") {
		reason.WriteString("\n" + platform.GPUAdvice)
	}
	return 0, &UnavailableError{reason.String()}
}

func matches(info *driver.Info, selector string) bool {
	selector = strings.ToLower(selector)
	names := info.Name + "\n" + info.Platform
	switch {
	case selector == "gpu" || selector == "cpu":
		return info.Type == selector
	case info.Platform == driver.PoCL:
		names += "\nPoCL"
	}
	return strings.Contains(strings.ToLower(names), selector)
}

// compare is positive if a makes the better default.
func compare(a, b *driver.Info) int {
	return cmp.Or(cmp.Compare(rank(a), rank(b)), cmp.Compare(a.ComputeUnits, b.ComputeUnits))
}

func rank(info *driver.Info) int {
	switch {
	case info.Simulated:
		return 0
	case info.Type == "gpu" && strings.Contains(info.Platform, "NVIDIA"):
		return 5
	case info.Type == "gpu" && !info.Integrated: // a card has fewer compute units than Intel counts in a processor
		return 4
	case info.Type == "gpu":
		return 3
	case info.Type == "cpu":
		return 2
	}
	return 1
}
