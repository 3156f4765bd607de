package compute

import (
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

// noteIssued remembers a kernel, to name it if the work in flight fails.
func (q *queue) noteIssued(k *Kernel) {
	if k.issuedIn == q.epoch {
		return
	}
	k.issuedIn = q.epoch
	q.session.Launched = q.session.Launched || k.Name != probeKernel
	switch {
	case len(q.inFlight) == maxNamedKernels:
		q.inFlight = append(q.inFlight, "and others")
	case len(q.inFlight) < maxNamedKernels && !slices.Contains(q.inFlight, k.Name):
		q.inFlight = append(q.inFlight, k.Name)
	}
}

// explain adds the work in flight to a driver's error. A fault breaks the queue for good.
func (q *queue) explain(err error) error {
	if err == nil {
		return nil
	}
	if fault, ok := errors.AsType[*driver.Fault](err); ok {
		q.broken = &FaultError{Reason: fault.Reason, Kernels: slices.Clone(q.inFlight)}
		return q.broken
	}
	return fmt.Errorf("device work failed%s: %w", suspects(q.inFlight), err)
}
