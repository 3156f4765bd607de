package driver

import (
	"iter"
	"slices"
)

// Kind says what a task does.
type Kind uint8

// The kinds of task.
const (
	Launch        Kind = iota
	Copy               // Src to Dst: equal sizes, no overlap
	Fill               // Pattern over Dst
	CopyToImage        // tightly packed pixels in Src to the whole image Dst.Memory
	CopyFromImage      // the whole image Src.Memory to tightly packed pixels in Dst
)

// Region is a byte range of a buffer, or a whole image with its packed size.
type Region struct {
	Memory       Memory
	Offset, Size int
}

// Overlaps reports whether the two regions share a byte.
func (r Region) Overlaps(other Region) bool {
	return r.Memory == other.Memory && max(r.Offset, other.Offset) < min(r.Offset+r.Size, other.Offset+other.Size)
}

// Within returns size bytes of the region, from an offset into it.
func (r Region) Within(offset, size int) Region { return Region{r.Memory, r.Offset + offset, size} }

// Arg is a kernel argument. The parameter's Class says which field counts.
type Arg struct {
	// Region serves pointers and images; a nil Memory is a null pointer.
	// For a local pointer only Size is set.
	Region
	Value   []byte
	Sampler Sampler
	// Index, unless nil, holds a fetched value for as long as the launch is being queued.
	Index *Index
}

// Fetched reports whether a value is read from the Region when the launch runs, which never writes there.
// Only the length of Value then counts.
func (a *Arg) Fetched() bool { return a.Memory != nil && a.Value != nil }

// Task is one validated, non-empty unit of device work.
type Task struct {
	Kind Kind

	Kernel Kernel
	Args   []Arg
	// Past Dims, Global and Local hold 1 and Offset 0. Local divides Global;
	// an all-zero Local leaves the choice to the OpenCL driver.
	Dims                  int
	Global, Local, Offset [3]int
	// Shared is the bytes of local memory that each group gets beside its arguments; see Traits.
	Shared int

	// Continues marks the further parts of a split launch, and LocalSource says who chose Local. Only a profile reads them.
	Continues   bool
	LocalSource string

	Dst, Src Region
	// Pattern's length is a power of two up to 128 that divides Dst's offset and size.
	Pattern []byte
}

// Fetches reports whether an argument is fetched. A back end may wait for the device over such a task.
func (t *Task) Fetches() bool {
	for i := range t.Args {
		if t.Args[i].Fetched() {
			return true
		}
	}
	return false
}

// Prints reports whether the back end has seen that the task may print. It may wait for the device over such a task.
func (t *Task) Prints() bool { return t.Kind == Launch && t.Kernel.Info().Prints() }

// Strays reports whether the back end has seen that the task may reach memory other than its arguments.
func (t *Task) Strays() bool {
	return t.Kind == Launch && t.Kernel.Info().Analysis != nil && t.Kernel.Info().Analysis.Strays
}

// Written yields the arguments or the destination that the task may write, as far as its back end knows.
func (t *Task) Written() iter.Seq[Region] {
	return func(yield func(Region) bool) {
		if t.Kind != Launch {
			yield(t.Dst)
			return
		}
		info := t.Kernel.Info()
		for i, param := range info.Params {
			if info.Analysis != nil {
				param.ReadOnly = info.Analysis.ReadOnly[i]
			}
			if arg := &t.Args[i]; arg.Memory != nil && !arg.Fetched() && !param.ReadOnly && !yield(arg.Region) {
				return
			}
		}
	}
}

// CopyOf returns the task that copies between two regions.
func CopyOf(to, from Region) Task { return Task{Kind: Copy, Dst: to, Src: from} }

// Clone returns a task that shares no slice with t.
func (t *Task) Clone() Task {
	clone := *t
	clone.Pattern = slices.Clone(t.Pattern)
	clone.Args = CloneArgs(t.Args)
	return clone
}

// CloneAll returns tasks that share no slice with these.
func CloneAll(tasks []Task) []Task {
	clones := make([]Task, len(tasks))
	for i := range tasks {
		clones[i] = tasks[i].Clone()
	}
	return clones
}

// CloneArgs returns arguments that share no value with args.
func CloneArgs(args []Arg) []Arg {
	clones := slices.Clone(args)
	for i := range clones {
		clones[i].Value = slices.Clone(clones[i].Value)
	}
	return clones
}

// Mode is a way to replay a schedule.
type Mode string

// The replay modes.
const (
	Loop   Mode = "loop"
	Native Mode = "native"
	Graph  Mode = "graph"
)

// Schedule is a non-empty list of tasks to replay. A back end may keep its
// slices, and may change Tasks' elements in Update; the caller changes neither.
type Schedule struct {
	Mode  Mode
	Tasks []Task
	// After lists, for each task, the earlier ones that must finish first.
	// It is set in Graph mode only; other modes run the tasks in order.
	After [][]int
}

// Within returns the schedule of the tasks from first up to end.
func (s Schedule) Within(first, end int) Schedule {
	part := Schedule{Mode: s.Mode, Tasks: s.Tasks[first:end]}
	for i := first; i < end && s.After != nil; i++ {
		var after []int
		for _, earlier := range s.After[i] {
			if earlier >= first {
				after = append(after, earlier-first)
			}
		}
		part.After = append(part.After, after)
	}
	return part
}

// Has reports whether any task matches.
func (s Schedule) Has(matches func(*Task) bool) bool {
	for i := range s.Tasks {
		if matches(&s.Tasks[i]) {
			return true
		}
	}
	return false
}
