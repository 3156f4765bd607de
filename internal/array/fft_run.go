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
	limits fourier.Device
	kernels  cache[fourier.Kernel, *compute.Kernel]
	launches cache[launchKey, fourier.Launch]
	tables   map[tableKey]*table
	// tableBytes is the size of tables, and calls the number of the transform in progress.
	tableBytes, maxTableBytes, calls int
}

type launchKey struct {
	fourier.Kernel
	size int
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
	d := fourier.Device{Serial: l.serial() && info.Type == "cpu", LocalMemory: info.LocalMemory, T: fourier.Tune}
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

// execute issues a plan's passes on contiguous arrays.
func (t *Transformer) execute(d fourier.Device, plan *fourier.Plan, x, out *compute.Buffer) (err error) {
	places := [fourier.Places]*compute.Buffer{fourier.Input: x, fourier.Result: out}
	for i, length := range plan.Scratch {
		if length == 0 {
			continue
		}
		scratch, err := t.device.NewScratch(complexType(d.Double), length)
		if err != nil {
			return err
		}
		defer scratch.Release()
		places[int(fourier.FirstScratch)+i] = scratch
	}
	for i := 0; i < len(plan.Passes) && err == nil; i++ {
		pass := &plan.Passes[i]
		err = t.pass(d, pass, places[pass.In.Place], places[pass.Out.Place])
	}
	return err
}

func (t *Transformer) pass(d fourier.Device, p *fourier.Pass, from, to *compute.Buffer) (err error) {
	key := d.Kernel(p)
	k := t.kernels[key]
	if k == nil {
		if k, err = t.build(func(s *source) { s.WriteString(key.Source()) }); err != nil {
			return err
		}
		t.kernels.put(key, k)
	}
	launch, known := t.launches[launchKey{key, p.Size}]
	if !known {
		launch = d.Launch(p)
		t.launches.put(launchKey{key, p.Size}, launch)
	}
	args := append(make([]any, 0, len(k.Params)), to, from)
	for _, name := range []fourier.Table{launch.Twiddles, p.Roots(), p.In.Factor, p.Out.Factor} {
		values, err := t.table(d, name)
		if err != nil {
			return err
		}
		args = append(args, orNull(values))
	}
	all := p.Numbers(launch)
	numbers, _ := binary.Append(nil, binary.NativeEndian, all[:]) // it fails only for other types
	var last any = compute.Local{Type: cltype.UChar.Type(), Length: max(16, launch.LocalBytes)}
	if d.Serial {
		last = binary.LittleEndian.Uint64(launch.Twiddles.Radices[:])
	}
	return k.Run(compute.Range1(pieces(p.Lines(), launch.Lines)*launch.Group), append(args, p.Lines(), p.Inner, p.Scale, numbers, last)...)
}

// table returns a table, or nil for none. A new one is filled at once, also while recording.
func (t *Transformer) table(d fourier.Device, name fourier.Table) (*compute.Buffer, error) {
	if name.Kind == 0 {
		return nil, nil
	}
	key := tableKey{name, d.Double}
	if t.tables[key] == nil {
		values, err := t.newTable(d, name)
		if err != nil {
			return nil, err
		}
		t.tables[key], t.tableBytes = &table{values, t.calls}, t.tableBytes+values.Bytes()
		t.trimTables()
	}
	t.tables[key].lastCall = t.calls
	return t.tables[key].Buffer, nil
}

func (t *Transformer) newTable(d fourier.Device, name fourier.Table) (*compute.Buffer, error) {
	elem := complexType(d.Double)
	if name.Kind != fourier.Filter {
		data := name.Bytes(d.Double)
		return t.device.BufferFrom(elem, data, len(data)/elem.Size)
	}
	name.Kind = fourier.Chirp
	chirp, err := t.table(d, name)
	if err != nil {
		return nil, err
	}
	filter, err := t.device.NewScratch(elem, name.Length)
	if err != nil {
		return nil, err
	}
	plan := d.Plan(&fourier.Problem{Shape: chirp.Shape, Axes: []int{0}, Lengths: chirp.Shape, Inverse: true})
	return new(output).kept(filter, t.device.Unrecorded(func() error { return t.execute(d, &plan, chirp, filter) }))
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
