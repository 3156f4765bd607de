package optimize

import (
	"fmt"
	"slices"
	"strings"

	"kiln/internal/driver"
	"kiln/internal/plan"
)

// label tells a profile whose work each variant does, and why other kernels have none. It has the driver.
func (e *effort) label(leaves []plan.Entry) {
	for _, segment := range e.segments {
		members := leaves[segment.From:segment.To]
		if v := e.chosen(segment.Spec); v != nil && v.Kernel.Info().Origin == nil {
			v.Kernel.Info().Origin = originOf(v, members)
		} else if l := members[0].Launch; v == nil && l != nil && l.Kernel.Info.Origin != nil {
			if c := e.bySpec[segment.Spec]; c == nil {
				l.Kernel.Info.Origin.Reason = segment.Why
			} else if !c.spec.Repeats {
				l.Kernel.Info.Origin.Reason = c.Refusal
			}
		}
	}
}

func originOf(v *plan.Variant, members []plan.Entry) *driver.Origin {
	const mostNamed = 4
	origin := &driver.Origin{Repeats: v.Spec.Repeats}
	var names, done, facts []string
	for i, member := range members {
		name := "copy"
		if l := member.Launch; l != nil {
			name = l.Kernel.Name
			if own := l.Kernel.Info.Origin; own != nil {
				name, origin.Program, origin.Place = own.Name, own.Program, own.Place
			}
			if len(members) == 1 && !l.Kernel.Program.Vetted {
				facts = frozen(l, v, i)
			}
		} else if member.Tasks[0].Kind == driver.Fill {
			name = "fill"
		}
		if !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	if len(names) > mostNamed {
		names = append(names[:mostNamed-1], fmt.Sprint(len(names)-mostNamed+1, " more"))
	}
	if len(members) > 1 {
		done = append(done, fmt.Sprintf("%d calls fused", len(members)))
	}
	if v.Spec.Repeats {
		done = append(done, "fused across passes")
	}
	if facts != nil {
		done = append(done, "specialised for "+strings.Join(facts, ", "))
	}
	if done == nil {
		done = []string{"specialised"}
	}
	origin.Name, origin.Optimized = strings.Join(names, " + "), strings.Join(done, "; ")
	return origin
}
