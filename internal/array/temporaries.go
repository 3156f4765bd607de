package array

import (
	"cmp"

	"kiln/internal/cltype"
	"kiln/internal/compute"
)

// assign stores x in out, broadcast and converted.
func (l *Library) assign(out, x *compute.Buffer) error {
	_, err := l.Expr(out, []string{"", ""}, []Operand{{Buffer: x}})
	return err
}

// temporaries makes the views and scratch buffers of one operation. It keeps the first error, after which it gives nil.
type temporaries struct {
	made []*compute.Buffer
	err  error
}

func (t *temporaries) release() {
	for _, b := range t.made {
		b.Release()
	}
}

// keep notes a result for release.
func (t *temporaries) keep(b *compute.Buffer, err error) *compute.Buffer {
	if t.err = cmp.Or(t.err, err); err != nil {
		return nil
	}
	if t.made = append(t.made, b); t.err != nil {
		return nil
	}
	return b
}

func (t *temporaries) scratch(d *compute.Device, elem *cltype.Type, shape ...int) *compute.Buffer {
	if t.err != nil {
		return nil
	}
	return t.keep(d.NewScratch(elem, shape...))
}

// copyOf returns a contiguous copy.
func (t *temporaries) copyOf(x *compute.Buffer) *compute.Buffer {
	if t.err != nil {
		return nil
	}
	b := t.scratch(x.Device(), x.Type, x.Shape...)
	if b != nil {
		b.PaddedLanes, t.err = x.PaddedLanes, b.Copy(x)
	}
	return b
}

// contiguous returns x itself if it can.
func (t *temporaries) contiguous(x *compute.Buffer) *compute.Buffer {
	if t.err == nil && x.Contiguous() {
		return x
	}
	return t.copyOf(x)
}

// reshaped returns a view in another shape, or else a copy.
func (t *temporaries) reshaped(x *compute.Buffer, shape ...int) *compute.Buffer {
	if t.err != nil {
		return nil
	}
	if view, err := x.Reshape(shape...); err == nil {
		return view
	}
	if x = t.copyOf(x); t.err != nil {
		return nil
	}
	return t.keep(x.Reshape(shape...))
}

// converted returns x itself if it has a type, or else a copy that does.
func (t *temporaries) converted(l *Library, x *compute.Buffer, elem *cltype.Type) *compute.Buffer {
	if t.err != nil || x.Type == elem {
		return x
	}
	b := t.scratch(l.device, elem, x.Shape...)
	if t.err == nil {
		t.err = l.assign(b, x)
	}
	return b
}
