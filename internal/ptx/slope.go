package ptx

import (
	"math"
	"strconv"
	"strings"
)

// far is the slope of a value that was multiplied by an unknown, which is usually a row's length.
const far = 1 << 60

// value says how a register differs between neighbouring work-items.
type value struct {
	slope  [3]float64
	loaded bool // it comes from memory that differs between them, and could be anything
}

func (v value) varies() bool { return v.loaded || v.slope != [3]float64{} }

func (v value) join(other value) value {
	for d := range v.slope {
		v.slope[d] = max(v.slope[d], other.slope[d])
	}
	v.loaded = v.loaded || other.loaded
	return v
}

func (v value) scaled(factor float64) value {
	for d, slope := range v.slope {
		if slope < far {
			v.slope[d] = min(slope*factor, far)
		}
	}
	return v
}

func (v value) clamped(limit float64) (stride [3]int) {
	for d, slope := range v.slope {
		stride[d] = int(math.Ceil(min(slope, limit)))
	}
	return stride
}

// registers holds, for each register, the join of every value that it is given.
type registers map[string]value

func newRegisters() registers {
	return registers{
		"%tid.x": {slope: [3]float64{1, 0, 0}},
		"%tid.y": {slope: [3]float64{0, 1, 0}},
		"%tid.z": {slope: [3]float64{0, 0, 1}},
	}
}

// of returns the value of a register, or of the one in an address.
func (r registers) of(operand []token) (v value) {
	for _, t := range operand {
		v = v.join(r[t.text])
	}
	return v
}

// run goes through the code once, and reports whether it learnt anything.
func (r registers) run(body []statement) (changed bool) {
	for _, line := range body {
		if len(line.operands) == 0 || isAddress(line.operands[0]) || line.operation() == "setp" {
			continue
		}
		result := r.evaluate(line.opcode, line.operands[1:])
		for _, target := range line.operands[0] {
			if joined := r[target.text].join(result); isName(target.text) && joined != r[target.text] {
				r[target.text], changed = joined, true
			}
		}
	}
	return changed
}

func (r registers) evaluate(opcode string, sources [][]token) value {
	name, _, _ := strings.Cut(opcode, ".")
	var all value
	for _, source := range sources {
		all = all.join(r.of(source))
	}
	switch name {
	case "ld", "ldu", "atom", "tex", "suld":
		return value{loaded: all.varies()}
	case "mul", "mul24", "mad", "mad24", "shl", "shr", "div":
		// Arithmetic on floats moves coordinates about, and is not what lays out rows.
		if len(sources) >= 2 && !strings.Contains(opcode, ".f") && !strings.Contains(opcode, ".hi") {
			result := r.of(sources[0]).join(r.of(sources[1])).scaled(factorOf(name, join(sources[1])))
			if len(sources) > 2 {
				result = result.join(r.of(sources[2]))
			}
			return result
		}
	}
	return all
}

// factorOf returns what an operation multiplies its first operand by, given its second.
func factorOf(operation, operand string) float64 {
	literal, err := strconv.ParseInt(operand, 0, 64)
	size := math.Abs(float64(literal))
	switch known := err == nil; {
	case operation == "shr":
		return math.Exp2(-min(size, 64))
	case operation == "div":
		return 1 / max(size, 1)
	case !known:
		return far
	case operation == "shl":
		return math.Exp2(min(size, 64))
	}
	return size
}
