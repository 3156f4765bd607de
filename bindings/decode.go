package bindings

import (
	"fmt"
	"math/big"

	"github.com/dop251/goja"

	"kiln/internal/cltype"
	"kiln/internal/hostmem"
)

// Structs take far more memory as objects than as bytes, so both are bounded.
const (
	maxStructReadBytes = 1 << 27
	maxDecodedMemory   = 4 << 30
)

// checkDecodable fails if count values of t would take too much memory as a script's objects.
func checkDecodable(t *cltype.Type, count int) error {
	const perContainer, perScalar = 500, 40 // bytes
	memory := count * (t.Containers*perContainer + t.Scalars*perScalar)
	if count*t.Size > maxStructReadBytes || memory > maxDecodedMemory {
		return fmt.Errorf("%d of %s are past the limits for reading as objects (%d MiB of data, or %d GiB as objects); read a subarray(), or into an ArrayBuffer",
			count, t.Name, maxStructReadBytes>>20, maxDecodedMemory>>30)
	}
	return hostmem.Check(memory)
}

// decode returns one t as a script's value: a number, a BigInt for 64-bit integers, an array or an object.
func (e *engine) decode(t *cltype.Type, src []byte) goja.Value {
	switch {
	case t.Lanes > 1:
		return e.decodeList(t.Scalar.Type(), t.Lanes, src)
	case t.Elem != nil:
		return e.decodeList(t.Elem, t.Len, src)
	case t.Scalar == cltype.Long:
		return e.rt.ToValue(big.NewInt(t.Scalar.Int(src)))
	case t.Scalar == cltype.ULong:
		return e.rt.ToValue(new(big.Int).SetUint64(t.Scalar.Uint(src)))
	case t.Scalar != cltype.None:
		return e.rt.ToValue(t.Scalar.Float(src))
	}
	fields := make(record, 0, 2*len(t.Fields))
	for _, field := range t.Fields {
		fields = append(fields, field.Name, e.decode(field.Type, src[field.Offset:]))
	}
	return e.toValue(fields)
}

func (e *engine) decodeList(elem *cltype.Type, count int, src []byte) goja.Value {
	items := make([]any, count)
	for i := range items {
		items[i] = e.decode(elem, src[i*elem.Size:])
	}
	return e.rt.NewArray(items...)
}

// read serves read() and read(into) for something that holds size bytes of t.
func (c call) read(t *cltype.Type, size int, read func(into []byte) error) goja.Value {
	c.atMost(1, "into?")
	e, target := c.engine, c.Argument(0)
	if goja.IsUndefined(target) {
		data := c.memoryFor(t, size)
		c.check(read(data))
		return e.decodeAll(t, data)
	}
	into, scalar, isMemory, err := e.memoryOf(target)
	c.check(err)
	if !isMemory || scalar != cltype.None && scalar != t.Scalar {
		wanted := "an ArrayBuffer"
		if t.Scalar != cltype.None {
			wanted = "a " + typedArrayNames[t.Scalar] + " or " + wanted
		}
		c.expect(false, "the target for "+t.Name, wanted, target)
	}
	if len(into) != size {
		c.fail("the target has %d bytes, but there are %d to read; choose a part with subarray()", len(into), size)
	}
	c.check(read(into))
	return target
}

// memoryFor returns the host memory that a read of so many bytes fills.
func (c call) memoryFor(t *cltype.Type, size int) []byte {
	if t.Scalar == cltype.None {
		c.check(checkDecodable(t, size/t.Size))
	}
	return c.hostMemory(size)
}

// decodeAll returns what read() gives for these bytes, which it takes over.
func (e *engine) decodeAll(t *cltype.Type, data []byte) goja.Value {
	if t.Scalar == cltype.None {
		return e.decodeList(t, len(data)/t.Size, data)
	}
	return e.newTypedArray(t.Scalar, data)
}
