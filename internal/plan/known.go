package plan

import (
	"encoding/binary"
	"maps"
	"slices"

	"kiln/internal/compile"
	"kiln/internal/driver"
	"kiln/internal/variant"
)

// widestAlignment is the most that a variant can make use of.
const widestAlignment = 16

// MaxParams is the most parameters that a kernel may have to get a variant.
const MaxParams = 64

// Known is what holds for some launches of one kernel, and so may be frozen into a variant.
type Known struct {
	// Range is zero if it differs between them.
	Range variant.Range
	Args  []KnownArg
}

// KnownArg is what holds for one argument.
type KnownArg struct {
	// Value, if Frozen, is an integer's bits or the size of a pointer's memory.
	Frozen bool
	Value  uint64
	Align  int
	Sharing
}

// Sharing says how a pointer lies to the earlier arguments, with a bit for each.
type Sharing struct {
	// Fetched marks a value that comes from memory.
	Null, Fetched  bool
	Same, Overlaps uint64
}

// Known returns all that holds for the one launch.
func (l *Launch) Known() Known {
	known := Known{Range: l.Range, Args: make([]KnownArg, len(l.Args))}
	for i := range l.Args {
		known.Args[i] = l.knownArg(i)
	}
	return known
}

func (l *Launch) knownArg(index int) (known KnownArg) {
	arg, param := &l.Args[index], &l.Kernel.Params[index]
	if param.Class == driver.ByValue {
		if arg.Fetched() {
			return KnownArg{Sharing: Sharing{Fetched: true}}
		}
		// Floats stay arguments: folding them could change how they are rounded.
		if known.Frozen = param.Elem != nil && param.Elem.Lanes == 1 && !param.Elem.Scalar.IsFloat(); known.Frozen {
			var bits [8]byte
			copy(bits[:], arg.Value)
			known.Value = binary.LittleEndian.Uint64(bits[:])
		}
		return known
	}
	known.Frozen, known.Value, known.Align, known.Null = true, uint64(arg.Size), alignmentOf(arg.Region), arg.Size == 0
	for i := range index {
		if other := &l.Args[i].Region; arg.Memory != nil && arg.Overlaps(*other) {
			if known.Overlaps |= 1 << i; other.Offset == arg.Offset {
				known.Same |= 1 << i
			}
		}
	}
	return known
}

func alignmentOf(r driver.Region) int {
	offset := r.Offset | widestAlignment
	return offset & -offset
}

// Covers reports whether all that is known holds for a launch too.
func (k *Known) Covers(l *Launch) bool {
	if k.Range != l.Range && (k.Range.Dims > 0 || l.Range.Local[0] == 0) { // no variant leaves its local size to the driver
		return false
	}
	for i := range k.Args {
		want, got := &k.Args[i], l.knownArg(i)
		if want.Frozen && want.Value != got.Value || want.Align > got.Align || want.Sharing != got.Sharing {
			return false
		}
	}
	return true
}

// SharesLike reports whether the arguments overlap in the same way, without which no variant can serve both.
func (k *Known) SharesLike(other *Known) bool {
	return slices.EqualFunc(k.Args, other.Args, func(a, b KnownArg) bool { return a.Sharing == b.Sharing })
}

// Common returns what holds for the launches of both. Its Sharing is that of k.
func (k *Known) Common(other *Known) Known {
	common := Known{Range: k.Range, Args: slices.Clone(k.Args)}
	if k.Range != other.Range {
		common.Range = variant.Range{}
	}
	for i, theirs := range other.Args {
		arg := &common.Args[i]
		if arg.Align = min(arg.Align, theirs.Align); !theirs.Frozen || arg.Value != theirs.Value {
			arg.Frozen, arg.Value = false, 0
		}
	}
	return common
}

// Changing marks, with a bit for each parameter, the integers that updates have changed. It is never modified.
type Changing map[*compile.Kernel]uint64

// After returns the marks once one launch has replaced another, and whether a variant made before still holds.
func (c Changing) After(old, updated *Launch) (_ Changing, holds bool) {
	marks := c[old.Kernel]
	holds = old.Range == updated.Range
	for i := range min(len(old.Args), MaxParams) {
		holds = holds && old.Args[i].Region == updated.Args[i].Region
		if old.Args[i].Value != nil && old.knownArg(i) != updated.knownArg(i) {
			marks |= 1 << i
		}
	}
	if marks == c[old.Kernel] {
		return c, holds
	}
	wider := Changing{}
	maps.Copy(wider, c)
	wider[old.Kernel] = marks
	return wider, false
}

// mostDistinct is how many variants one kernel may have in a plan. Past it, only what all its launches share is frozen.
const mostDistinct = 16

// Knowledge returns what a variant may rely on for each launch among some leaves.
func Knowledge(leaves []Entry, changing Changing) func(*Launch) Known {
	own := func(l *Launch) Known {
		known := l.Known()
		for i := range known.Args {
			if known.Args[i].Sharing = (Sharing{}); changing[l.Kernel]&(1<<i) != 0 {
				known.Args[i] = KnownArg{}
			}
		}
		return known
	}
	distinct, common := map[*compile.Kernel][]Known{}, map[*compile.Kernel]Known{}
	for _, leaf := range leaves {
		if leaf.Launch == nil || leaf.Element != nil || len(leaf.Launch.Args) > MaxParams {
			continue
		}
		kernel, known := leaf.Launch.Kernel, own(leaf.Launch)
		seen := distinct[kernel]
		if shared, any := common[kernel]; any {
			common[kernel] = known.Common(&shared)
		} else {
			common[kernel] = known
		}
		if len(seen) <= mostDistinct && !slices.ContainsFunc(seen, func(k Known) bool { return k.Range == known.Range && slices.Equal(k.Args, known.Args) }) {
			distinct[kernel] = append(seen, known)
		}
	}
	return func(l *Launch) Known {
		if len(distinct[l.Kernel]) > mostDistinct {
			return common[l.Kernel]
		}
		return own(l)
	}
}
