package search

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"kiln/internal/cache"
	"kiln/internal/cltype"
	"kiln/internal/compute"
	"kiln/internal/driver"
	"kiln/internal/sandbox"
)

// Launch is what a candidate runs with.
type Launch struct {
	Range compute.Range
	// Args holds what compute.Call.Set takes, or a Value.
	Args []any
	// Variables holds what variables of the program start with, by name.
	Variables map[string]Data
	// Fixed says that every candidate has these Args and Variables, so they are read once.
	Fixed bool
}

// Data is elements of a type.
type Data struct {
	Type  *cltype.Type
	Bytes []byte
}

// Value is an argument that gets its type from the parameter, which only a build can tell.
type Value struct {
	// Numbers is empty for a value that suits no parameter.
	Numbers []Number
	IsList  bool
	// Kind describes the value in errors.
	Kind string
}

// Number holds the bits of a float64, an int64, a uint64 or a truth value.
type Number struct {
	Scalar cltype.Scalar // None for a truth value
	Bits   uint64
}

// launch is a Launch that refers to nothing but the arena, so that another process can run it.
type launch struct {
	Range     compute.Range
	Args      []argument
	Memories  []memory
	Variables map[string]variable
}

type variable struct {
	Type elementType
	Data blob
}

// memory is an image, or the part of an allocation that arguments use.
type memory struct {
	Data blob
	// Lead is how far it began past an aligned address.
	Lead  int
	Image *compute.ImageFormat
}

// alignment keeps every view as well aligned in its copy as in its source.
const alignment = 4096

type argumentKind int

const (
	nullArgument argumentKind = iota
	valueArgument
	bufferArgument
	imageArgument
	samplerArgument
	localArgument
	structArgument
)

type argument struct {
	Kind argumentKind
	// A buffer or an image is Size bytes from Offset in a memory. Local memory is Size elements.
	Memory, Offset, Size int
	Type                 elementType
	PaddedLanes          bool
	Value                Value
	Sampler              compute.SamplerOptions
	Bytes                []byte
}

// elementType is a type that crosses to another process.
type elementType struct{ *cltype.Type }

// MarshalJSON leaves out what belongs to a script.
func (t elementType) MarshalJSON() ([]byte, error) { return json.Marshal(portable(t.Type)) }

// UnmarshalJSON makes built-in types this process's own, since those are compared by address.
func (t *elementType) UnmarshalJSON(data []byte) error {
	err := json.Unmarshal(data, &t.Type)
	t.Type = portable(t.Type)
	return err
}

func portable(t *cltype.Type) *cltype.Type {
	if t == nil {
		return nil
	}
	if builtin := cltype.Builtin(t.Name); builtin != nil {
		return builtin
	}
	plain := *t
	plain.Handle, plain.Elem, plain.Fields = nil, portable(t.Elem), slices.Clone(t.Fields)
	for i := range plain.Fields {
		plain.Fields[i].Type = portable(plain.Fields[i].Type)
	}
	return &plain
}

// capture copies what a launch's buffers and images now hold to the arena.
func (s *search) capture(given Launch) (*launch, error) {
	if given.Fixed && s.fixed != nil {
		return &launch{given.Range, s.fixed.Args, s.fixed.Memories, s.fixed.Variables}, nil
	}
	l := &launch{Range: given.Range, Args: make([]argument, len(given.Args)), Variables: map[string]variable{}}
	spans, places := spansOf(given.Args), map[any]int{}
	for i, value := range given.Args {
		arg, err := &l.Args[i], error(nil)
		switch value := value.(type) {
		case Value:
			*arg = argument{Kind: valueArgument, Value: value}
		case compute.Local:
			*arg = argument{Kind: localArgument, Type: elementType{value.Type}, Size: value.Length}
		case compute.Struct:
			*arg = argument{Kind: structArgument, Type: elementType{value.Type}, Bytes: slices.Clone(value.Bytes)}
		case *compute.Sampler:
			*arg = argument{Kind: samplerArgument, Sampler: value.SamplerOptions}
		case *compute.Image:
			*arg = argument{Kind: imageArgument, Type: elementType{value.Scalar.Type()}, Size: value.Bytes()}
			arg.Memory, err = s.include(l, places, value, memory{Image: &value.ImageFormat}, arg.Size, value.Read)
		case *compute.Buffer:
			*arg = argument{Kind: bufferArgument, Type: elementType{value.Type}, Size: value.Bytes(), PaddedLanes: value.PaddedLanes}
			if !value.Contiguous() {
				return nil, fmt.Errorf("args[%d] is a view that is not contiguous; pass contiguous(view) from kiln/array", i)
			}
			if err = value.UsableOn(s.device); err == nil && arg.Size > 0 {
				span := spans[value.Region().Memory]
				arg.Offset = value.Region().Offset - span.Offset
				arg.Memory, err = s.include(l, places, span.Memory, memory{Lead: span.Offset % alignment}, span.Size,
					func(into []byte) error { return s.device.Queue.Read(span, into) })
			}
		}
		if err != nil {
			return nil, err
		}
	}
	for name, data := range given.Variables {
		kept, err := s.arena.keep(data.Bytes)
		if err != nil {
			return nil, err
		}
		l.Variables[name] = variable{elementType{data.Type}, kept}
	}
	if given.Fixed {
		s.fixed = l
	}
	return l, nil
}

// include adds a memory to a launch once, however many arguments share it, and returns its index.
func (s *search) include(l *launch, places map[any]int, identity any, m memory, size int, read func([]byte) error) (_ int, err error) {
	if _, known := places[identity]; !known {
		m.Data, err = s.arena.put(size, read)
		places[identity], l.Memories = len(l.Memories), append(l.Memories, m)
	}
	return places[identity], err
}

// spansOf finds the part of each allocation that the arguments use. A stencil over a view may read a little way past it.
func spansOf(args []any) map[driver.Memory]driver.Region {
	spans := map[driver.Memory]driver.Region{}
	for _, arg := range args {
		b, isBuffer := arg.(*compute.Buffer)
		if !isBuffer || b.Length == 0 || b.Released() {
			continue
		}
		span := b.Surroundings(sandbox.Margin(b.Bytes()))
		if other, shared := spans[span.Memory]; shared {
			end := max(span.Offset+span.Size, other.Offset+other.Size)
			span.Offset = min(span.Offset, other.Offset)
			span.Size = end - span.Offset
		}
		spans[span.Memory] = span
	}
	return spans
}

// fingerprint identifies the range, the arguments and all that they hold.
func (l *launch) fingerprint() string {
	plain := launch{l.Range, l.Args, slices.Clone(l.Memories), maps.Clone(l.Variables)}
	for i := range plain.Memories {
		plain.Memories[i].Data.At = 0
	}
	for name, v := range plain.Variables {
		plain.Variables[name] = variable{v.Type, v.Data.contents()}
	}
	text, _ := json.Marshal(plain) // it holds nothing that JSON cannot
	return short(cache.KeyOf(string(text)))
}
