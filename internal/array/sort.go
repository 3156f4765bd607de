package array

import (
	"errors"
	"fmt"
	"math"

	"kiln/internal/cltype"
	"kiln/internal/compute"
)

const digits = 256

// pairs is keys and, unless nil, the values that move with them.
type pairs struct{ keys, values *compute.Buffer }

// Sort orders keys in place, stably and with NaN last, and values, if not nil, along with them.
func (l *Library) Sort(keys, values *compute.Buffer, descending bool) (err error) {
	if err := l.checkNumbers(keys); err != nil {
		return err
	}
	var data pairs
	if data.keys, err = l.asBits(keys); err != nil {
		return err
	}
	if values != nil {
		switch data.values, err = l.asBits(values); {
		case err != nil:
			return fmt.Errorf("values: %w", err)
		case values.PaddedLanes && values.HasPadding():
			return fmt.Errorf("values: %w", paddingError(values))
		case values.Length != keys.Length:
			return fmt.Errorf("the lengths differ: %d keys and %d values", keys.Length, values.Length)
		case values.Region().Overlaps(keys.Region()):
			return errors.New("the keys and the values share memory")
		}
	}
	return l.entry("sort", func() error {
		if keys.Length < 2 {
			return nil
		}
		return l.sort(data, keys.Type.Scalar, descending)
	})
}

// sorter holds what the passes of one sort share.
type sorter struct {
	*Library
	count, scatter *compute.Kernel
	span, groups   int
	places         *compute.Buffer // nil for a single tile
}

func (l *Library) sort(data pairs, t cltype.Scalar, descending bool) (err error) {
	n, valueType := data.keys.Length, data.keys.Type
	if data.values != nil {
		valueType = data.values.Type
	}
	s, place := sorter{Library: l}, countType(n)
	// A tile fills 16 KiB of local memory. GPUs that run PTX have room for more, and registers too unless there are values.
	bytesEach := 64
	if l.quirks.InlinePTX && data.values == nil {
		bytesEach = 96
	}
	tile := l.group * bytesEach / max(4, t.Size(), valueType.Size)
	if s.span, s.groups = tile, pieces(n, tile); l.serial() {
		// A span for each core to stream, and a few to spare.
		s.span, s.groups = spread(n, 1<<15, 4*l.device.Info().ComputeUnits)
	}
	key := variant{name: "scatter", types: [4]cltype.Scalar{t, place}, sizes: [2]int{valueType.Size}, flags: [3]bool{descending, data.values != nil}}
	if s.scatter, err = l.kernel(key, func(s *source) {
		s.define("LAST_KEY", defineOrder(s, t, descending), "TILE", tile, "PLACE_TYPE", place)
		s.define("VALUE", valueType.Name, "HAS_VALUES", data.values != nil)
		l.defineSums(s, cltype.UInt)
		s.include("sort")
	}); err != nil {
		return err
	}
	if s.groups > 1 {
		key = variant{name: "count", types: [4]cltype.Scalar{t, place}, flags: [3]bool{descending}}
		if s.count, err = l.kernel(key, func(s *source) {
			defineOrder(s, t, descending)
			s.define("COUNTING", true, "PLACE_TYPE", place)
			s.include("sort")
		}); err != nil {
			return err
		}
		if s.places, err = l.device.NewScratch(place.Type(), digits*s.groups); err != nil {
			return err
		}
		defer s.places.Release()
	}
	return s.passes(data)
}

// passes moves the data to and fro, once for each byte of a key.
func (s *sorter) passes(data pairs) (err error) {
	var spare pairs
	if spare.keys, err = s.device.NewScratch(data.keys.Type, data.keys.Length); err != nil {
		return err
	}
	defer spare.keys.Release()
	if data.values != nil {
		if spare.values, err = s.device.NewScratch(data.values.Type, data.values.Length); err != nil {
			return err
		}
		defer spare.values.Release()
	}
	from, to := data, spare
	for shift := 0; shift < 8*data.keys.Type.Size; shift += 8 {
		if err := s.pass(from, to, shift); err != nil {
			return err
		}
		from, to = to, from
	}
	if from == data {
		return nil
	}
	if err := data.keys.Copy(spare.keys); err != nil || data.values == nil {
		return err
	}
	return data.values.Copy(spare.values)
}

func (s *sorter) pass(from, to pairs, shift int) error {
	n := from.keys.Length
	if s.places != nil {
		if err := s.run(s.count, s.groups, s.places, from.keys, n, s.span, shift); err != nil {
			return err
		}
		if err := s.scan(s.places, s.places, true); err != nil {
			return err
		}
	}
	return s.run(s.scatter, s.groups, to.keys, from.keys, orNull(to.values), orNull(from.values), orNull(s.places), n, s.span, shift)
}

// Argsort returns the indices that would sort x.
func (l *Library) Argsort(x *compute.Buffer, descending bool) (*compute.Buffer, error) {
	if err := l.checkNumbers(x); err != nil {
		return nil, err
	}
	return l.produce("argsort", output{elem: IndexType(x.Length), shape: []int{x.Length}}, func(indices *compute.Buffer) error {
		keys, err := l.device.NewScratch(x.Type, x.Length)
		if err != nil {
			return err
		}
		defer keys.Release()
		if _, err := l.Expr(indices, []string{"i"}, nil); err != nil {
			return err
		}
		if err := keys.Copy(x); err != nil {
			return err
		}
		return l.Sort(keys, indices, descending)
	})
}

// countType is uint if that can count to length, else ulong.
func countType(length int) cltype.Scalar {
	if length > math.MaxUint32 {
		return cltype.ULong
	}
	return cltype.UInt
}

// IndexType is int if that holds every index below length, else long.
func IndexType(length int) *cltype.Type {
	if length > 1<<31 {
		return cltype.Long.Type()
	}
	return cltype.Int.Type()
}
