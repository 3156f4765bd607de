package plan

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"kiln/internal/compile"
	"kiln/internal/driver"
	"kiln/internal/variant"
)

// fake stands for a kernel (to, from, n) that sets to[i] from from[i + shift]. Its name says what else it does.
type fake string

func (f fake) ID() string { return string(f) }

func (f fake) Footprint(l *variant.Launch) variant.Footprint {
	if f == "print" {
		return variant.Footprint{Obstacle: "it prints"}
	}
	footprint := variant.Footprint{Uses: make([]variant.Use, len(l.Args))}
	at := l.Range.GlobalID(0).Add(l.Range.GlobalID(1).Scale(int64(l.Range.Global[0]))).Scale(4)
	footprint.Uses[0] = variant.Access(at, 4, l.Range.Box(), true)
	switch f {
	case "shift":
		at = at.Add(variant.Constant(4))
	case "barrier":
		footprint.Cooperation = "it has a barrier"
	}
	if l.Args[1].Class == driver.GlobalPointer {
		footprint.Uses[1] = variant.Access(at, 4, l.Range.Box(), false)
	}
	return footprint
}

type fakeReader struct{}

func (fakeReader) Read(k *compile.Kernel) (variant.Kernel, error) { return fake(k.Name), nil }
func (fakeReader) ReadText(source string) (variant.Kernel, error) { return fake(source), nil }

const bufferBytes = 4 * 64

// chain returns leaves that each write a buffer from that of the one before.
func chain(names ...string) (leaves []Entry) {
	kernels := map[string]*compile.Kernel{}
	for i, name := range names {
		to, from := span((i+1)%8, 0, bufferBytes), span(i%8, 0, bufferBytes)
		node := &Node{Tasks: []driver.Task{driver.CopyOf(to, from)}}
		if leaves = append(leaves, Entry{node, i, i}); name == "copy" {
			node.Element = MoveElement(&node.Tasks[0], 4)
			continue
		}
		if kernels[name] == nil {
			kernels[name] = newKernel(name)
		}
		node.Launch = newLaunch(kernels[name], to, from, 1)
		node.Tasks[0] = driver.Task{Args: node.Launch.Args}
	}
	return leaves
}

func passOver(leaves []Entry, accept func(*variant.Spec) error) *Pass {
	return &Pass{fakeReader{}, Knowledge(leaves, nil), func(spec *variant.Spec) (*variant.Spec, error) {
		if err := accept(spec); err != nil {
			return nil, err
		}
		return spec, nil
	}}
}

func acceptAll(*variant.Spec) error { return nil }

// outline gives each segment's length, negated if it has no variant.
func outline(segments []Segment) (lengths []int) {
	for _, s := range segments {
		if lengths = append(lengths, s.To-s.From); s.Spec == nil {
			lengths[len(lengths)-1] *= -1
		}
	}
	return lengths
}

func TestSegments(t *testing.T) {
	for names, want := range map[string][]int{
		"map map map":         {3},
		"copy map copy":       {3}, // the copies take the launch's two dimensions
		"copy":                {-1},
		"shift map shift map": {2, 2},
		"map print map map":   {1, -1, 2},
		"map barrier map":     {1, 1, 1},
		strings.Repeat("map ", 2*variant.MaxSteps+2): {variant.MaxSteps, variant.MaxSteps, 2},
	} {
		leaves := chain(strings.Fields(names)...)
		pass := passOver(leaves, acceptAll)
		segments := pass.Segments(leaves)
		if got := outline(segments); !slices.Equal(got, want) {
			t.Errorf("%.40s: %v, want %v", names, got, want)
		}
		for _, s := range segments {
			if prints := strings.Fields(names)[s.From] == "print"; s.Contained == prints || (s.Spec == nil) == (s.Why == "") {
				t.Errorf("%.40s: %+v", names, s)
			}
		}
		if repeats := pass.Repeating(leaves) != nil; repeats != (len(want) == 1) {
			t.Errorf("%.40s: passes are fused: %v", names, repeats)
		}
	}
}

func TestRefusedRunsAreShortened(t *testing.T) {
	leaves := chain("map", "map", "map", "map", "odd", "map", "map")
	segments := passOver(leaves, func(spec *variant.Spec) error {
		if slices.ContainsFunc(spec.Steps, func(s variant.Step) bool { return s.Kernel.ID() == "odd" }) {
			return errors.New("refused")
		}
		return nil
	}).Segments(leaves)
	if got := outline(segments); !slices.Equal(got, []int{4, -1, 2}) || segments[0].Apart != "refused" || segments[1].Why != "refused" {
		t.Errorf("%v from %+v", got, segments)
	}
}

func TestRefusalsCostLittleForEachLeaf(t *testing.T) {
	leaves, gathered := chain(slices.Repeat([]string{"map"}, 10_000)...), 0
	passOver(leaves, func(spec *variant.Spec) error { gathered += len(spec.Steps); return errors.New("refused") }).Segments(leaves)
	if gathered > 10*len(leaves) {
		t.Errorf("%d steps were gathered for %d leaves", gathered, len(leaves))
	}
}

func TestVariantTakesTheWidestOfEqualPointers(t *testing.T) {
	leaves := chain("map", "map")
	leaves[1].Launch.Args[1].Size += 64
	v := &Variant{Spec: passOver(leaves, acceptAll).Segments(leaves)[0].Spec}
	want := []driver.Arg{{Region: span(1, 0, bufferBytes+64)}, {Region: span(0, 0, bufferBytes)}, {Region: span(2, 0, bufferBytes)}}
	if tasks := v.Node(leaves).Tasks; len(tasks) != 1 || !reflect.DeepEqual(tasks[0].Args, want) {
		t.Errorf("%+v", tasks)
	}
}

func TestMoveElement(t *testing.T) {
	for _, c := range []struct {
		task driver.Task
		size int
		want string
	}{
		{driver.Task{Kind: driver.Fill, Dst: span(0, 8, 32), Pattern: []byte{1, 2, 1, 2}}, 8, "4 [1 2 1 2 1 2 1 2]"},
		{driver.Task{Kind: driver.Fill, Dst: span(0, 8, 32), Pattern: []byte{7, 7, 7, 7}}, 1, "32 [7]"},
		{driver.CopyOf(span(0, 0, 32), span(1, 16, 32)), 16, "2 []"},
		{driver.CopyOf(span(0, 0, 32), span(1, 4, 32)), 16, ""},
		{driver.CopyOf(span(0, 0, 48), span(1, 0, 48)), 12, ""},
		{driver.CopyOf(span(0, 0, 64), span(1, 0, 64)), 32, ""},
		{driver.Task{Kind: driver.CopyToImage, Dst: span(0, 0, 32), Src: span(1, 0, 32)}, 4, ""},
	} {
		got := ""
		if e := MoveElement(&c.task, c.size); e != nil {
			got = fmt.Sprintf("%d %v", e.Length, e.Args[1].Value)
		}
		if got != c.want {
			t.Errorf("%+v by %d: got %q, want %q", c.task, c.size, got, c.want)
		}
	}
}
