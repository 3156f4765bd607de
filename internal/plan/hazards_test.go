package plan

import (
	"math/big"
	"reflect"
	"testing"

	"pgregory.net/rapid"

	"kiln/internal/compile"
	"kiln/internal/driver"
)

// Planning needs no device: memory is only compared, and kernels only describe their parameters.
type block struct{ id int }

func (block) Release() {}

var readsThenWrites = &compile.Kernel{Facts: compile.Facts{Writes: []compile.Answer{compile.No, compile.Unknown}, SideEffects: compile.No}}

// planOf makes a command of each task.
func planOf(tasks []driver.Task) (p Plan) {
	for i, task := range tasks {
		node := &Node{Tasks: tasks[i : i+1]}
		if task.Kind == driver.Launch {
			node.Launch = &Launch{Kernel: readsThenWrites, Args: task.Args}
		}
		p = append(p, Entry{node, i, i})
	}
	return p
}

func span(id, offset, size int) driver.Region {
	return driver.Region{Memory: block{id}, Offset: offset, Size: size}
}

func launch(reads, writes driver.Region) driver.Task {
	return driver.Task{Kind: driver.Launch, Args: []driver.Arg{{Region: reads}, {Region: writes}}}
}

func TestIndependentChainsShareNoEdge(t *testing.T) {
	const chains, length = 8, 1000
	var tasks []driver.Task
	for chain := range chains {
		for range length {
			tasks = append(tasks, launch(span(0, 0, 64), span(1, 64*chain, 64)))
		}
	}
	for i, after := range planOf(tasks).hazards() {
		want := []int{i - 1}
		if i%length == 0 {
			want = nil
		}
		if !reflect.DeepEqual(after, want) {
			t.Fatalf("command %d follows %v, want %v", i, after, want)
		}
	}
}

func TestBarrierOrdersUnrelatedCommands(t *testing.T) {
	var tasks []driver.Task
	for id := range 5 {
		tasks = append(tasks, driver.Task{Kind: driver.Fill, Dst: span(id, 0, 4)})
	}
	p := planOf(tasks)
	p[2].Launch = &Launch{Kernel: &compile.Kernel{}} // of which nothing is known
	got := p.hazards()
	if want := [][]int{nil, nil, {0, 1}, {2}, {2}}; !reflect.DeepEqual(got, want) {
		t.Errorf("edges %v, want %v", got, want)
	}
}

func TestEveryConflictIsOrdered(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		// Wide buffers and long lists reach the bound on tracked accesses.
		width := rapid.SampledFrom([]int{8, 4000}).Draw(t, "width")
		region := rapid.Custom(func(t *rapid.T) driver.Region {
			return span(rapid.IntRange(0, 1).Draw(t, "block"), rapid.IntRange(0, width).Draw(t, "offset"), rapid.IntRange(1, 6).Draw(t, "size"))
		})
		tasks := make([]driver.Task, rapid.SampledFrom([]int{10, 60, 700}).Draw(t, "count"))
		for i := range tasks {
			tasks[i] = launch(region.Draw(t, "reads"), region.Draw(t, "writes"))
		}
		ancestors := make([]big.Int, len(tasks))
		for i, after := range planOf(tasks).hazards() {
			for _, earlier := range after {
				if earlier >= i || len(tasks) < maxTracked/2 && !conflict(tasks[earlier], tasks[i]) {
					t.Fatalf("%d follows %d for no reason", i, earlier)
				}
				ancestors[i].Or(&ancestors[i], &ancestors[earlier]).SetBit(&ancestors[i], earlier, 1)
			}
			for earlier := range i {
				if conflict(tasks[earlier], tasks[i]) && ancestors[i].Bit(earlier) == 0 {
					t.Fatalf("%d may run before %d", i, earlier)
				}
			}
		}
	})
}

func conflict(a, b driver.Task) bool {
	return a.Args[1].Overlaps(b.Args[0].Region) || a.Args[1].Overlaps(b.Args[1].Region) || a.Args[0].Overlaps(b.Args[1].Region)
}

func TestEdgesGrowLinearly(t *testing.T) {
	// Each wide read conflicts with every narrow write.
	const half = 20_000
	var tasks []driver.Task
	for i := range half {
		tasks = append(tasks, driver.Task{Kind: driver.Fill, Dst: span(0, 4*i, 4)})
	}
	for i := range half {
		tasks = append(tasks, launch(span(0, 0, 4*half), span(1+i, 0, 4)))
	}
	edges := 0
	for _, after := range planOf(tasks).hazards() {
		edges += len(after)
	}
	if edges > 4*len(tasks) {
		t.Errorf("%d edges for %d tasks", edges, len(tasks))
	}
}
