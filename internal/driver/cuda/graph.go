package cuda

/*
#cgo noescape kiln_add_node
#cgo nocallback kiln_add_node
#cgo noescape kiln_set_node
#cgo nocallback kiln_set_node
#include "glue.h"
*/
import "C"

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
		if err := check("building a graph", g.addSegment(b, s)); err != nil {
			g.release()
			return nil, err
		}
	}
	return g, nil
}

func (g *graph) addSegment(b *batch, s segment) C.CUresult {
	context := g.device.context
	var source C.CUgraph
	if status := C.kiln_cuGraphCreate(context, &source, 0); status != C.CUDA_SUCCESS {
		return status
	}
	g.sources = append(g.sources, source)
	handles, earlier := make([]C.CUgraphNode, len(s.nodes)), make([]C.CUgraphNode, len(s.nodes))
	ends, links := make([]C.CUgraphNode, len(s.nodes)), s.links()
	for position, index := range s.nodes {
		for i, other := range s.after[position] {
			earlier[i] = ends[other]
		}
		// Only a kernel can let the next one start early, and a grid that prints ends in a call to the host.
		isLink := links[position] && earlier[0] == handles[s.after[position][0]]
		status := C.kiln_add_node(context, source, &b.grids[index%len(b.grids)], b.valuesForC(),
			&earlier[0], C.size_t(len(s.after[position])), C.bool(isLink), &handles[position], &ends[position])
		if status != C.CUDA_SUCCESS {
			return status
		}
	}
	var exec C.CUgraphExec
	if status := C.kiln_cuGraphInstantiateWithFlags(context, &exec, source, 0); status != C.CUDA_SUCCESS {
		return status
	}
	g.execs = append(g.execs, exec)
	for position, index := range s.nodes {
		g.nodes[index] = node{exec, handles[position]}
	}
	return C.CUDA_SUCCESS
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
