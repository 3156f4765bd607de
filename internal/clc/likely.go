package clc

// placement is what the attributes aligned and packed ask for.
type placement struct {
	aligned int
	packed  bool
}

// Layout is how a compiler is likely to lay a type out, attributes included. It must be confirmed before it is relied on.
type Layout struct {
	Size, Align int   // both 0 if there is no telling
	Offsets     []int // of a struct's fields
}

// Layouts remembers the structs that it has laid out.
type Layouts map[*Record]Layout

// Of returns a type's likely layout.
func (known Layouts) Of(t *Type) (l Layout) {
	switch t.Kind {
	case Bool, Integer, Floating, Vector:
		l = Layout{Size: t.Size(), Align: t.Size()}
	case Array:
		if elem := known.Of(t.Elem); t.Len <= largestSize {
			l = Layout{Size: t.Len * elem.Size, Align: elem.Align}
		}
	case Struct:
		l = known.ofRecord(t.Record)
	}
	if l.Size <= 0 || l.Size > largestSize {
		return Layout{}
	}
	l.Align = max(l.Align, t.asked.aligned)
	return l
}

func (known Layouts) ofRecord(r *Record) Layout {
	if l, seen := known[r]; seen {
		return l
	}
	known[r] = Layout{} // the source may be wrong, and have a struct hold itself
	l := Layout{Align: max(1, r.asked.aligned)}
	for _, f := range r.Fields {
		field, offset := known.Of(f.Type), 0
		if field.Size == 0 {
			return Layout{}
		}
		if r.asked.packed || f.Type.asked.packed {
			field.Align = max(1, f.Type.asked.aligned)
		}
		if !r.union {
			offset = roundUp(l.Size, field.Align)
		}
		l = Layout{max(l.Size, offset+field.Size), max(l.Align, field.Align), append(l.Offsets, offset)}
	}
	l.Size = roundUp(l.Size, l.Align)
	known[r] = l
	return l
}

func roundUp(n, to int) int { return (n + to - 1) / to * to }
