package ptx

import (
	"slices"
	"strings"

	"kiln/internal/driver"
)

// Strided returns a kernel's loads and stores in which neighbouring work-items leave gaps.
// Unlike findStrides it is shown to users, so it leaves out what it would have to guess.
func (m *Module) Strided(kernel string) (found []driver.Stride) {
	entry := m.byName[kernel]
	if entry == nil {
		return nil
	}
	registers, bases := newRegisters(), pointerBases(entry)
	for range 2 * maxPasses {
		changed := registers.run(entry.body)
		for _, line := range entry.body {
			if bends(&line) && len(line.operands) > 1 {
				if target := join(line.operands[0]); registers[target].varies() && !registers[target].loaded {
					registers[target], changed = value{loaded: true}, true
				}
			}
		}
		if !changed {
			break
		}
	}
	for _, line := range entry.body {
		at := slices.IndexFunc(line.operands, isAddress)
		if operation := line.operation(); at < 0 || !line.has("global") || operation != "ld" && operation != "st" {
			continue
		}
		address := registers.of(line.operands[at])
		if address.loaded || address.slope[0] <= float64(widthOf(line.opcode)) {
			continue
		}
		stride := driver.Stride{Param: baseOf(bases, line.operands[at:at+1]), Bytes: int(address.slope[0]), Writes: at == 0}
		if address.slope[0] >= far {
			stride.Bytes = driver.Unknown
		}
		if !slices.Contains(found, stride) {
			found = append(found, stride)
		}
	}
	return found
}

// bends reports whether an instruction's result is no multiple of the ids in its operands.
func bends(line *statement) bool {
	switch line.operation() {
	case "shr":
		return line.opcode != "shr.s64" // which follows a shl to widen an index
	case "div", "rem", "and", "xor", "bfe", "bfi", "brev", "prmt", "shfl":
		return true
	}
	return line.has("hi") || line.has("f32") || line.has("f64")
}

// widthOf returns the bytes that a load or store moves.
func widthOf(opcode string) int {
	lanes, bits := 1, 0
	for part := range strings.SplitSeq(opcode, ".") {
		if len(part) > 1 && number(part[1:]) > 0 {
			if part[0] == 'v' {
				lanes = number(part[1:])
			} else {
				bits = number(part[1:])
			}
		}
	}
	return lanes * bits / 8
}

// pointerBases returns, for each name that holds a parameter plus some offset, the parameter's index.
func pointerBases(entry *symbol) map[string]int {
	bases := map[string]int{}
	for i, declaration := range entry.params {
		if p, ok := parseParam(declaration); ok && p.Size == 8 {
			bases[p.name] = i
		}
	}
	for _, line := range entry.body {
		if len(line.operands) > 1 && (line.has("param") || slices.Contains([]string{"add", "cvta", "mov"}, line.operation())) {
			if base := baseOf(bases, line.operands[1:]); base != driver.Unknown {
				bases[join(line.operands[0])] = base
			}
		}
	}
	return bases
}

func baseOf(bases map[string]int, operands [][]token) int {
	for _, t := range slices.Concat(operands...) {
		if base, found := bases[t.text]; found {
			return base
		}
	}
	return driver.Unknown
}
