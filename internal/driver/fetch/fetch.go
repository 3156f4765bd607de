// Package fetch serves launches whose values come from device memory, where a back end cannot
// have the device read them. The host waits, reads each value and passes it like any other.
package fetch

import (
	"encoding/binary"
	"slices"
	"sort"

	"kiln/internal/driver"
)

// Submit queues a launch with its values read now.
func Submit(device driver.Device, launch *driver.Task) error {
	plain, reads := split(launch)
	for _, r := range reads {
		if err := r.perform(device); err != nil {
			return err
		}
	}
	return device.Submit(plain)
}

// read fills one argument.
type read struct {
	from  driver.Region
	index *driver.Index
	into  []byte
}

func (r *read) perform(device driver.Device) error {
	if r.index != nil {
		binary.LittleEndian.PutUint32(r.into, uint32(r.index.Value))
		return nil
	}
	return device.Read(r.from, r.into)
}

// split returns a launch that fetches nothing, and the reads that fill its arguments.
func split(launch *driver.Task) (plain *driver.Task, reads []read) {
	plain = new(launch.Clone())
	for i := range plain.Args {
		if arg := &plain.Args[i]; arg.Fetched() {
			reads = append(reads, read{arg.Region, arg.Index, arg.Value})
			*arg = driver.Arg{Value: arg.Value}
		}
	}
	return plain, reads
}

// replay runs a schedule as stretches of plain tasks, and single launches that fetch.
type replay struct {
	device driver.Device
	parts  []part
	// steady reads what no task writes, once for all passes.
	steady []read
}

type part struct {
	first   int    // task
	reads   []read // which come before it
	stretch driver.Replay
	launch  *driver.Task
}

// Prepare lowers a schedule in which onHost picks the launches that the host submits one by one, after reading their values.
func Prepare(device driver.Device, schedule driver.Schedule, onHost func(*driver.Task) bool) (driver.Replay, error) {
	r, tasks := &replay{device: device}, schedule.Tasks
	// lastWriter holds the last part that may write each allocation, and lastStray the last that may write any.
	lastWriter, lastStray := map[driver.Memory]int{}, -1
	writerOf := func(r read) int {
		if writer, written := lastWriter[r.from.Memory]; written {
			return max(writer, lastStray)
		}
		return lastStray
	}
	var early []read
	for first, end := 0, 0; first < len(tasks); first = end {
		p := part{first: first}
		for end < len(tasks) && !onHost(&tasks[end]) {
			end++
		}
		var reads []read
		var err error
		if end == first {
			p.launch, reads = split(&tasks[first])
			end++
		} else if p.stretch, err = device.Prepare(schedule.Within(first, end)); err != nil {
			r.Release()
			return nil, err
		}
		r.parts = append(r.parts, p)
		// A read comes as early as it can, so that it shares its wait with others.
		for _, next := range reads {
			if writer := writerOf(next); writer >= 0 {
				r.parts[writer+1].reads = append(r.parts[writer+1].reads, next)
			} else {
				early = append(early, next)
			}
		}
		for i := first; i < end; i++ {
			if tasks[i].Strays() {
				lastStray = len(r.parts) - 1
			}
			for region := range tasks[i].Written() {
				lastWriter[region.Memory] = len(r.parts) - 1
			}
		}
	}
	for _, next := range early {
		if writerOf(next) >= 0 {
			r.parts[0].reads = append(r.parts[0].reads, next)
		} else {
			r.steady = append(r.steady, next)
		}
	}
	return r, nil
}

func (r *replay) perform(reads []read) (err error) {
	for i := 0; i < len(reads) && err == nil; i++ {
		err = reads[i].perform(r.device)
	}
	return err
}

// Run queues the parts times times over, and waits wherever it reads.
func (r *replay) Run(times int) error {
	err := r.perform(r.steady)
	for n := 0; n < times*len(r.parts) && err == nil; n++ {
		p := &r.parts[n%len(r.parts)]
		switch err = r.perform(p.reads); {
		case err != nil:
		case p.launch != nil:
			err = r.device.Submit(p.launch)
		default:
			err = p.stretch.Run(1)
		}
	}
	return err
}

// Update changes a launch that uses the same memory as before.
func (r *replay) Update(index int, launch *driver.Task) error {
	p := &r.parts[sort.Search(len(r.parts), func(i int) bool { return r.parts[i].first > index })-1]
	if p.stretch != nil {
		return p.stretch.Update(index-p.first, launch)
	}
	args := slices.Clone(launch.Args)
	for i := range args {
		if args[i].Fetched() {
			args[i] = p.launch.Args[i]
		}
	}
	*p.launch = *launch
	p.launch.Args = args
	return nil
}

// Release frees the stretches.
func (r *replay) Release() {
	for _, p := range r.parts {
		if p.stretch != nil {
			p.stretch.Release()
		}
	}
}
