package plan

import (
	"slices"

	"kiln/internal/compile"
	"kiln/internal/driver"
	"kiln/internal/variant"
)

// Sketch is a launch in a form that can be stored. It is enough to analyse, but not to run.
type Sketch struct {
	Range variant.Range
	Tasks int
	Args  []SketchedArg
}

// SketchedArg is an argument whose memory is a number, counted from 1.
type SketchedArg struct {
	Memory       sketchedMemory
	Offset, Size int
	Value        []byte
}

type sketchedMemory int

func (sketchedMemory) Release() {}

// Sketch returns the sketch of a launch.
func (n *Node) Sketch() *Sketch {
	args := n.Launch.Args
	s := &Sketch{Range: n.Launch.Range, Tasks: len(n.Tasks)}
	for _, arg := range args {
		first := slices.IndexFunc(args, func(other driver.Arg) bool { return other.Memory == arg.Memory && arg.Memory != nil })
		s.Args = append(s.Args, SketchedArg{sketchedMemory(first + 1), arg.Offset, arg.Size, arg.Value})
	}
	return s
}

// Node returns a launch of the kernel that is analysed as the sketched one was.
func (s *Sketch) Node(kernel *compile.Kernel) *Node {
	launch := &Launch{Kernel: kernel, Range: s.Range, Args: make([]driver.Arg, len(s.Args))}
	for i, arg := range s.Args {
		if launch.Args[i] = (driver.Arg{Region: driver.Region{Offset: arg.Offset, Size: arg.Size}, Value: arg.Value}); arg.Memory > 0 {
			launch.Args[i].Memory = arg.Memory
		}
	}
	return &Node{Tasks: make([]driver.Task, s.Tasks), Launch: launch}
}
