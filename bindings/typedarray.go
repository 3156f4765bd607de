package bindings

import (
	"errors"
	"reflect"
	"unsafe"

	"github.com/dop251/goja"

	"kiln/internal/cltype"
	"kiln/internal/hostmem"
)

var typedArrayNames = [...]string{
	cltype.Char: "Int8Array", cltype.UChar: "Uint8Array", cltype.Short: "Int16Array", cltype.UShort: "Uint16Array",
	cltype.Int: "Int32Array", cltype.UInt: "Uint32Array", cltype.Long: "BigInt64Array", cltype.ULong: "BigUint64Array",
	cltype.Half: "Float16Array", cltype.Float: "Float32Array", cltype.Double: "Float64Array",
}

var scalarsByKind = [reflect.UnsafePointer + 1]cltype.Scalar{
	reflect.Int8: cltype.Char, reflect.Uint8: cltype.UChar, reflect.Int16: cltype.Short, reflect.Uint16: cltype.UShort,
	reflect.Int32: cltype.Int, reflect.Uint32: cltype.UInt, reflect.Int64: cltype.Long, reflect.Uint64: cltype.ULong,
	reflect.Float32: cltype.Float, reflect.Float64: cltype.Double,
}

var arrayBufferType = reflect.TypeFor[goja.ArrayBuffer]()

var errDetached = errors.New("the array's memory has been detached")

// typedArrayScalar returns the element type of a typed array, and None for any other object.
func typedArrayScalar(object *goja.Object) cltype.Scalar {
	exported := object.ExportType()
	if exported == nil || exported.Kind() != reflect.Slice || object.ClassName() == "Array" {
		return cltype.None
	}
	scalar := scalarsByKind[exported.Elem().Kind()]
	// goja exports a Float16Array as its bits.
	if scalar == cltype.UShort && tagOf(object) == typedArrayNames[cltype.Half] {
		return cltype.Half
	}
	return scalar
}

// memoryOf returns the memory of a typed array with its element type, or that of an
// ArrayBuffer or DataView with None. ok is false for any other value. Nothing is copied.
func (e *engine) memoryOf(v goja.Value) (data []byte, scalar cltype.Scalar, ok bool, err error) {
	object, isObject := v.(*goja.Object)
	if !isObject || isProxy(object) {
		return nil, cltype.None, false, nil
	}
	if object.ExportType() == arrayBufferType {
		buffer := object.Export().(goja.ArrayBuffer)
		if buffer.Detached() {
			err = errDetached
		}
		return buffer.Bytes(), cltype.None, true, err
	}
	if scalar = typedArrayScalar(object); scalar == cltype.None && tagOf(object) != "DataView" {
		return nil, cltype.None, false, nil
	}
	data, err = e.viewedBytes(object)
	return data, scalar, true, err
}

func (e *engine) viewedBytes(view *goja.Object) (data []byte, err error) {
	// goja slices a detached array's memory without checking that it is there.
	defer func() {
		if failure := recover(); failure != nil {
			if _, outOfRange := failure.(interface{ RuntimeError() }); !outOfRange {
				panic(failure)
			}
			err = errDetached
		}
	}()
	err = e.rt.ExportTo(view, &data)
	return data, err
}

// newTypedArray returns a typed array over data, which it takes over.
func (e *engine) newTypedArray(scalar cltype.Scalar, data []byte) goja.Value {
	array, err := e.rt.New(orUndefined(e.rt.Get(typedArrayNames[scalar])), e.rt.ToValue(e.rt.NewArrayBuffer(data)))
	e.throw(err)
	return array
}

// HasTypedArray reports whether some typed array has elements like a Go type.
func HasTypedArray(element reflect.Type) bool { return scalarsByKind[element.Kind()] != cltype.None }

// TypedArrayOver returns a typed array over the memory of a slice of such elements.
func (e *engine) TypedArrayOver(slice reflect.Value) goja.Value {
	scalar := scalarsByKind[slice.Type().Elem().Kind()]
	if slice.IsNil() {
		return e.newTypedArray(scalar, []byte{})
	}
	return e.newTypedArray(scalar, unsafe.Slice((*byte)(slice.UnsafePointer()), slice.Len()*scalar.Size()))
}

// hostMemory returns size zero bytes, aligned for any scalar.
func (c call) hostMemory(size int) []byte {
	c.check(hostmem.Check(size))
	const alignedCapacity = 16
	return make([]byte, size, max(size, alignedCapacity))
}
