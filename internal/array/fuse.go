package array

import (
	"slices"

	"kiln/internal/compute"
)

// Limits on a fused kernel.
const (
	// Every device takes 1,024 bytes of arguments, and none of these has more than 8.
	maxArguments = 1024/8 - 1
	maxSteps     = 128
	// maxOperations keeps builds short. An inexact function expands to a whole routine, and counts for more.
	maxOperations = 2048
	inexactCost   = 16
)

// Fuse merges the first recorded expressions, if several can share a kernel.
func (s *step) Fuse(run []*compute.Command) (*compute.Command, int, error) {
	var b batch
	count := b.gather(run)
	if count == 1 {
		return nil, 1, nil
	}
	fused, err := s.library.device.Capture(func() error { return s.library.launch(&b) })
	if err != nil {
		return nil, 0, err
	}
	return fused[0], count, nil
}

// gather adds as many of the first ops as fit, and returns how many it has dealt with: at least one.
func (b *batch) gather(run []*compute.Command) int {
	operations := 0
	for _, op := range run {
		s, isStep := op.Fuser.(*step)
		if !isStep || !s.fusible() {
			break
		}
		if operations += s.cost(); len(b.steps) > 0 && (operations > maxOperations || !b.admits(s)) {
			break
		}
		b.add(*s)
	}
	return max(1, len(b.steps))
}

// fusible reports whether the step gives the same bytes in any kernel. A CPU's compiler may call
// another version of an inexact function when it vectorizes differently, or fold it on the host.
// PTX has one version of each, and formulas hide their inexact functions' arguments from it.
func (s *step) fusible() bool { return s.formula.Inexact == 0 || s.library.quirks.InlinePTX }

func (s *step) cost() int { return s.formula.Operations + inexactCost*s.formula.Inexact }

// admits reports whether a step may follow the batch's with no wait for other work-items.
func (b *batch) admits(s *step) bool {
	arguments := len(b.slots) + b.numbers + len(s.operands) + 1
	if s.out.Length != b.length() || len(b.steps) == maxSteps || arguments > maxArguments {
		return false
	}
	return !slices.ContainsFunc(b.slots, func(used slot) bool {
		return clash(used.Buffer, s.out) || used.written && slices.ContainsFunc(s.operands, func(o Operand) bool {
			return o.Buffer != nil && clash(used.Buffer, o.Buffer)
		})
	})
}
