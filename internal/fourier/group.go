package fourier

import "fmt"

// butterfly is one that a work-item does in a stage, in the names that the code has for it.
type butterfly struct {
	// line counts within the group, and index within the line.
	line, index string
	// wanted is false for a work-item that has none left, and so repeats the last.
	wanted string
	points []string
}

// group writes a GPU's kernel. It has no loops, and its barriers are in no branch.
func (c *code) group(k Kernel, l layout) {
	word := "COMPLEX"
	if l.halves {
		word = "REAL"
	}
	c.line("#define VALUE COMPLEX\n#define times_i complex_times_i")
	c.line("kernel __attribute__((reqd_work_group_size(%d, 1, 1))) void fft(PARAMETERS, local %s *tile) {", l.group, word)
	c.line("  Pass pass = PASS;")
	c.line("  pass.length = %du, pass.size = %d, pass.done = %d, pass.shift = %d;", k.Length, k.Size, k.Done, k.Shift)
	for i, end := range []endKind{k.In, k.Out} {
		c.line("  pass.%s.form = %d, pass.%[1]s.bounded = %[3]t, pass.%[1]s.has_factor = %[4]t;", [...]string{"in", "out"}[i], end.Form, end.Bounded, end.Factor)
	}
	if k.Rows {
		c.line("  pass.inner = 1;")
	}
	c.line("  uint item = get_local_id(0);")
	c.line("  ulong first = group_of(&pass) * %d;", l.width)
	c.line("  uint last = min(lines - first, %dul) - 1;", l.width)
	spare := "last"
	if len(l.stages) == 1 {
		// With no barrier, a work-item must not read a line that another may be writing.
		c.line("  if (item > last) return;")
		spare = "item"
	}
	var held []butterfly
	table := 0
	for i, s := range l.stages {
		next := c.butterflies(l, i)
		if i == 0 {
			c.load(k, s, next, spare)
		} else {
			c.exchange(k, l, i, held, next)
		}
		held = next
		if s.radix == 1 {
			continue
		}
		for n := range held {
			b := &held[n]
			if s.done > 1 {
				c.twist(b.points, "", func(r int) string {
					return fmt.Sprintf("twiddles[%s %% %d + %d]", b.index, s.done, table+(r-1)*s.done)
				})
			}
			b.points = c.transform(b.points)
		}
		table += (s.radix-1)*s.done + s.radix
	}
	c.store(l.stages[len(l.stages)-1], held)
	c.line("}")
}

// butterflies shares out a stage. Where sizes divide, the compiler is shown what a work-item's butterflies have in common.
func (c *code) butterflies(l layout, number int) (all []butterfly) {
	s := l.stages[number]
	total, fast := l.width*s.count, s.count
	if s.across {
		fast = l.width
	}
	for start := 0; start < total; start += l.group {
		b := butterfly{line: fmt.Sprintf("line%d_%d", number, len(all)), index: fmt.Sprintf("index%d_%d", number, len(all)), wanted: "true"}
		id := fmt.Sprintf("(item + %d)", start)
		if start+l.group > total {
			id, b.wanted = fmt.Sprintf("min(%s, %du)", id, total-1), fmt.Sprintf("item < %d", total-start)
		}
		low, high := fmt.Sprintf("%s %% %d", id, fast), fmt.Sprintf("%s / %d", id, fast)
		switch {
		case start+l.group > total:
		case start%fast+l.group <= fast:
			low, high = fmt.Sprint("item + ", start%fast), fmt.Sprint(start/fast)
		case l.group%fast == 0:
			low, high = fmt.Sprint("item % ", fast), fmt.Sprintf("item / %d + %d", fast, start/fast)
		}
		if s.across {
			low, high = high, low
		}
		c.line("  uint %s = %s, %s = %s;", b.index, low, b.line, high)
		all = append(all, b)
	}
	return all
}

// load reads all of a work-item's points before it uses any. It reads the spare line in place of one past the end.
func (c *code) load(k Kernel, s stage, all []butterfly, spare string) {
	for n := range all {
		b := &all[n]
		c.line("  Line from%d = line_of(&pass, first + (%s && %s <= last ? %[3]s : %s));", n, b.wanted, b.line, spare)
		for r := range s.radix {
			b.points = append(b.points, c.value("fetch(&pass, from%d, %s, %d)", n, b.index, r*s.count))
		}
	}
	if k.Done == 1 {
		return
	}
	for n, b := range all {
		c.twist(b.points, c.value("root(&pass, from%d.turn * %s)", n, b.index), func(r int) string {
			return fmt.Sprintf("root(&pass, from%d.turn * %d)", n, r*s.count)
		})
	}
}

// twist multiplies point r by power(r), and by base if there is one. Most powers are products of two, to save loads.
func (c *code) twist(points []string, base string, power func(r int) string) {
	step := 4
	if base == "" && len(points) <= 8 {
		step = len(points)
	}
	times := func(a, b string) string {
		if a == "" || b == "" {
			return a + b
		}
		return c.value("complex_product(%s, %s)", a, b)
	}
	low, high := make([]string, step), base
	for r := range points {
		switch {
		case r == 0:
		case r < step:
			low[r] = c.value("%s", power(r))
		case r%step == 0:
			high = times(base, c.value("%s", power(r)))
		}
		points[r] = times(points[r], times(high, low[r%step]))
	}
}

// exchange takes the results of the stage before one to the work-items that need them.
func (c *code) exchange(k Kernel, l layout, number int, from, to []butterfly) {
	s, next, parts := l.stages[number-1], l.stages[number], []string{""}
	if l.halves {
		parts = []string{".x", ".y"}
	}
	block, count := s.done*s.radix, next.radix
	if next.folds {
		count = 2
	}
	for n := range to {
		for range count {
			to[n].points = append(to[n].points, c.value("0"))
		}
	}
	for i, part := range parts {
		if number > 1 || i > 0 {
			c.line("  barrier(CLK_LOCAL_MEM_FENCE);")
		}
		for _, b := range from {
			c.line("  if (%s) {", b.wanted)
			c.line("    uint at = %s * %d + (%s / %d * %d + %[3]s %% %[4]d) * %[6]d;", b.line, s.pitch, b.index, s.done, block+s.gap, s.step)
			for r, point := range b.points {
				c.line("    (tile + at)[%d] = %s%s;", r*s.done*s.step, point, part)
			}
			c.line("  }")
		}
		// The global fence is for a pass in place, which writes what other work-items have read.
		c.line("  barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);")
		for _, b := range to {
			for r, point := range b.points {
				index, skip := b.index, r*(next.count+next.count/block*s.gap)
				if next.folds && r == 1 {
					index, skip = fmt.Sprintf("(%s ? %d - %[1]s : 0)", index, k.Size), 0
				}
				c.line("  %s%s = (tile + (%s * %d + (%s + %[5]s / %d * %d) * %d))[%d];", point, part, b.line, s.pitch, index, block, s.gap, s.step, skip*s.step)
			}
		}
	}
}

func (c *code) store(s stage, all []butterfly) {
	for _, b := range all {
		c.line("  if (%s && %s <= last) {", b.wanted, b.line)
		c.line("    Line to = line_of(&pass, first + %s);", b.line)
		if s.folds {
			c.line("    emit_folded(&pass, to, %s, %s, %s);", b.index, b.points[0], b.points[1])
		} else {
			for r, point := range b.points {
				c.line("    emit(&pass, to, %s, %d, %s);", b.index, r*s.count, point)
			}
		}
		c.line("  }")
	}
}
