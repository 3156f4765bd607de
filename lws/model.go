package lws

import (
	"cmp"
	"math"
)

// timings are the rough costs, in nanoseconds, that rank sizes on a kind of device.
type timings struct {
	launch float64 // one more part
	group  float64 // a compute unit starting a group
	wake   float64 // putting one more compute unit to work
	// The time of a work-item is unknown, so a size is judged on a light and a heavy kernel.
	lightItem, heavyItem float64
	// latency is how many work-items a compute unit could finish while a lone one runs.
	latency float64
}

var (
	gpuTimings = timings{launch: 4000, group: 80, wake: 2, lightItem: 0.35, heavyItem: 10, latency: 512}
	cpuTimings = timings{launch: 5000, group: 6, lightItem: 0.4, heavyItem: 20, latency: 1}

	// rowMajor is assumed of a kernel whose accesses are unknown.
	rowMajor = []Access{{Stride: [3]int{4, CacheLine, CacheLine}, Weight: 1}}
)

// threadWake is what each of a CPU's threads adds to a launch, in nanoseconds.
const threadWake = 2500

// tinyRange is a number of work-items whose launch is seldom more than its own overhead on a GPU.
const tinyRange = 1024

// model estimates how long a launch takes with a given local size.
type model struct {
	timings
	gpu          bool
	global       [3]int
	units, lanes int
	accesses     []Access
	weight       float64 // of all accesses
	// unhindered is how many work-items a compute unit runs as fast as one; spreading thinner gains nothing.
	unhindered float64
}

func (r Request) model() *model {
	m := &model{timings: cpuTimings, gpu: r.Device.GPU, global: r.Range.Global, units: max(r.Device.ComputeUnits, 1)}
	if m.gpu {
		m.timings, m.lanes = gpuTimings, cmp.Or(r.Kernel.PreferredMultiple, 32)
		m.unhindered = float64(4 * m.lanes)
		if items(m.global) <= tinyRange {
			m.unhindered = float64(9 * m.lanes)
		}
	} else {
		m.lanes = min(cmp.Or(r.Kernel.PreferredMultiple, 8), 16)
		m.launch += threadWake * float64(m.units)
	}
	if m.accesses = r.Kernel.Accesses; len(m.accesses) == 0 {
		m.accesses = rowMajor
	}
	for _, access := range m.accesses {
		m.weight += access.Weight
	}
	return m
}

func (m *model) cost(local [3]int) float64 {
	parts, groups := 1.0, 1.0
	for d, length := range m.global {
		groups *= math.Ceil(float64(length) / float64(local[d]))
		if length%local[d] != 0 {
			parts *= 2
		}
	}
	rounds := math.Ceil(groups / float64(m.units))
	work, slowdown := 0.0, 1.0
	if m.gpu {
		// Idle lanes cost arithmetic but no memory traffic, so they count half.
		size := max(items(local), m.lanes)
		work, slowdown = rounds*float64(size+roundUp(size, m.lanes))/2, m.gpuSlowdown(local)
	} else {
		// Threads drift apart, so the last one ends about half a group late.
		work = (rounds + 0.5) * m.cpuWork(local)
	}
	dispatch, waking := rounds*m.group, min(groups, float64(m.units))*m.wake
	time := func(item float64) float64 {
		// Starting groups mostly overlaps running them.
		return parts*(m.launch+m.latency*item) + max(m.unhindered*item, slowdown*max(work*item, dispatch)) + dispatch/16 + waking
	}
	return math.Sqrt(time(m.lightItem) * time(m.heavyItem))
}

func roundUp(n, multiple int) int { return (n + multiple - 1) / multiple * multiple }

// cpuWork is the cost of a group, in work-items. Its rows are vector loops.
func (m *model) cpuWork(local [3]int) float64 {
	const (
		rowOverhead, groupOverhead = 6, 48
		// A compact block keeps neighbours and columns in the cache, where long or few rows do not.
		perRowItem, fewRows, fewPlanes = 0.0008, 0.4, 0.15
	)
	slowdown := 1.0
	if m.global[1] > 1 {
		slowdown += perRowItem*float64(min(local[0], 256)) + fewRows/float64(min(local[1], 32))
	}
	if m.global[2] > 1 {
		slowdown += fewPlanes / float64(min(local[2], 4))
	}
	row := float64(local[0]+roundUp(local[0], m.lanes))/2 + rowOverhead
	return row*float64(local[1]*local[2])*slowdown + float64(min(items(local), groupOverhead))
}

// gpuSlowdown is the factor that a group's shape costs beside an ideal one.
func (m *model) gpuSlowdown(local [3]int) float64 {
	const (
		perExtraLine = 0.2   // for each further cache line that a warp's access touches
		perEdge      = 2.0   // bytes wasted at the ends of each run that a group reads or writes
		straddling   = 9     // times as much where runs are out of line
		perBulk      = 0.025 // for each 256 work-items: large groups leave compute units part empty
		// A compute unit holds whole groups, and the room left over hides no latency.
		residentItems, perVacancy = 2048, 0.6
		flatPenalty               = 0.02 // a few rows together share their neighbours in the cache
	)
	var warp [3]float64
	room := float64(m.lanes)
	for d, side := range local {
		warp[d] = min(float64(side), room)
		room /= warp[d]
	}
	size, slowdown := items(local), 0.0
	for _, access := range m.accesses {
		lines, run, shared := 1.0, 0, false
		for d, stride := range access.Stride {
			lines *= max(1, warp[d]*float64(stride)/CacheLine)
			shared = shared || stride == 0 && m.global[d] > 1
			if stride > 0 && stride < CacheLine {
				run = max(run, stride*local[d])
			}
		}
		slowdown += access.Weight * perExtraLine * (lines - 1)
		if run > 0 && !shared { // what many groups share stays in the cache
			edges := perEdge / float64(run)
			if run%32 != 0 || run > CacheLine && run%CacheLine != 0 { // warps straddle sectors or lines
				edges *= straddling
			}
			// A part-filled warp has been charged as a whole one already.
			slowdown += access.Weight * edges * min(1, float64(size)/float64(m.lanes))
		}
	}
	rows := min(size/max(local[0], local[1], local[2]), 4)
	vacant := float64(residentItems%roundUp(size, m.lanes)) / residentItems
	return (1 + slowdown/m.weight) * (1 + perBulk*float64(size)/256 + perVacancy*vacant + flatPenalty/float64(rows))
}
