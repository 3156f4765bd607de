package optimize

import (
	"fmt"
	"slices"
	"strings"

	"kiln/internal/driver"
	"kiln/internal/plan"
)

// AsWritten starts the description of a command to which nothing was done.
const AsWritten = "as written: "

// Describe says what was done to an entry and, where nothing was, why not.
func (r *Recording) Describe(entry int) string {
	const passes = "fused across the passes of run(times)"
	switch once := r.describeOnce(entry); {
	case r.looping.Load() == nil:
		return once
	case strings.HasPrefix(once, AsWritten):
		return passes
	default:
		return once + "; " + passes
	}
}

func (r *Recording) describeOnce(entry int) string {
	f := r.described()
	switch {
	case f == nil && r.once.phase.Load() == cold:
		return AsWritten + "it has not run for long enough to repay a variant"
	case f == nil:
		return AsWritten + "its variant is not ready yet"
	case len(f.segments) == 0:
		return AsWritten + "no variant could be prepared"
	}
	var parts []string
	for leaf := r.leavesOf(entry); leaf < len(r.leaves) && r.leaves[leaf].First == entry; leaf++ {
		at := f.segmentOf(leaf)
		if part := r.describeLeaf(leaf, &f.segments[at], f.variants[at]); len(parts) == 0 || f.variants[at] != nil && !slices.Contains(parts, part) {
			parts = append(parts, part)
		}
	}
	if len(parts) == 0 {
		return AsWritten + "it has no work to do"
	}
	return strings.Join(parts, "; ")
}

func (r *Recording) describeLeaf(leaf int, segment *plan.Segment, v *plan.Variant) string {
	var parts []string
	if v == nil {
		parts = append(parts, AsWritten+segment.Why)
	} else if commands := r.Commands[r.leaves[segment.From].First : r.leaves[segment.To-1].Last+1]; len(commands) > 1 {
		parts = append(parts, fmt.Sprintf("fused: commands %d to %d are one kernel", max(0, slices.Min(commands)), slices.Max(commands)))
	}
	if l := r.leaves[leaf].Launch; v != nil && l != nil && !l.Kernel.Program.Vetted {
		parts = append(parts, "specialised for "+strings.Join(frozen(l, v, leaf-segment.From), ", "))
	}
	if v != nil && v.Range.Dims > 0 {
		items := v.Shape.Items
		parts = append(parts, fmt.Sprintf("groups of %v", v.Range.Local[:v.Range.Dims]))
		if count := items[0] * items[1] * items[2]; count > 1 {
			parts[len(parts)-1] += fmt.Sprintf(", with %d work-items in each one", count)
		}
	}
	if segment.Apart != "" && leaf == segment.To-1 {
		parts = append(parts, "not fused with the next: "+segment.Apart)
	}
	return strings.Join(parts, "; ")
}

// frozen lists what a variant relies on for one of its steps.
func frozen(l *plan.Launch, v *plan.Variant, index int) (facts []string) {
	step := &v.Spec.Steps[index]
	if step.Range.Dims > 0 {
		facts = append(facts, "its range")
	}
	for i, p := range l.Kernel.Params {
		if arg := step.Args[i]; p.Class == driver.ByValue && arg.Frozen && p.Elem.Scalar.IsSigned() {
			facts = append(facts, fmt.Sprint(p.Name, " = ", p.Elem.Scalar.Int(arg.Value)))
		} else if p.Class == driver.ByValue && arg.Frozen {
			facts = append(facts, fmt.Sprint(p.Name, " = ", p.Elem.Scalar.Uint(arg.Value)))
		}
	}
	return append(facts, "how its buffers overlap")
}
