package cuda

import "slices"

const (
	// segmentNodes bounds one CUDA graph, which keeps the cost of preparing linear in the number of tasks.
	segmentNodes = 2048
	// maxBranches bounds the nodes that start from one point. The driver gives each
	// a stream of its own, at a microsecond a replay, and gains nothing past this many.
	maxBranches = 16
)

// segment is one CUDA graph of a replay. It starts when the one before it has finished.
type segment struct {
	nodes []int
	after [][]int // positions in nodes, without the edges that others imply
}

// links marks the nodes that follow just one node, which nothing else follows.
func (s *segment) links() []bool {
	followers := make([]int, len(s.after))
	for _, earlier := range s.after {
		for _, other := range earlier {
			followers[other]++
		}
	}
	links := make([]bool, len(s.after))
	for position, earlier := range s.after {
		links[position] = len(earlier) == 1 && followers[earlier[0]] == 1
	}
	return links
}

// schedule arranges nodes, each given with the earlier ones that it must follow, into segments.
// These are cut by depth, so that independent chains overlap in whatever order they were recorded.
func schedule(after [][]int) []segment {
	after = limitBranches(after)
	depths := make([]int, len(after))
	var byDepth [][]int
	for node, earlier := range after {
		for _, other := range earlier {
			depths[node] = max(depths[node], depths[other]+1)
		}
		if depths[node] == len(byDepth) {
			byDepth = append(byDepth, nil)
		}
		byDepth[depths[node]] = append(byDepth[depths[node]], node)
	}

	var segments []segment
	ranks, start := make([]int, len(after)), 0
	for nodes := range slices.Chunk(slices.Concat(byDepth...), segmentNodes) {
		inside := make([][]int, len(nodes))
		for position, node := range nodes {
			ranks[node] = start + position
			for _, other := range after[node] {
				if ranks[other] >= start {
					inside[position] = append(inside[position], ranks[other]-start)
				}
			}
		}
		segments = append(segments, segment{nodes, withoutImplied(inside)})
		start += len(nodes)
	}
	return segments
}

// limitBranches makes each node follow the maxBranches-th before it that has the same latest predecessor.
func limitBranches(after [][]int) [][]int {
	limited := slices.Clone(after)
	siblings := make([][]int, len(after)+1) // by that predecessor, plus one
	for node, earlier := range after {
		parent := 0
		if len(earlier) > 0 {
			parent = slices.Max(earlier) + 1
		}
		if elders := siblings[parent]; len(elders) >= maxBranches {
			limited[node] = append(slices.Clone(earlier), elders[len(elders)-maxBranches])
		}
		siblings[parent] = append(siblings[parent], node)
	}
	return limited
}

// withoutImplied drops, in place, each edge that a path of others covers. The driver launches a plain chain fastest.
func withoutImplied(after [][]int) [][]int {
	const wordBits = 64
	width := divideUp(len(after), wordBits)
	ancestors := make([]uint64, len(after)*width)
	for node, earlier := range after {
		own, kept := ancestors[node*width:][:width], earlier[:0]
		slices.SortFunc(earlier, func(a, b int) int { return b - a })
		for _, other := range earlier {
			if bit := uint64(1) << (other % wordBits); own[other/wordBits]&bit == 0 {
				kept = append(kept, other)
				own[other/wordBits] |= bit
				for word, inherited := range ancestors[other*width:][:width] {
					own[word] |= inherited
				}
			}
		}
		after[node] = kept
	}
	return after
}

// unroll returns the edges of several runs in a row, with node n of run r at r*len(after)+n.
// Unconnected nodes share no memory, so a node waits only for its own part of the run before.
func unroll(after [][]int, runs int) [][]int {
	parts := make([]int, len(after))
	for node, earlier := range after {
		parts[node] = node
		for _, other := range earlier {
			merged := parts[other]
			for i := range node {
				if parts[i] == merged {
					parts[i] = node
				}
			}
		}
	}
	unrolled := make([][]int, runs*len(after))
	for index := range unrolled {
		node := index % len(after)
		start := index - node
		for _, other := range after[node] {
			unrolled[index] = append(unrolled[index], start+other)
		}
		if start == 0 || len(after[node]) > 0 {
			continue
		}
		for other, part := range parts {
			if part == parts[node] {
				unrolled[index] = append(unrolled[index], start-len(after)+other)
			}
		}
	}
	return unrolled
}
