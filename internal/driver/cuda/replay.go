package cuda

import (
	"fmt"
	"slices"

	"kiln/internal/driver"
	"kiln/internal/driver/fetch"
)

// Each launch of a graph costs the GPU about as much as one small kernel, so a schedule of at most
// maxSmallSchedule grids is also built several times over, once it has been repeated enough to pay for that.
const (
	maxSmallSchedule = 32
	unrolledNodes    = 256
	unrollAfter      = 256
)

// Prepare lowers a schedule to a graph or a loop.
func (d *device) Prepare(schedule driver.Schedule) (driver.Replay, error) {
	switch mixed := slices.ContainsFunc(schedule.Tasks, crosses); {
	case (schedule.Mode == driver.Loop || !mixed) && slices.ContainsFunc(schedule.Tasks, func(task driver.Task) bool { return d.fetchesOnHost(&task) }):
		return fetch.Prepare(d, schedule, d.fetchesOnHost)
	case schedule.Mode == driver.Loop && mixed:
		return d.newMixedLoop(schedule.Tasks)
	case schedule.Mode == driver.Loop:
		return d.newLoop(schedule.Tasks)
	case schedule.Mode != driver.Graph:
		return nil, fmt.Errorf("replay mode %q is %w by %s", schedule.Mode, driver.ErrUnsupported, d.info.Name)
	case mixed:
		return nil, whyNoGraph(&schedule.Tasks[slices.IndexFunc(schedule.Tasks, crosses)])
	}
	return d.newGraphReplay(schedule)
}

func crosses(task driver.Task) bool { return sideOf(&task, cudaSide) == openCLSide }

func whyNoGraph(task *driver.Task) error {
	reason := "an image copy runs through OpenCL"
	if task.Kind == driver.Launch {
		info := task.Kernel.Info()
		cause := info.Fallback
		if cause == "" {
			cause = `its local size is "driver"`
		}
		reason = fmt.Sprintf("kernel %s runs through OpenCL because %s", info.Name, cause)
	}
	return fmt.Errorf("a graph is %w here: %s", driver.ErrUnsupported, reason)
}

// encoded is a schedule's tasks as grids.
type encoded struct {
	device *device
	batch  batch
	// firsts holds each task's first grid, and then the number of grids.
	firsts []int
	update batch
}

func (e *encoded) encode(d *device, tasks []driver.Task) error {
	e.device, e.firsts = d, make([]int, len(tasks)+1)
	for i := range tasks {
		if err := e.batch.add(d, &tasks[i]); err != nil {
			return err
		}
		e.firsts[i+1] = len(e.batch.grids)
	}
	return nil
}

// edges turns those between tasks into those between grids.
func (e *encoded) edges(betweenTasks [][]int) [][]int {
	after := make([][]int, len(e.batch.grids))
	for task, earlier := range betweenTasks {
		first := e.firsts[task]
		for _, other := range earlier {
			after[first] = append(after[first], e.firsts[other+1]-1)
		}
		for grid := first + 1; grid < e.firsts[task+1]; grid++ {
			after[grid] = []int{grid - 1}
		}
	}
	return after
}

// swap replaces a launch with one that stays on the CUDA side and has as many grids.
func (e *encoded) swap(index int, launch *driver.Task) error {
	if sideOf(launch, cudaSide) == openCLSide {
		return driver.ErrUnsupported
	}
	e.update.reset()
	if err := e.update.add(e.device, launch); err != nil {
		return err
	}
	if len(e.update.grids) != e.firsts[index+1]-e.firsts[index] {
		return driver.ErrUnsupported
	}
	e.batch.replace(e.firsts[index], &e.update)
	return nil
}

// loop replays tasks on the CUDA side by launching each in turn.
type loop struct {
	encoded
	shortcuts shortcuts
}

func (d *device) newLoop(tasks []driver.Task) (driver.Replay, error) {
	l := &loop{shortcuts: shortcuts{}}
	if err := l.encode(d, tasks); err != nil {
		return nil, err
	}
	for grid := range l.batch.grids {
		l.shortcuts.attach(d, &l.batch, grid, 1)
	}
	return l, nil
}

// Run queues the tasks times times over.
func (l *loop) Run(times int) error {
	if err := l.device.enter(cudaSide); err != nil {
		return err
	}
	return l.batch.launch(l.device, times)
}

// Update changes a launch. Queued launches took their own copy of the arguments.
func (l *loop) Update(index int, launch *driver.Task) error {
	err := l.swap(index, launch)
	if err == nil {
		l.shortcuts.attach(l.device, &l.batch, l.firsts[index], 1)
	}
	return err
}

// Release frees the shortcuts.
func (l *loop) Release() { l.shortcuts.release() }

// graphReplay replays a schedule as a graph.
type graphReplay struct {
	encoded
	once *graph

	// The rest is for a small schedule.
	after    [][]int // by grid
	repeats  int     // runs that unrolled could have made
	unrolled *graph
	stale    [maxSmallSchedule]bool // the grids that changed since unrolled last ran
}

func (d *device) newGraphReplay(schedule driver.Schedule) (_ driver.Replay, err error) {
	r := &graphReplay{}
	if err := r.encode(d, schedule.Tasks); err != nil {
		return nil, err
	}
	after := r.edges(schedule.After)
	if r.once, err = d.newGraph(&r.batch, after); err != nil {
		return nil, err
	}
	if len(after) <= maxSmallSchedule {
		r.after = after
	}
	return r, nil
}

// Run launches the graph times times.
func (r *graphReplay) Run(times int) error {
	if err := r.device.enter(cudaSide); err != nil {
		return err
	}
	if runs := unrolledNodes / len(r.batch.grids); r.after != nil && times >= runs {
		if r.repeats += times; r.repeats >= unrollAfter {
			if err := r.runUnrolled(runs, times/runs); err != nil {
				return err
			}
			times %= runs
		}
	}
	return r.once.launch(times)
}

func (r *graphReplay) runUnrolled(runs, times int) (err error) {
	if r.unrolled == nil {
		if r.unrolled, err = r.device.newGraph(&r.batch, unroll(r.after, runs)); err != nil {
			return err
		}
	}
	for grid, stale := range r.stale {
		if stale {
			if err := r.unrolled.refresh(&r.batch, grid); err != nil {
				return err
			}
			r.stale[grid] = false
		}
	}
	return r.unrolled.launch(times)
}

// Update changes a launch's nodes in place.
func (r *graphReplay) Update(index int, launch *driver.Task) error {
	if err := r.swap(index, launch); err != nil {
		return err
	}
	for grid := r.firsts[index]; grid < r.firsts[index+1]; grid++ {
		if err := r.once.refresh(&r.batch, grid); err != nil {
			return err
		}
		if r.unrolled != nil {
			r.stale[grid] = true
		}
	}
	return nil
}

// Release frees the graphs.
func (r *graphReplay) Release() {
	r.once.release()
	r.unrolled.release()
}
