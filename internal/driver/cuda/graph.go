package cuda

/*
#cgo noescape kiln_add_node
#cgo nocallback kiln_add_node
#cgo noescape kiln_set_node
#cgo nocallback kiln_set_node
#include "glue.h"
*/
import "C"

import (
	"unsafe"
)

// graph is a batch as a sequence of CUDA graphs.
type graph struct {
	device  *device
	sources []C.CUgraph // which own the nodes
	execs   []C.CUgraphExec
	nodes   []node
}

type node struct {
	exec   C.CUgraphExec
	handle C.CUgraphNode
}

// newGraph makes a node for each entry of after. Past the batch's last grid they start again at its first.
func (d *device) newGraph(b *batch, after [][]int) (*graph, error) {
	g := &graph{device: d, nodes: make([]node, len(after))}
	for _, s := range schedule(after) {
		if err := g.addSegment(b, s); err != nil {
			g.release()
			return nil, err
		}
	}
	return g, nil
}

func (g *graph) addSegment(b *batch, s segment) error {
	l, err := g.newLane()
	if err != nil {
		return err
	}
	handles, err := l.add(b, s)
	if err == nil {
		err = g.instantiate(l)
	}
	for position := 0; err == nil && position < len(handles); position++ {
		g.nodes[s.nodes[position]] = node{g.execs[len(g.execs)-1], handles[position]}
	}
	return err
}

// lane is a CUDA graph that is being built. What is added next follows its ends.
type lane struct {
	context      C.CUcontext
	source       C.CUgraph
	ends         []C.CUgraphNode
	endsInKernel bool
}

func (g *graph) newLane() (*lane, error) {
	var source C.CUgraph
	if err := check("building a graph", C.kiln_cuGraphCreate(g.device.context, &source, 0)); err != nil {
		return nil, err
	}
	g.sources = append(g.sources, source)
	return &lane{context: g.device.context, source: source}, nil
}

func (g *graph) instantiate(l *lane) error {
	var exec C.CUgraphExec
	err := check("building a graph", C.kiln_cuGraphInstantiateWithFlags(l.context, &exec, l.source, 0))
	if err == nil {
		g.execs = append(g.execs, exec)
	}
	return err
}

// add returns the kernel node of each position in a segment.
func (l *lane) add(b *batch, s segment) ([]C.CUgraphNode, error) {
	handles, ends := make([]C.CUgraphNode, len(s.nodes)), make([]C.CUgraphNode, len(s.nodes))
	links, followed := s.links(), make([]bool, len(s.nodes))
	oneRoot := len(s.after) == 1 || len(s.after[1]) > 0 // the nodes are in order of depth
	var earlier []C.CUgraphNode
	for position, index := range s.nodes {
		earlier = earlier[:0]
		for _, other := range s.after[position] {
			earlier, followed[other] = append(earlier, ends[other]), true
		}
		// Only a kernel can let the next one start early, and a grid that prints ends in a call to the host.
		isLink := links[position] && earlier[0] == handles[s.after[position][0]]
		if len(earlier) == 0 {
			earlier, isLink = append(earlier, l.ends...), oneRoot && len(l.ends) == 1 && l.endsInKernel
		}
		status := C.kiln_add_node(l.context, l.source, &b.grids[index%len(b.grids)], b.valuesForC(),
			unsafe.SliceData(earlier), C.size_t(len(earlier)), C.bool(isLink), &handles[position], &ends[position])
		if err := check("building a graph", status); err != nil {
			return nil, err
		}
	}
	l.ends = nil
	for position, end := range ends {
		if !followed[position] {
			l.ends, l.endsInKernel = append(l.ends, end), end == handles[position]
		}
	}
	return handles, nil
}

// refresh makes the nodes of one grid match the batch, for later launches.
func (g *graph) refresh(b *batch, grid int) error {
	for index := grid; index < len(g.nodes); index += len(b.grids) {
		n := g.nodes[index]
		status := C.kiln_set_node(g.device.context, n.exec, n.handle, &b.grids[grid], b.valuesForC())
		if err := check("updating a graph", status); err != nil {
			return err
		}
	}
	return nil
}

func (g *graph) launch(times int) error {
	d := g.device
	return check("launching a graph", C.kiln_launch_graphs(d.context, d.stream, &g.execs[0], C.size_t(len(g.execs)), C.size_t(times)))
}

func (g *graph) release() {
	if g == nil {
		return
	}
	for _, exec := range g.execs {
		C.kiln_cuGraphExecDestroy(g.device.context, exec)
	}
	for _, source := range g.sources {
		C.kiln_cuGraphDestroy(g.device.context, source)
	}
}
