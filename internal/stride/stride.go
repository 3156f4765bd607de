// Package stride estimates from a kernel's PTX how its addresses change between
// neighbouring work-items. The answer only guides the shape of a work-group, so
// text that is not understood is passed over.
package stride

import (
	"math"
	"slices"
	"strings"

	"kiln/lws"
)

const (
	// maxPasses lets values travel round nested loops, and keeps the time linear.
	maxPasses = 4
	// A loop is taken to run loopTrips times, down to maxLoopDepth levels.
	loopTrips, maxLoopDepth = 8, 3
	// maxPatterns bounds the work of ranking sizes.
	maxPatterns = 8
)

type instruction struct {
	opcode   string
	operands []string
	loops    int // how many loops start here, less those that ended just before
}

// Scan returns the patterns in which a kernel of a PTX module uses global memory, heaviest first.
func Scan(module, kernel string) []lws.Access {
	code := parse(bodyOf(module, kernel))
	registers := newRegisters()
	for range maxPasses {
		if !registers.run(code) {
			break
		}
	}

	weights := map[[3]int]float64{}
	depth := 0
	for _, in := range code {
		depth += in.loops
		if address, ok := in.globalAddress(); ok {
			if v := registers.of(address); !v.loaded && v.varies() {
				weights[v.clamped(lws.CacheLine)] += math.Pow(loopTrips, float64(min(depth, maxLoopDepth)))
			}
		}
	}
	var accesses []lws.Access
	for stride, weight := range weights {
		accesses = append(accesses, lws.Access{Stride: stride, Weight: weight})
	}
	slices.SortFunc(accesses, func(a, b lws.Access) int {
		if a.Weight != b.Weight {
			return int(b.Weight - a.Weight)
		}
		return slices.Compare(a.Stride[:], b.Stride[:])
	})
	return accesses[:min(len(accesses), maxPatterns)]
}

// bodyOf returns a kernel's text up to the next function.
func bodyOf(module, kernel string) string {
	for entry := range strings.SplitSeq(module, ".entry") {
		if name, rest, _ := strings.Cut(entry, "("); strings.TrimSpace(name) == kernel {
			body, _, _ := strings.Cut(rest, ".func")
			return body
		}
	}
	return ""
}

// parse reads one instruction from each line, as the compiler writes them.
func parse(body string) []instruction {
	var code []instruction
	labels := map[string]int{}
	loopEnds := map[int]int{}
	for line := range strings.Lines(body) {
		line, _, _ = strings.Cut(line, "//")
		words := strings.FieldsFunc(line, func(c rune) bool { return c <= ' ' || c == ',' || c == ';' })
		if len(words) > 0 && words[0][0] == '@' {
			words = words[1:]
		}
		if len(words) == 1 && strings.HasSuffix(words[0], ":") {
			labels[strings.TrimSuffix(words[0], ":")] = len(code)
		}
		if len(words) < 2 || words[0][0] == '.' {
			continue
		}
		if start, backward := labels[words[1]]; backward && strings.HasPrefix(words[0], "bra") {
			loopEnds[start] = len(code)
		}
		code = append(code, instruction{opcode: words[0], operands: words[1:]})
	}
	for start, end := range loopEnds {
		code[start].loops++
		code[end].loops--
	}
	return code
}

// globalAddress returns the register that holds the address of a load or store in global memory.
func (in instruction) globalAddress() (string, bool) {
	if strings.Contains(in.opcode, ".global") {
		for _, operand := range in.operands {
			if operand[0] == '[' {
				return registerIn(operand), true
			}
		}
	}
	return "", false
}

// registerIn strips the brackets and offset from an operand such as [%rd4+8] or {%f1.
func registerIn(operand string) string {
	name, _, _ := strings.Cut(strings.Trim(operand, "[]{}"), "+")
	return name
}
