package rewrite

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"kiln/internal/driver"
	"kiln/internal/ptx"
	"kiln/internal/variant"
)

type language struct{ units int }

// New returns the writer of variants for an NVIDIA GPU.
func New(info *driver.Info) variant.Language { return language{max(info.ComputeUnits, 1)} }

// writer makes one variant.
type writer struct {
	spec *variant.Spec
	// active and core are as in a survey, for all the steps of the body.
	active, core variant.Box
	// looping says that a step loads in a loop.
	looping bool
	// globals and locals declare variables outside and inside the kernel.
	globals, locals []string
}

func kernelOf(step *variant.Step) *kernel {
	k, ok := step.Kernel.(*kernel)
	if !ok {
		refuse("it is not in PTX")
	}
	return k
}

func newWriter(spec *variant.Spec) *writer {
	w := &writer{spec: spec, active: nowhere, core: spec.Box()}
	for i := range spec.Steps {
		step := &spec.Steps[i]
		found := kernelOf(step).survey(&step.Launch)
		if w.looping = w.looping || found.looping; i < len(spec.Body()) {
			w.active, w.core = w.active.Hull(found.active), overlap(w.core, found.core)
		}
	}
	return w
}

// Write returns PTX in the dialect of NVIDIA's OpenCL.
func (l language) Write(spec *variant.Spec, shape variant.Shape) (source driver.Source, err error) {
	if reason := attempt(func() { source.Assembly = newWriter(spec).write(shape, l.units) }); reason != "" {
		err = errors.New(reason)
	}
	return source, err
}

func count(size [3]int) int { return size[0] * size[1] * size[2] }

func (w *writer) write(shape variant.Shape, units int) string {
	spec, s := w.spec, newState(true)
	launched, last := spec.Range(shape), &spec.Steps[len(spec.Steps)-1]
	params := w.declareParams(s)
	var greedy bool
	s.unrolling, greedy = w.effort(shape, units)

	end := s
	switch {
	case spec.Regroupable():
		var thread [3]value
		for axis := range thread {
			local, group := (&ids{Range: launched}).place(s, axis)
			thread[axis] = s.newID(local.plus(group, int64(launched.Local[axis])), int64(launched.Global[axis]-1))
		}
		end = w.cover(s, thread, shape.Items)
	case spec.Tile > 0:
		end = w.coverTile(s, launched)
		fallthrough
	default:
		end = w.runStep(end, len(spec.Steps)-1, []ids{{Range: launched}})
	}
	end.finish()
	if s.length() > w.longest() {
		refuse("it would take too long to assemble")
	}

	out := &strings.Builder{}
	fmt.Fprintf(out, "%s\n%s\n.entry %s(%s)\n", w.header(), strings.Join(w.globals, "\n"), variant.Name, strings.Join(params, ",\n"))
	if size := launched.Local; launched.Dims > 0 {
		fmt.Fprintf(out, ".reqntid %d, %d, %d\n", size[0], size[1], size[2])
		if greedy {
			out.WriteString(".minnctapersm 1\n")
		}
	} else {
		fmt.Fprintln(out, kernelOf(last).Directives)
	}
	fmt.Fprintf(out, "{\n%s\n", strings.Join(w.locals, "\n"))
	// A kernel with streaming loads cannot start early, which is worth more to a short one.
	const shortRange = 1 << 18
	s.print(out, w.looping || launched.Dims == 0 || volume(spec.Box()) > shortRange)
	return out.String() + "}\n"
}

// header begins a module for the steps' target. Their compilers may differ, and the newest version holds them all.
func (w *writer) header() string {
	first := kernelOf(&w.spec.Steps[0])
	newest := first.Version
	for i := range w.spec.Steps {
		if version := kernelOf(&w.spec.Steps[i]).Version; cmp.Or(len(version)-len(newest), cmp.Compare(version, newest)) > 0 {
			newest = version
		}
	}
	return fmt.Sprintf(".version %s\n.target %s, texmode_independent\n.address_size 64", newest, first.Target)
}

// longest bounds the lines of the variant, since the assembler's time grows faster than they do.
func (w *writer) longest() int {
	lines := 6000
	for _, step := range w.spec.Steps {
		lines += 2 * step.Cost
	}
	return lines
}

// finish stores what a path still holds.
func (s *state) finish() {
	if s == nil {
		refuse("it never ends")
	}
	s.forget(func(cell) bool { return true })
}

func (w *writer) declareParams(s *state) (list []string) {
	for i, p := range w.spec.Params {
		own := kernelOf(&w.spec.Steps[p.Step]).Params[p.Index]
		if s.buffers = append(s.buffers, buffer{constant: !p.Aliased, alone: !p.Aliased}); p.Class == driver.ByValue {
			list = append(list, fmt.Sprintf(".param .align %d .b8 %s[%d]", max(own.Align, min(own.Size&-own.Size, 8)), paramName(i), own.Size))
			continue
		}
		space := map[driver.Class]string{driver.GlobalPointer: "global", driver.ConstantPointer: "const", driver.LocalPointer: "shared"}[p.Class]
		list = append(list, fmt.Sprintf(".param .u64 .ptr .%s .align %d %s", space, own.Align, paramName(i)))
		address := s.compute(64, anything, "ld.param.u64 #, [%s]", paramName(i))
		address.role, address.align, s.buffers[i].address = pointer, int64(max(p.Align, 1)), address.value()
		if p.Class == driver.LocalPointer {
			address.align = ptx.MinLocalAlign
		}
	}
	for _, step := range w.spec.Steps {
		for i, param := range step.Params {
			if param >= 0 && step.Uses[i].Writes {
				s.buffers[param].constant = false
			}
		}
	}
	if w.spec.Repeats {
		list = append(list, ".param .u32 repeats")
	}
	// There are at most 3 dimensions.
	s.zero = s.compute(32, between(0, math.MaxInt32), "shr.u32 #, %s, 2", s.hardware("%envreg9", math.MaxInt32).single().name).value()
	return list
}

// mostInTurn bounds the copies of a step that is not run in step.
const mostInTurn = 4

// runStep takes some work-items through a step: together if they keep to one path, and else in turn.
func (w *writer) runStep(s *state, index int, items []ids) (end *state) {
	step := &w.spec.Steps[index]
	f := &frame{kernel: kernelOf(step), launch: &step.Launch, params: step.Params}
	for i, item := range items {
		item.Range = step.Range
		for axis, global := range item.Global {
			if global > math.MaxInt32 {
				item.place(s, axis) // its long division must not come between a product and a sum
			}
		}
		f.lanes = append(f.lanes, lane{item, w.declareVariables(s, f.kernel, i)})
	}
	if len(items) == 1 {
		end = s.run(f)
	} else if !s.try(func(s *state) bool { end = s.run(f); return true }) {
		if len(items) > mostInTurn {
			refuse("its work-items gain nothing from sharing a thread")
		}
		for end = s; len(items) > 0; items = items[1:] {
			end = w.runStep(end, index, items[:1])
		}
	}
	if end == nil {
		refuse("it never ends")
	}
	end.values = nil
	return end
}

// declareVariables returns the addresses of a kernel's variables. Each lane has private ones of its own.
func (w *writer) declareVariables(s *state, k *kernel, lane int) (addresses []value) {
	for i, v := range k.variables {
		words, list := slices.Clone(v.declaration), &w.globals
		name := fmt.Sprintf("%s_%s_%d", v.name, k.id[:16], i)
		switch words[0] {
		case ".local":
			name, list = fmt.Sprint(name, "_", lane), &w.locals
		case ".shared":
			list = &w.locals
		}
		words[slices.Index(words, v.name)] = name
		if text := strings.Join(words, " ") + ";"; !slices.Contains(*list, text) {
			*list = append(*list, text)
		}
		address := s.compute(64, anything, "mov.u64 #, %s", name)
		address.role, address.align = pointer, v.align
		addresses = append(addresses, address.value())
	}
	return addresses
}
