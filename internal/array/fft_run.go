package array

import (
	"encoding/binary"

	"kiln/internal/cltype"
	"kiln/internal/compute"
	"kiln/internal/fourier"
)

// maxTableBytes bounds the tables that are kept between transforms, apart from those of the latest.
const maxTableBytes = 256 << 20

// Transformer runs Fourier transforms on a library's device.
type Transformer struct {
	*Library
	limits  fourier.Device
	kernels cache[fourier.Kernel, *compute.Kernel]
	plans   cache[string, *readyPlan]
	tables  map[tableKey]*table
	// tableBytes is the size of tables, and calls the number of the transform in progress.
	tableBytes, maxTableBytes, calls int
}

// readyPlan is a plan with all that launching its passes takes, but for buffers.
type readyPlan struct {
	fourier.Plan
	double   bool
	launches []readyPass
}

type readyPass struct {
	kernel  *compute.Kernel
	over    compute.Range
	tables  [4]fourier.Table
	numbers []any
}

type tableKey struct {
	fourier.Table
	double bool
}

type table struct {
	*compute.Buffer
	lastCall int
}

// NewTransformer returns a transformer. It builds nothing yet.
func NewTransformer(l *Library) *Transformer {
	info := l.device.Info()
	d := fourier.Device{Serial: l.serial() && info.Type == "cpu", LocalMemory: max(info.LocalMemory, info.VettedLocalMemory)}
	// Other GPUs may report larger groups than a kernel with so many registers can have.
	if d.MaxGroup = min(info.MaxWorkGroupSize, info.MaxWorkItemSizes[0]); !l.quirks.InlinePTX {
		d.MaxGroup = min(d.MaxGroup, wideGroup)
	}
	return &Transformer{Library: l, limits: d, maxTableBytes: maxTableBytes, tables: map[tableKey]*table{}}
}

func complexType(double bool) *cltype.Type {
	if double {
		return cltype.Builtin("double2")
	}
	return cltype.Builtin("float2")
}

// plan returns a problem's plan, whose kernels are built.
func (t *Transformer) plan(p *fourier.Problem, double bool) (*readyPlan, error) {
	t.key = p.AppendKey(append(t.key[:0], byte(bit(double))))
	if plan := t.plans[string(t.key)]; plan != nil {
		return plan, nil
	}
	d, key := t.limits, string(t.key)
	d.Double = double
	plan := &readyPlan{Plan: d.Plan(p), double: double}
	for i := range plan.Passes {
		launch, err := t.ready(d, &plan.Passes[i])
		if err != nil {
			return nil, err
		}
		plan.launches = append(plan.launches, launch)
	}
	t.plans.put(key, plan)
	return plan, nil
}

func (t *Transformer) ready(d fourier.Device, p *fourier.Pass) (r readyPass, err error) {
	key, launch := d.Kernel(p), d.Launch(p)
	if r.kernel = t.kernels[key]; r.kernel == nil {
		if r.kernel, err = t.build(func(s *source) { s.WriteString(key.Source()) }); err != nil {
			return r, err
		}
		t.kernels.put(key, r.kernel)
	}
	var last any = compute.Local{Type: cltype.UChar.Type(), Length: max(d.ComplexSize(), launch.LocalBytes)}
	if d.Serial {
		last = binary.LittleEndian.Uint64(launch.Twiddles.Radices[:])
	}
	numbers, err := binary.Append(nil, binary.NativeEndian, p.Numbers(launch))
	r.over = compute.Range1(pieces(p.Lines(), launch.Lines) * launch.Group)
	r.tables = [...]fourier.Table{launch.Twiddles, p.Roots(), p.In.Factor, p.Out.Factor}
	r.numbers = []any{p.Lines(), p.Inner, p.Scale, numbers, last}
	return r, err
}

// execute issues a plan's passes on contiguous arrays.
func (t *Transformer) execute(plan *readyPlan, x, out *compute.Buffer) error {
	places := [fourier.Places]*compute.Buffer{fourier.Input: x, fourier.Result: out}
	for i, length := range plan.Scratch {
		if length == 0 {
			continue
		}
		scratch, err := t.device.NewScratch(complexType(plan.double), length)
		if err != nil {
			return err
		}
		defer scratch.Release()
		places[int(fourier.FirstScratch)+i] = scratch
	}
	for i := range plan.launches {
		launch, pass := &plan.launches[i], &plan.Passes[i]
		args := append(make([]any, 0, 16), places[pass.Out.Place], places[pass.In.Place])
		for _, name := range launch.tables {
			values, err := t.table(name, plan.double)
			if err != nil {
				return err
			}
			args = append(args, orNull(values))
		}
		if err := launch.kernel.Run(launch.over, append(args, launch.numbers...)...); err != nil {
			return err
		}
	}
	return nil
}

// table returns a table, or nil for none. A new one is filled at once, also while recording.
func (t *Transformer) table(name fourier.Table, double bool) (*compute.Buffer, error) {
	if name.Kind == 0 {
		return nil, nil
	}
	key := tableKey{name, double}
	if t.tables[key] == nil {
		values, err := t.newTable(name, double)
		if err != nil {
			return nil, err
		}
		t.tables[key], t.tableBytes = &table{values, t.calls}, t.tableBytes+values.Bytes()
		t.trimTables()
	}
	t.tables[key].lastCall = t.calls
	return t.tables[key].Buffer, nil
}

func (t *Transformer) newTable(name fourier.Table, double bool) (*compute.Buffer, error) {
	elem := complexType(double)
	if name.Kind != fourier.Filter {
		data := name.Bytes(double)
		return t.device.BufferFrom(elem, data, len(data)/elem.Size)
	}
	name.Kind = fourier.Chirp
	chirp, err := t.table(name, double)
	if err != nil {
		return nil, err
	}
	plan, err := t.plan(&fourier.Problem{Shape: chirp.Shape, Axes: []int{0}, Lengths: chirp.Shape, Inverse: true}, double)
	if err != nil {
		return nil, err
	}
	filter, err := t.device.NewScratch(elem, name.Length)
	if err != nil {
		return nil, err
	}
	return new(output).kept(filter, t.device.Unrecorded(func() error { return t.execute(plan, chirp, filter) }))
}

// trimTables frees the tables that were used longest ago. Recordings and pending work keep those that they need.
func (t *Transformer) trimTables() {
	for t.tableBytes > t.maxTableBytes || len(t.tables) > maxCached {
		var victim tableKey
		oldest := t.calls
		for key, kept := range t.tables {
			if kept.lastCall < oldest {
				victim, oldest = key, kept.lastCall
			}
		}
		if oldest == t.calls {
			return
		}
		t.tableBytes -= t.tables[victim].Bytes()
		t.tables[victim].Release()
		delete(t.tables, victim)
	}
}
