package queue

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"kiln/internal/driver"
)

const maxNamedKernels = 32

// FaultError reports a crashed kernel. The device is unusable afterwards.
type FaultError struct {
	Reason  string
	Kernels []string // those that were in flight
}

func (e *FaultError) Error() string {
	return fmt.Sprintf("device fault%s: %s\nRun the script with --check to find the access and its line.", suspects(e.Kernels), e.Reason)
}

// ExitCode is the process's status for a device fault.
func (*FaultError) ExitCode() int { return 70 }

func suspects(kernels []string) string {
	switch len(kernels) {
	case 0:
		return ""
	case 1:
		return " in kernel " + kernels[0]
	}
	return " in one of the kernels " + strings.Join(kernels, ", ")
}

// withKernel adds to a set of kernels that a failure would name.
func withKernel(kernels []driver.Kernel, k driver.Kernel) []driver.Kernel {
	if k == nil || len(kernels) > maxNamedKernels || slices.Contains(kernels, k) {
		return kernels
	}
	return append(kernels, k)
}

func (q *Queue) namesInFlight() (names []string) {
	for i, k := range q.inFlight {
		if i == maxNamedKernels {
			return append(names, "and others")
		}
		if name := cmp.Or(k.Info().StandsFor, k.Info().Name); !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

// NoteFault takes the result of a driver call that was made past the queue. Any may report
// a fault, which then names the kernels in flight and breaks the queue for good.
func (q *Queue) NoteFault(err error) error {
	if fault, ok := errors.AsType[*driver.Fault](err); ok {
		q.broken = &FaultError{Reason: fault.Reason, Kernels: q.namesInFlight()}
		return q.broken
	}
	return err
}

// explain adds the work in flight to the error of queued work.
func (q *Queue) explain(err error) error {
	if err = q.NoteFault(err); err == nil || errors.Is(err, q.broken) {
		return err
	}
	return fmt.Errorf("device work failed%s: %w", suspects(q.namesInFlight()), err)
}
