package ptx

import (
	"slices"
	"strconv"
	"strings"
)

// CUDA C has no global id: a kernel works it out as blockIdx.x * blockDim.x + threadIdx.x, in
// sums that the compiler reorders. A kernel cannot tell its block size if, in all that it does
// with these registers, the thread's index and the block's first thread appear equally often.

// groupUse is what a CUDA C kernel can tell of its launch.
type groupUse struct {
	reason    string // how it may tell its block size
	seesRange bool
	shared    bool // it has dynamic shared memory
	// starts are where it works out its block's first thread. Adding to those moves its global ids.
	starts []blockStart
}

type blockStart struct {
	at, axis int // at is the statement's index
	times    int64
	wide     bool
}

// share is the part of a value that depends on the block size.
type share struct {
	// excess is, by axis, how many more times it holds the thread's index than the block's first thread.
	excess [3]int64
	// A factor holds nothing but some times blockDim, or some times blockIdx and gridDim, of one axis.
	size, index, count int64
	axis               int
	// small says that it has had nothing added, so that widening it cannot depend on a carry.
	small bool
}

func (s share) isFactor() bool { return s.size != 0 || s.index != 0 || s.count != 0 }
func (s share) isNone() bool   { return !s.isFactor() && s.excess == [3]int64{} }

func (s share) times(n int64) share {
	s.size, s.index, s.count = s.size*n, s.index*n, s.count*n
	for axis := range s.excess {
		s.excess[axis] *= n
	}
	s.small = s.small && n > 0 && n <= 1<<10
	return s
}

func (s share) plus(other share) (_ share, ok bool) {
	if s.isFactor() || other.isFactor() {
		// As in (blockIdx.x + gridDim.x) * blockDim.x, the second turn of a loop over the grid.
		ok = s.isFactor() && other.isFactor() && s.axis == other.axis && s.size == 0 && other.size == 0
		s.index, s.count = s.index+other.index, s.count+other.count
		return s, ok
	}
	for axis := range s.excess {
		s.excess[axis] += other.excess[axis]
	}
	return share{excess: s.excess}, true
}

// idFlow follows the ids through one function.
type idFlow struct {
	definitions map[string][]*statement
	shares      map[string]share
}

func specialShare(name string) (s share, special bool) {
	register, lane, _ := strings.Cut(name, ".")
	s = share{axis: slices.Index([]string{"x", "y", "z"}, lane), small: true}
	if s.axis < 0 {
		return share{}, false
	}
	switch register {
	case "%tid":
		s.excess[s.axis] = 1
	case "%ntid":
		s.size = 1
	case "%ctaid":
		s.index = 1
	case "%nctaid":
		s.count = 1
	}
	return s, !s.isNone()
}

// of returns a name's share. That of a register with several definitions must be none in each.
func (f *idFlow) of(name string) share {
	s, known := f.shares[name]
	if known {
		return s
	}
	if s, special := specialShare(name); special {
		return s
	}
	if f.shares[name] = (share{}); len(f.definitions[name]) == 1 {
		f.shares[name], _, _ = f.result(f.definitions[name][0])
	}
	return f.shares[name]
}

// result returns the share of what an instruction gives, and the product of two factors if it makes one.
func (f *idFlow) result(line *statement) (result share, product *share, ok bool) {
	involved, first := false, 1
	if isAddress(line.operands[0]) {
		first = 0
	}
	for _, t := range slices.Concat(line.operands[first:]...) {
		involved = involved || !f.of(t.text).isNone()
	}
	if !involved {
		return share{}, nil, true
	}
	var in [3]share
	var literals [3]int64
	for i, operand := range line.operands[1:min(len(line.operands), 4)] {
		in[i] = f.of(join(operand))
		if literals[i], _ = strconv.ParseInt(join(operand), 0, 64); len(operand) > 1 && literals[i] == 0 {
			return share{}, nil, false
		}
	}
	operation, types := line.opcode[:max(strings.LastIndex(line.opcode, "."), 0)], " s32 u32 b32 s64 u64 b64 "
	if len(line.operands[0]) != 1 || len(line.guard) > 0 || !strings.Contains(types, " "+strings.TrimPrefix(line.opcode[len(operation):], ".")+" ") {
		return share{}, nil, false
	}
	switch operation {
	case "mov":
		return in[0], nil, true
	case "cvt.u32", "cvt.s32":
		return in[0], nil, true
	case "cvt.u64", "cvt.s64":
		return in[0], nil, in[0].small
	case "neg":
		return in[0].times(-1), nil, true
	case "not":
		return in[0].times(-1), nil, !in[0].isFactor()
	case "shl":
		return in[0].times(1 << (literals[1] & 31)), nil, literals[1] > 0 && literals[1] < 31
	case "add":
		result, ok = in[0].plus(in[1])
	case "sub":
		result, ok = in[0].plus(in[1].times(-1))
	case "mul.lo", "mul.wide", "mad.lo", "mad.wide":
		if result, product, ok = multiply(in[0], in[1], literals[1], line.has("wide")); ok && line.operation() == "mad" {
			result, ok = result.plus(in[2])
		}
	}
	return result, product, ok
}

func multiply(a, b share, literal int64, widens bool) (result share, product *share, ok bool) {
	if widens && (!a.isNone() && !a.small || !b.isNone() && !b.small) {
		return share{}, nil, false
	}
	if a.size != 0 && b.isFactor() {
		a, b = b, a
	}
	switch {
	case a.isNone() && b.isNone():
		return share{}, nil, true
	case literal != 0:
		return a.times(literal), nil, true
	case !a.isFactor() || a.size != 0 || b.size == 0 || a.axis != b.axis:
		return share{}, nil, false
	}
	a = a.times(b.size)
	result.excess[a.axis], result.small = -a.index, a.index == 1 && a.count == 0
	return result, &a, true
}

// Operations that join the threads of a block or a warp, and registers that tell where a thread is.
const warpOperations = " activemask elect ldmatrix match mma movmatrix redux shfl stmatrix vote wmma "

var placeRegisters = []string{
	"%tid", "%ntid", "%ctaid", "%nctaid", "%lane", "%warp", "%nwarp", "%cluster", "%ncluster", "%is_explicit",
	"%envreg", "%dynamic_smem", "%total_smem", "%aggr_smem", "%reserved_smem",
}

const readsPlace = "uses threadIdx, blockIdx, blockDim or gridDim other than for its global index"

// cooperation says how an instruction involves other threads. With ids set, it leaves the ids to the caller.
func (m *Module) cooperation(line *statement, ids bool) string {
	switch operation := " " + line.operation() + " "; {
	case line.has("shared"):
		return "uses shared memory"
	case operation == " bar " && !line.has("warp") || operation == " barrier ":
		return "has a barrier"
	case operation == " bar " || strings.Contains(warpOperations, operation):
		return "uses warp operations"
	case !strings.Contains(operations, operation) && !slices.Contains(imageOperations, line.operation()),
		operation == " call " && m.byName[line.callee()] == nil:
		return "has the instruction " + line.opcode + ", which Kiln cannot follow"
	}
	for _, t := range slices.Concat(line.operands...) {
		_, isID := specialShare(t.text)
		if (!isID || !ids) && slices.ContainsFunc(placeRegisters, func(start string) bool { return strings.HasPrefix(t.text, start) }) {
			return readsPlace
		}
	}
	return ""
}

func (m *Module) groupUseOf(entry *symbol) (use groupUse) {
	for _, s := range m.reach(entry) {
		use.shared = use.shared || s.kind == externalShared
		for i := range s.body {
			if line := &s.body[i]; line.opcode != "" && use.reason != "uses shared memory" {
				if reason := m.cooperation(line, s == entry); reason != "" {
					use.reason = reason
				}
			}
		}
	}
	if use.reason == "" {
		use.followIDs(entry.body)
	}
	return use
}

func (use *groupUse) followIDs(body []statement) {
	f := &idFlow{map[string][]*statement{}, map[string]share{}}
	for i := range body {
		if line := &body[i]; len(line.operands) > 0 && !isAddress(line.operands[0]) {
			for _, name := range names(line.operands[0]) {
				f.definitions[name] = append(f.definitions[name], line)
			}
		}
	}
	for i := range body {
		line := &body[i]
		if len(line.operands) == 0 {
			continue
		}
		result, product, ok := f.result(line)
		if !ok || !result.isNone() && result != f.of(join(line.operands[0])) {
			use.reason = readsPlace
			return
		}
		if product != nil && product.count != 0 {
			use.seesRange = true
		} else if product != nil {
			use.starts = append(use.starts, blockStart{i, product.axis, product.index, line.has("wide") || strings.HasSuffix(line.opcode, "64")})
		}
	}
}
