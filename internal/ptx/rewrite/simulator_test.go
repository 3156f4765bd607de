package rewrite

import (
	"encoding/binary"
	"fmt"
	"hash/fnv"
	"iter"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"kiln/internal/driver"
	"kiln/internal/variant"
)

// The simulator runs PTX one work-item at a time, so that a variant can be held against its kernels with no GPU.
// It does exact arithmetic on integers. Any other operation gives a hash of its name and inputs.

// memory is an allocation. An address is its number in the simulator, shifted up, plus an offset.
type memory struct{ bytes []byte }

func (*memory) Release() {}

const offsetBits = 24

type simulator struct {
	*kernel
	launch   variant.Range
	args     []variant.Arg
	memories []*memory
	// touched is told of each access to global memory.
	touched func(item [3]int, m *memory, offset, size int, writes bool)
}

type thread struct {
	*simulator
	local, group [3]int
	own, arrays  []uint64
}

func (s *simulator) addressOf(m *memory) uint64 {
	if !slices.Contains(s.memories, m) {
		s.memories = append(s.memories, m)
	}
	return uint64(slices.Index(s.memories, m)+1) << offsetBits
}

func points(size [3]int) iter.Seq[[3]int] {
	return func(yield func([3]int) bool) {
		for i := 0; i < count(size) && yield([3]int{i % size[0], i / size[0] % size[1], i / size[0] / size[1]}); i++ {
		}
	}
}

func (s *simulator) run() {
	var groups [3]int
	for axis := range groups {
		groups[axis] = s.launch.Global[axis] / s.launch.Local[axis]
	}
	var arrays []uint64
	for _, v := range s.variables {
		length, _ := strconv.Atoi(v.declaration[6])
		if v.declaration[6] == "]" { // dynamic shared memory
			length = 1024
		}
		m := &memory{make([]byte, length)}
		for i := 10; i < len(v.declaration); i += 2 {
			m.bytes[i/2-5] = byte(parseLiteral(v.declaration[i]))
		}
		arrays = append(arrays, s.addressOf(m))
	}
	for group := range points(groups) {
		var waiting []func() (struct{}, bool)
		for local := range points(s.launch.Local) {
			next, _ := iter.Pull((&thread{s, local, group, make([]uint64, len(s.registers)), arrays}).run)
			waiting = append(waiting, next)
		}
		for len(waiting) > 0 {
			waiting = slices.DeleteFunc(waiting, func(next func() (struct{}, bool)) bool { _, more := next(); return !more })
		}
	}
}

// run yields at each barrier. Private arrays are shared, since no kernel here keeps one across a barrier.
func (t *thread) run(yield func(struct{}) bool) {
	for b := t.blocks[0]; len(b.next) > 0; {
		for _, in := range b.code {
			if in.operation == "bar" {
				yield(struct{}{})
				continue
			}
			for i, result := range t.execute(in) {
				t.own[in.results[i]] = spelt(result, scalar{'u', t.registers[in.results[i]].bits}).Uint64()
			}
		}
		if len(b.next) == 2 && t.own[b.condition] == 0 {
			b = b.next[1]
		} else {
			b = b.next[0]
		}
	}
}

// spelt returns the number that some bits are as a type.
func spelt(bits uint64, t scalar) *big.Int {
	if t.kind == 's' {
		return big.NewInt(int64(bits) << (64 - t.bits) >> (64 - t.bits))
	}
	return new(big.Int).SetUint64(bits << (64 - t.bits) >> (64 - t.bits))
}

func lowest(n *big.Int) uint64 {
	return new(big.Int).And(n, spelt(^uint64(0), scalar{'u', 64})).Uint64()
}

func (t *thread) read(o operand) uint64 {
	r, axis := t.launch, o.index%3
	switch name, _, _ := strings.Cut(o.text, "."); {
	case o.kind == inRegister:
		return t.own[o.index]
	case o.kind == ofVariable:
		return t.arrays[o.index]
	case o.kind != special:
		return uint64(o.number)
	case strings.HasPrefix(name, "%envreg"):
		return uint64([]int{0, r.Offset[axis], r.Global[axis] / r.Local[axis], r.Dims}[o.index/3])
	default:
		return uint64(map[string]int{"%tid": t.local[axis], "%ntid": r.Local[axis], "%ctaid": t.group[axis], "%nctaid": r.Global[axis] / r.Local[axis]}[name])
	}
}

func (t *thread) execute(in *instruction) []uint64 {
	inputs := make([]uint64, len(in.inputs))
	for i, o := range in.inputs {
		inputs[i] = t.read(o)
	}
	switch {
	case in.space != "":
		return t.access(in, inputs)
	case len(in.results) == 0:
		return nil
	case in.operation == "selp":
		return []uint64{inputs[1-inputs[2]&1]}
	case in.operation == "mov" && in.plain, in.operation == "cvta":
		return inputs
	case in.plain && !in.ordered && !in.isFloat():
		if result := integerResult(in, inputs); result != nil {
			return []uint64{lowest(result)}
		}
	}
	hash := fnv.New64a()
	for i, o := range in.inputs {
		if o.kind == inRegister {
			inputs[i] = spelt(inputs[i], scalar{'u', t.registers[o.index].bits}).Uint64()
		}
	}
	fmt.Fprint(hash, strings.Replace(in.opcode(), ".rn.", ".", 1), inputs)
	return []uint64{hash.Sum64() >> 7, hash.Sum64()}[:len(in.results)]
}

func integerResult(in *instruction, inputs []uint64) *big.Int {
	t, z := in.types[len(in.types)-1], new(big.Int)
	a, b := spelt(inputs[0], t), spelt(inputs[min(1, len(inputs)-1)], t)
	shift := uint(min(uint32(inputs[len(inputs)-1]), 64))
	switch in.operation {
	case "cvt":
		return spelt(lowest(a), in.types[0])
	case "mul", "mad":
		if z.Mul(a, b); in.has("hi") {
			z.Rsh(z, uint(t.bits))
		}
		if in.operation == "mad" {
			z.Add(z, new(big.Int).SetUint64(inputs[2]))
		}
		return z
	case "shl":
		return z.Lsh(a, shift)
	case "shr":
		return z.Rsh(a, shift)
	case "neg":
		return z.Neg(a)
	case "not":
		return z.Not(a)
	case "abs":
		return z.Abs(a)
	case "min", "max":
		return map[bool]*big.Int{true: a, false: b}[a.Cmp(b) < 0 == (in.operation == "min")]
	case "setp":
		order := a.Cmp(b)
		return big.NewInt(truth(map[string]bool{"eq": order == 0, "ne": order != 0, "lt": order < 0, "le": order <= 0, "gt": order > 0, "ge": order >= 0}[in.modifiers[0]]).offset)
	}
	operations := map[string]func(a, b *big.Int) *big.Int{"add": z.Add, "sub": z.Sub, "and": z.And, "or": z.Or, "xor": z.Xor, "div": z.Quo, "rem": z.Rem}
	if operations[in.operation] == nil || b.Sign() == 0 && among(in.operation, "div rem") {
		return nil
	}
	return operations[in.operation](a, b)
}

func (t *thread) access(in *instruction, inputs []uint64) (results []uint64) {
	size, elements := in.types[0].bits/8, max(len(in.results), len(inputs)-1)
	var bytes []byte
	if in.space == "param" {
		arg := t.args[in.inputs[0].index]
		if bytes = arg.Value; arg.Class != driver.ByValue {
			bytes = binary.LittleEndian.AppendUint64(nil, t.addressOf(arg.Memory.(*memory))+uint64(arg.Offset))
		}
		bytes = bytes[in.offset:]
	} else {
		address := inputs[0] + uint64(in.offset)
		if in.space == "shared" {
			address = uint64(uint32(address))
		}
		m, offset := t.memories[address>>offsetBits-1], int(address%(1<<offsetBits))
		if bytes = m.bytes[offset:]; offset%(size*elements) != 0 {
			panic("a misaligned access by " + in.opcode())
		}
		if t.touched != nil && among(in.space, "global const") {
			var item [3]int
			for axis := range item {
				item[axis] = t.launch.Offset[axis] + t.group[axis]*t.launch.Local[axis] + t.local[axis]
			}
			t.touched(item, m, offset, size*elements, in.operation != "ld")
		}
	}
	for i := range elements {
		var word [8]byte
		element := bytes[i*size:][:size:size]
		copy(word[:], element)
		old := binary.LittleEndian.Uint64(word[:])
		switch results = append(results, lowest(spelt(old, in.types[0]))); in.operation {
		case "st":
			copy(element, binary.LittleEndian.AppendUint64(nil, inputs[1+i]))
		case "atom":
			copy(element, binary.LittleEndian.AppendUint64(nil, old+inputs[1]))
		}
	}
	return results[:len(in.results)]
}
