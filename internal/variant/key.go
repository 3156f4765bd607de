package variant

import (
	"encoding/binary"

	"kiln/internal/driver"
)

func appendInts(key []byte, numbers ...int) []byte {
	for _, n := range numbers {
		key = binary.AppendVarint(key, int64(n))
	}
	return key
}

func flag(set bool) int {
	if set {
		return 1
	}
	return 0
}

// AppendKey adds all that a footprint may depend on. Which memory the pointers lead to is left out.
func (l *Launch) AppendKey(key []byte) []byte {
	id, r := l.Kernel.ID(), &l.Range
	key = appendInts(append(appendInts(key, len(id)), id...), r.Dims, len(l.Args))
	key = appendInts(appendInts(appendInts(key, r.Global[:]...), r.Local[:]...), r.Offset[:]...)
	for i := range l.Args {
		key = l.Args[i].appendKey(key)
	}
	return key
}

func (a *Arg) appendKey(key []byte) []byte {
	key = appendInts(key, int(a.Class), flag(a.Frozen), a.Align, len(a.Value), flag(a.Class != driver.ByValue && a.Size == 0))
	if a.Frozen {
		key = append(appendInts(key, a.Size), a.Value...)
	}
	return key
}

// Key is equal for two specs only if one variant serves both.
func (s *Spec) Key() string {
	key := appendInts(nil, len(s.Steps), s.Tile, flag(s.Repeats))
	for i := range s.Steps {
		key = appendInts(s.Steps[i].AppendKey(key), s.Steps[i].Params...)
	}
	for i := range s.Params {
		key = appendInts(s.Params[i].appendKey(key), flag(s.Params[i].Aliased))
	}
	return string(key)
}
