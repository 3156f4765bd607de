package search

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"kiln/internal/cache"
	"kiln/internal/compute"
)

// judge remembers verdicts by digest. Most candidates give the very bytes of an earlier one, and are never read.
type judge struct {
	verdicts map[sample]string
	// standard identifies what answers are held to. It is empty until there is a reference.
	standard string
	// first holds the outputs of the first working candidate, where they are the reference.
	first map[string]held
}

// sample identifies an output.
type sample struct {
	name, elem string
	size       int
	digest     uint64
}

// held is an output in the arena.
type held struct {
	argument
	data blob
}

// verify says how the outputs of the last run are wrong, or returns "".
func (s *search) verify(e *entry, answer reply) (string, error) {
	outputs := map[string]output{}
	for _, o := range answer.Outputs {
		outputs[o.Name] = o
	}
	if s.judge.standard == "" {
		return "", s.adoptReference(e, answer.Outputs)
	}
	names := s.Checked
	if names == nil {
		names = slices.Sorted(maps.Keys(s.judge.first))
	}
	for _, name := range names {
		o, present := outputs[name]
		if !present && s.Checked == nil {
			return "it has no buffer or image " + name, nil
		}
		if !present {
			return "", fmt.Errorf("reference names %q, but the buffers and images of %s are %s",
				name, answer.Kernel, strings.Join(slices.Sorted(maps.Keys(outputs)), ", "))
		}
		if verdict, err := s.verdict(e.launch, o); verdict != "" || err != nil {
			return verdict, err
		}
	}
	return "", nil
}

func sampleOf(l *launch, o output) sample {
	return sample{o.Name, l.Args[o.Arg].Type.Name, l.Args[o.Arg].Size, o.Digest}
}

func (s *search) adoptReference(e *entry, outputs []output) error {
	s.judge.first = map[string]held{}
	for _, o := range outputs {
		kept, err := s.hold(e.launch, o)
		if err != nil {
			return err
		}
		s.judge.first[o.Name], s.judge.verdicts[sampleOf(e.launch, o)] = kept, ""
	}
	identity := s.sources[e.Variant].fingerprint
	if identity == "" {
		identity = s.start.String() // its answer may be another next time
	}
	s.judge.standard = short(cache.KeyOf(s.Standard, identity, e.launch.fingerprint()))
	return nil
}

// hold gets an output of the last run into the arena. One that is unchanged is there already.
func (s *search) hold(l *launch, o output) (held, error) {
	arg := l.Args[o.Arg]
	if !o.Changed {
		return held{arg, l.Memories[arg.Memory].Data}, nil
	}
	data, err := s.arena.reserve(arg.Size)
	if err == nil {
		_, err = s.ask(request{Fetch: &fetch{o.Arg, data}})
	}
	arg.Offset = 0
	return held{arg, data}, err
}

func (s *search) verdict(l *launch, o output) (string, error) {
	if verdict, known := s.judge.verdicts[sampleOf(l, o)]; known {
		return verdict, nil
	}
	kept, err := s.hold(l, o)
	if o.Changed {
		defer s.arena.free(kept.data)
	}
	if err != nil {
		return "", err
	}
	got, err := s.buffer(kept)
	if err != nil {
		return "", err
	}
	defer got.Release()
	var want *compute.Buffer
	if s.Checked == nil {
		if want, err = s.buffer(s.judge.first[o.Name]); err != nil {
			return "", err
		}
		defer want.Release()
	}
	verdict := s.Differs(o.Name, got, want)
	s.judge.verdicts[sampleOf(l, o)] = verdict
	return verdict, nil
}

func (s *search) buffer(h held) (b *compute.Buffer, err error) {
	err = s.arena.use(h.data, func(data []byte) error {
		b, err = s.device.BufferFrom(h.Type.Type, data[h.Offset:][:h.Size], h.Size/h.Type.Size)
		return err
	})
	return b, err
}
