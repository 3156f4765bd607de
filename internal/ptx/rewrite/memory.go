package rewrite

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"kiln/internal/driver"
)

// buffer is a parameter of the variant.
type buffer struct {
	address value
	// constant says that nothing changes its bytes during the launch, and
	// alone that no other parameter reaches those of them that change.
	constant, alone bool
	touches         int // counts the accesses that have been run
}

// widestAccess is the most bytes that one instruction moves.
const widestAccess = 16

func paramName(index int) string { return fmt.Sprint("param", index) }

func (w *worker) access(in *instruction, inputs []value) {
	t, address := in.types[0], inputs[0].shifted(in.offset)
	size, count := t.bits/8, 1
	if among(in.operation, "ld st") {
		count = len(in.results) + len(inputs) - 1
	}
	if in.space == "param" {
		for i := range in.results {
			w.write(in, i, w.extend(w.argument(in.inputs[0].index, int(in.offset)+i*size, size), t.bits, t.kind == 's', w.registers[in.results[i]].bits))
		}
		return
	}
	space, param := strings.Replace(in.space, "const", "global", 1), -1
	var reached []int
	if space == "global" {
		if reached = w.reach(in.inputs[0]); len(reached) == 1 {
			param = reached[0]
		}
		if w.observe != nil {
			w.observe(w.state, in, address, size*count)
		}
	}
	cached := param >= 0 && w.writing && w.buffers[param].alone && !w.buffers[param].constant && w.cooperation == ""
	if !cached {
		w.forget(func(c cell) bool { return slices.Contains(reached, c.param) })
	}
	if in.ordered || space == "local" || in.operation == "st" && !cached {
		opcode := strings.NewReplacer(".const", ".global", ".nc", "").Replace(in.opcode())
		w.epoch++
		w.keep(in, opcode, inputs, w.address(space, address))
		return
	}
	if whole := int64(size * count); w.writing && count > 1 && address.alignment() < whole {
		// The instruction vouches for the alignment. That is part of the text, since an earlier access may vouch for less.
		bits := addressBits(space)
		aligned := w.compute(bits, anything, "mov.b%d #, %s /* by %d */", bits, w.register(address, bits), whole)
		aligned.align, address = whole, aligned.value()
	}
	for i := range count {
		place := cell{param: param, address: address.shifted(int64(i * size)), size: size}
		var loaded value
		switch {
		case in.operation == "st":
			place.value = w.settle(inputs[1+i].wrapped(t.bits), t.bits, true)
			w.store(place)
			continue
		case cached:
			loaded = w.recall(place)
		default:
			loaded = w.fetch(space, place)
		}
		w.write(in, i, w.extend(loaded, t.bits, t.kind == 's', w.registers[in.results[i]].bits))
	}
}

// reach returns the variant's parameters that an address may lead into, and counts an access to each.
func (w *worker) reach(address operand) (params []int) {
	for _, own := range w.pointersIn(address) {
		if param := w.params[own]; param >= 0 && !slices.Contains(params, param) {
			params = append(params, param)
			w.buffers[param].touches++
		}
	}
	return params
}

// argument returns some bytes of one of the kernel's.
func (w *worker) argument(index, offset, size int) value {
	arg, param := &w.launch.Args[index], w.params[index]
	switch {
	case offset < 0 || offset+size > w.Params[index].Size || arg.Class != driver.ByValue && offset > 0:
		refuse("it reads past a parameter")
	case arg.Class != driver.ByValue && param >= 0:
		return w.buffers[param].address
	case param >= 0:
		span := limits(8*size, size > 2)
		loaded := w.compute(max(8*size, 16), span, "ld.param.u%d #, [%s+%d]", 8*size, paramName(param), offset)
		loaded.dynamic = true
		return loaded.value()
	case arg.Class == driver.ByValue:
		var number int64
		for _, b := range slices.Backward(arg.Value[offset : offset+size]) {
			number = number<<8 | int64(b)
		}
		return constant(number)
	}
	return constant(0)
}

func addressBits(space string) int {
	if space == "shared" {
		return 32
	}
	return 64
}

func (s *state) address(space string, address value) string {
	const reach = 1 << 30
	address = address.wrapped(addressBits(space))
	offset := address.offset % reach
	return fmt.Sprintf("%s+%d", s.register(address.shifted(-offset), addressBits(space)), offset)
}

// load is an instruction that grows into a vector as neighbouring elements are asked for.
type load struct {
	space, base string
	offset      int64
	size        int
	constant    bool
	epoch       int
	elements    []*symbol
	first, last int // of those that are used
}

// fetch loads an element. Neighbours are loaded with it if they are known to be aligned, and not to change in between.
func (s *state) fetch(space string, place cell) value {
	size, address := int64(place.size), place.address.wrapped(addressBits(space))
	width := min(widestAccess, 4*size, address.alignment())
	if width < size || address.offset%size != 0 {
		width = size
	}
	at := address.offset & (width - 1) / size
	address, unchanging := address.shifted(-at*size), place.param >= 0 && s.buffers[place.param].constant
	key := fmt.Sprint(space, size, unchanging, address.key())
	l := s.out.loads[key]
	for p := s.out; l == nil && unchanging && p != nil; p = p.parent {
		l = p.loads[key]
	}
	if l == nil || !unchanging && l.epoch != s.epoch {
		l = &load{space: space, size: place.size, constant: unchanging, epoch: s.epoch, first: int(at), last: int(at)}
		base, offset, _ := strings.Cut(s.address(space, address), "+")
		l.base, l.offset = base, parseLiteral(offset)
		for range width / size {
			element := s.newSymbol(place.bits())
			element.span, element.dynamic = limits(8*place.size, size > 2), true
			l.elements = append(l.elements, element)
		}
		if s.add(l); s.out.loads == nil {
			s.out.loads = map[string]*load{}
		}
		s.out.loads[key] = l
	} else if l.first <= int(at) && int(at) <= l.last {
		return l.elements[at].value()
	}
	if space == "global" {
		s.loaded += max(place.size/4, 1)
	}
	l.first, l.last = min(l.first, int(at)), max(l.last, int(at))
	return l.elements[at].value()
}

// spell returns the narrowest instruction that loads what is used. With streaming, constant
// memory goes through the cache that need not see writes, which frees the assembler to move it.
func (l *load) spell(streaming bool) string {
	count := 1
	for l.first/count != l.last/count {
		count *= 2
	}
	first, space := l.first/count*count, l.space
	if l.constant && streaming {
		space += ".nc"
	}
	var names []string
	for _, element := range l.elements[first : first+count] {
		names = append(names, element.name)
	}
	kind, operand := vector(names, l.size)
	return fmt.Sprintf("ld.%s%s %s, [%s+%d];", space, kind, operand, l.base, l.offset+int64(first*l.size))
}

// vector returns the type and the operand that move some registers.
func vector(names []string, size int) (kind, operand string) {
	if len(names) == 1 {
		return fmt.Sprintf(".u%d", 8*size), names[0]
	}
	return fmt.Sprintf(".v%d.u%d", len(names), 8*size), "{" + strings.Join(names, ", ") + "}"
}

// cell is an element of a buffer whose value is in a register. Only a work-item that does not cooperate
// keeps any, and nothing tells it when others write. The dirty cells of a buffer never overlap.
type cell struct {
	param   int
	address value
	size    int
	value   value
	// dirty says that it has yet to be stored.
	dirty bool
}

// maxCells bounds the registers that cells take.
const maxCells = 192

func (c cell) bits() int { return max(8*c.size, 16) }

func (c cell) is(other cell) bool {
	return c.param == other.param && c.size == other.size && c.address.equals(other.address)
}

func (c cell) mayOverlap(other cell) bool {
	distance := other.address.offset - c.address.offset
	return c.param == other.param && (!slices.Equal(c.address.terms, other.address.terms) || -int64(other.size) < distance && distance < int64(c.size))
}

func (s *state) recall(place cell) value {
	if at := slices.IndexFunc(s.cells, place.is); at >= 0 {
		return s.cells[at].value
	}
	s.flush(place.mayOverlap)
	if place.value, place.dirty = s.fetch("global", place), false; len(s.cells) < maxCells {
		s.cells = append(s.cells, place)
	}
	return place.value
}

func (s *state) store(place cell) {
	s.cells = slices.DeleteFunc(s.cells, place.is)
	full := len(s.cells) >= maxCells
	s.forget(func(c cell) bool { return full || place.mayOverlap(c) })
	place.dirty = true
	s.cells = append(s.cells, place)
}

// flush stores some of the dirty cells, as vectors where it can.
func (s *state) flush(chosen func(cell) bool) {
	var due []cell
	for i, c := range s.cells {
		if c.dirty && chosen(c) {
			due, s.cells[i].dirty = append(due, c), false
		}
	}
	slices.SortFunc(due, func(a, b cell) int { return cmp.Or(a.param-b.param, cmp.Compare(a.address.offset, b.address.offset)) })
	for len(due) > 0 {
		first, run := due[0], 1
		for run < len(due) && due[run].is(cell{param: first.param, address: first.address.shifted(int64(run * first.size)), size: first.size}) {
			run++
		}
		count, aligned := 4, first.address.alignment()|first.address.offset|widestAccess
		for count > 1 && (count > run || aligned&int64(count*first.size-1) != 0) {
			count /= 2
		}
		var names []string
		for _, c := range due[:count] {
			names = append(names, s.register(c.value, c.bits()))
		}
		kind, operand := vector(names, first.size)
		s.emit("st.global%s [%s], %s;", kind, s.address("global", first.address), operand)
		s.epoch++
		due = due[count:]
	}
}

func (s *state) forget(chosen func(cell) bool) {
	s.flush(chosen)
	s.cells = slices.DeleteFunc(s.cells, chosen)
}

// agreed returns a cell as it is on all of some paths: missing, dirty, or else clean. mixed says that only some have it dirty.
func agreed(c cell, paths []*state) (_ cell, found, mixed bool) {
	for _, s := range paths {
		at := slices.IndexFunc(s.cells, c.is)
		if at < 0 {
			return c, false, false
		}
		mixed = mixed || s.cells[at].dirty != c.dirty
	}
	c.dirty = c.dirty && !mixed
	return c, true, mixed
}

// joinCells returns the cells that all paths have, and stores what would be lost.
func joinCells(paths []*state) (common []cell) {
	for _, c := range paths[0].cells {
		if c, found, _ := agreed(c, paths); found {
			c.value = choose(paths, c.bits(), func(s *state) value { return s.cells[slices.IndexFunc(s.cells, c.is)].value })
			common = append(common, c)
		}
	}
	for _, s := range paths {
		s.holdOnly(common)
	}
	return common
}

// steadyCells returns those that every pass of a loop touches alike, at an address from before it.
// So they can be loaded before the loop, and the dirty ones stored after it, with no new access.
func steadyCells(again *state, exits []edge, start int) (steady []cell) {
	var paths []*state
	for _, e := range exits {
		paths = append(paths, e.state)
	}
	for _, c := range again.cells {
		if c, found, mixed := agreed(c, paths); found && !mixed && c.address.olderThan(start) {
			steady = append(steady, c)
		}
	}
	return steady
}

// holdOnly makes the cells those of a list, in its order and as dirty, with the values that they have here.
func (s *state) holdOnly(list []cell) {
	s.flush(func(c cell) bool {
		return !slices.ContainsFunc(list, func(kept cell) bool { return kept.dirty && kept.is(c) })
	})
	list = slices.Clone(list)
	for i := range list {
		list[i].value = s.recall(list[i])
	}
	s.cells = list
}
