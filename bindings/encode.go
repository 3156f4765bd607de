package bindings

import (
	"fmt"
	"slices"

	"github.com/dop251/goja"

	"kiln/internal/cltype"
	"kiln/internal/compute"
	"kiln/internal/hostmem"
)

// maxPlainElements bounds the numbers that cross in plain arrays and objects, where each costs tens of bytes.
const maxPlainElements = 1 << 28

// encode stores a script's value as a t, or says why that would change it.
func (e *engine) encode(dst []byte, t *cltype.Type, v goja.Value) error {
	switch {
	case t == cltype.Bool:
		return e.encodeBool(dst, v)
	case t.Lanes == 1:
		return e.encodeScalar(dst, t.Scalar, v)
	case t.Lanes > 1:
		return e.encodeList(dst, t, t.Scalar.Type(), t.Lanes, v)
	case t.Elem != nil:
		return e.encodeList(dst, t, t.Elem, t.Len, v)
	}
	return e.encodeStruct(dst, t, v)
}

func (e *engine) encodeBool(dst []byte, v goja.Value) error {
	if !isBoolean(v) && (!goja.IsNumber(v) || v.ToFloat() != 0 && v.ToFloat() != 1) {
		return typeErrorf("bool takes true or false, not %s", e.kindOf(v))
	}
	dst[0] = byte(v.ToInteger())
	return nil
}

func (e *engine) encodeScalar(dst []byte, scalar cltype.Scalar, v goja.Value) error {
	if goja.IsNumber(v) {
		return scalar.PutFloat(dst, v.ToFloat())
	}
	if !goja.IsBigInt(v) {
		return typeErrorf("%s takes a number, not %s", scalar, e.kindOf(v))
	}
	switch big := bigIntOf(v); {
	case scalar.IsFloat() && big.BitLen() > 53:
	case big.IsInt64():
		return scalar.PutInt(dst, big.Int64())
	case big.IsUint64():
		return scalar.PutUint(dst, big.Uint64())
	}
	return scalar.RangeError(e.kindOf(v))
}

func (e *engine) encodeList(dst []byte, t, elem *cltype.Type, count int, v goja.Value) error {
	list, length := asList(v)
	if list == nil || length != count {
		return typeErrorf("%s takes an array of length %d, not %s", t.Name, count, e.kindOf(v))
	}
	for i := range count {
		if err := e.encode(dst[i*elem.Size:], elem, itemOf(list, i)); err != nil {
			return fmt.Errorf("index %d: %w", i, err)
		}
	}
	return nil
}

func (e *engine) encodeStruct(dst []byte, t *cltype.Type, v goja.Value) error {
	if made, ok := as[compute.Struct](v); ok && made.Type == t {
		copy(dst, made.Bytes)
		return nil
	}
	object := asRecord(v)
	if object == nil {
		return typeErrorf("%s takes an object with those fields, not %s", t.Name, e.kindOf(v))
	}
	if err := checkKeys("field", object, fieldNames(t)); err != nil {
		return err
	}
	for _, field := range t.Fields {
		if err := e.encode(dst[field.Offset:], field.Type, object.Get(field.Name)); err != nil {
			return fmt.Errorf("field %s: %w", field.Name, err)
		}
	}
	return nil
}

func fieldNames(t *cltype.Type) []string {
	names := make([]string, len(t.Fields))
	for i, field := range t.Fields {
		names[i] = field.Name
	}
	return names
}

// element returns the bytes of one t. A number stands for a vector with it in every lane.
func (c call) element(t *cltype.Type, v goja.Value) []byte {
	element := make([]byte, t.Size)
	if _, isObject := v.(*goja.Object); isObject || t.Scalar == cltype.None {
		c.check(c.engine.encode(element, t, v))
		return element
	}
	for lane := range t.Lanes {
		c.check(c.engine.encodeScalar(element[lane*t.Scalar.Size():], t.Scalar, v))
	}
	return element
}

// data returns a script's array as the bytes of elements of type t, and their shape.
// The bytes may be the array's own.
func (c call) data(t *cltype.Type, v goja.Value) (data []byte, shape []int) {
	data, scalar, isMemory, err := c.engine.memoryOf(v)
	c.check(err)
	switch {
	case !isMemory:
		data, shape = c.plainData(t, v)
	case scalar != cltype.None && t.Scalar == cltype.None:
		c.fail("%s takes an array of objects, or raw bytes as an ArrayBuffer, not %s", t.Name, c.engine.kindOf(v))
	case scalar != cltype.None && scalar != t.Scalar:
		c.check(hostmem.Check(len(data) / scalar.Size() * t.Scalar.Size()))
		data, err = cltype.Convert(t.Scalar, scalar, data)
		c.check(err)
	}
	if len(data)%t.Size != 0 {
		c.fail("%d bytes of data are no whole number of %s, which takes %d%s", len(data), t.Name, t.Size, paddingNote(t))
	}
	if shape == nil {
		shape = []int{len(data) / t.Size}
	}
	return data, shape
}

// refusePacked fails if v, which became data, may be packed triples: its count suits those too, and its padding holds values.
func (c call) refusePacked(t *cltype.Type, v goja.Value, data []byte) {
	if list, _ := asList(v); list == nil || t.Lanes != 3 || len(data)/t.Size%3 != 0 {
		return
	}
	for vector := range slices.Chunk(data, t.Size) {
		if t.Scalar.Float(vector[3*t.Scalar.Size():]) != 0 {
			c.fail("the data may be packed triples, but %s takes four lanes each; give an array for each element, or make every fourth number 0", t.Name)
		}
	}
}

func paddingNote(t *cltype.Type) string {
	if t.Lanes == 3 {
		return " (four lanes; pad the data, or give an array for each element)"
	}
	return ""
}

// plainData encodes nested arrays. It returns no shape for a flat list of a vector type's lanes.
func (c call) plainData(t *cltype.Type, v goja.Value) (data []byte, shape []int) {
	count := 1
	for list, length := asList(v); list != nil; list, length = asList(itemOf(list, 0)) {
		if len(shape) == compute.MaxDimensions || length > maxPlainElements/count {
			c.fail("plain arrays nest at most %d deep and hold at most %d values; use a typed array", compute.MaxDimensions, maxPlainElements)
		}
		shape, count = append(shape, length), count*max(1, length)
	}
	c.expect(shape != nil, "the data", "an array or a typed array", v)
	elem, flat := t, t.Lanes > 1 && len(shape) == 1
	if flat {
		elem = t.Scalar.Type()
	} else if t.Lanes > 1 {
		shape = shape[:len(shape)-1]
	}
	// Rows may all be one array, so the data can be far larger than what the script holds.
	c.check(hostmem.Check(count / max(1, elem.Lanes) * elem.Size))
	c.check(c.engine.appendNested(&data, elem, shape, v))
	if flat {
		return data, nil
	}
	return data, shape
}

// appendNested grows data as it goes, so that an array that only claims to be huge costs nothing.
func (e *engine) appendNested(data *[]byte, elem *cltype.Type, shape []int, v goja.Value) error {
	list, length := asList(v)
	if list == nil || length != shape[0] {
		return typeErrorf("the rows differ: expected an array of length %d, not %s", shape[0], e.kindOf(v))
	}
	for i := range length {
		var err error
		if len(shape) > 1 {
			err = e.appendNested(data, elem, shape[1:], itemOf(list, i))
		} else {
			*data = append(*data, make([]byte, elem.Size)...)
			err = e.encode((*data)[len(*data)-elem.Size:], elem, itemOf(list, i))
		}
		if err != nil {
			return fmt.Errorf("index %d: %w", i, err)
		}
	}
	return nil
}
