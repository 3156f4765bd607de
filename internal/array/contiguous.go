package array

import "kiln/internal/compute"

// Contiguous returns x's elements row after row, without gaps: a view of x if they lie so, else a copy.
// Releasing the result never affects x.
func (l *Library) Contiguous(x *compute.Buffer) (*compute.Buffer, error) {
	if err := x.UsableOn(l.device); err != nil {
		return nil, err
	}
	if x.Contiguous() {
		return x.Reshape(x.Shape...)
	}
	if x.PaddedLanes && x.FirstLane() != 0 {
		return nil, l.checkLanes(x)
	}
	out, err := l.newResult(x.Type, x.Shape)
	if err != nil {
		return nil, err
	}
	out.PaddedLanes = x.PaddedLanes
	return new(output).kept(out, l.entry("contiguous", func() error { return out.Copy(x) }))
}
