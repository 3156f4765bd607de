package npy

import (
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"kiln/internal/cltype"
)

var typeCodes = [...]string{
	cltype.Char: "i1", cltype.UChar: "u1", cltype.Short: "i2", cltype.UShort: "u2", cltype.Int: "i4", cltype.UInt: "u4",
	cltype.Long: "i8", cltype.ULong: "u8", cltype.Half: "f2", cltype.Float: "f4", cltype.Double: "f8",
}

var complexParts = map[string]string{"c8": "f4", "c16": "f8"}

var foreignKinds = map[byte]string{
	'O': "an object array, which is pickled Python; convert it to a numeric dtype",
	'U': "an array of strings", 'S': "an array of byte strings", 'V': "an array of raw bytes; view it as uint8",
	'M': "an array of datetimes; view it as int64", 'm': "an array of timedeltas; view it as int64",
}

// byteOrders returns NumPy's marks for the host's byte order and for the other one.
func byteOrders() (host, other string) {
	if binary.NativeEndian.Uint16([]byte{1, 0}) == 1 {
		return "<", ">"
	}
	return ">", "<"
}

// parseDescr reads a header's description of an element.
func parseDescr(descr any) (*layout, error) {
	switch descr := descr.(type) {
	case string:
		return parseTypeCode(descr)
	case []any:
		return parseRecord(descr)
	}
	return nil, errors.New("the header has no dtype")
}

func parseTypeCode(descr string) (*layout, error) {
	code := strings.TrimLeft(descr, "<>|=")
	order := strings.TrimSuffix(descr, code)
	if part, isComplex := complexParts[code]; isComplex {
		elem, err := parseTypeCode(order + part)
		if err != nil {
			return nil, err
		}
		pair := arrayLayout(elem, 2)
		pair.complex = true
		return pair, nil
	}
	if code == "b1" {
		code = "u1"
	}
	if index := slices.Index(typeCodes[:], code); index > 0 {
		l := scalarLayout(cltype.Scalar(index))
		_, other := byteOrders()
		l.swapped = order == other && l.size > 1
		return l, nil
	}
	return parseForeign(descr, code)
}

// parseForeign finds the size of a type such as U8 or M8[ns], so that the other fields of its record can be read.
func parseForeign(descr, code string) (*layout, error) {
	foreign := fmt.Errorf("dtype %.20q has no OpenCL C type", descr)
	if code == "" {
		return nil, foreign
	}
	kind := code[0]
	if foreignKinds[kind] != "" {
		foreign = fmt.Errorf("dtype %.20q is %s", descr, foreignKinds[kind])
	}
	digits, _, _ := strings.Cut(code[1:], "[")
	size, err := strconv.Atoi(digits)
	// With an object among them, all the fields are pickled.
	if err != nil || size < 0 || size > cltype.MaxSize || !strings.ContainsRune("USVMmfc", rune(kind)) {
		return nil, foreign
	}
	if kind == 'U' {
		size *= 4 // UTF-32
	}
	return &layout{size: size, foreign: foreign}, nil
}

func parseRecord(entries []any) (*layout, error) {
	record := &layout{}
	names := map[string]bool{}
	for _, entry := range entries {
		name, member, err := parseField(entry)
		if err != nil {
			return nil, err
		}
		if name != "" {
			if names[name] {
				return nil, fmt.Errorf("the dtype has two fields named %.40q", name)
			}
			names[name] = true
			record.fields = append(record.fields, field{name: name, offset: record.size, layout: member})
		}
		if record.size += member.size; record.size > cltype.MaxSize {
			return nil, errElementSize
		}
	}
	if record.fields == nil {
		return nil, errors.New("the dtype has no fields")
	}
	return record, nil
}

var errElementSize = fmt.Errorf("an element takes from 1 to %d bytes", cltype.MaxSize)

// parseField reads (name, descr) or (name, descr, shape). Padding has no name.
func parseField(entry any) (name string, member *layout, err error) {
	parts, _ := entry.([]any)
	if len(parts) < 2 {
		return "", nil, errors.New("the dtype has a field without a type")
	}
	label := parts[0]
	if titled, ok := label.([]any); ok && len(titled) == 2 {
		label = titled[1]
	}
	name, _ = label.(string)
	if code, _ := parts[1].(string); name == "" {
		size, err := strconv.Atoi(strings.TrimPrefix(code, "|V"))
		if err != nil || size < 0 || size > cltype.MaxSize {
			return "", nil, errors.New("the dtype has a field without a name")
		}
		return "", &layout{size: size}, nil
	}
	if member, err = parseDescr(parts[1]); err == nil && len(parts) > 2 {
		member, err = parseSubarray(member, parts[2])
	}
	if err != nil {
		return "", nil, fmt.Errorf("field %.40s: %w", name, err)
	}
	return name, member, nil
}

func parseSubarray(elem *layout, shape any) (*layout, error) {
	lengths, err := parseShape(shape)
	for _, length := range slices.Backward(lengths) {
		if length < 1 || length > cltype.MaxSize/max(1, elem.size) {
			return nil, errElementSize
		}
		elem = arrayLayout(elem, length)
	}
	return elem, err
}

// formatDescr describes a packed layout that is not an array.
func formatDescr(l *layout) string {
	if l.fields == nil {
		order, _ := byteOrders()
		if l.size == 1 {
			order = "|"
		}
		return "'" + order + typeCodes[l.scalar] + "'"
	}
	entries := make([]string, len(l.fields))
	for i, f := range l.fields {
		lengths, inner := f.layout.dimensions()
		entries[i] = fmt.Sprintf("(%+q, %s, %s)", f.name, formatDescr(inner), formatShape(lengths))
	}
	return "[" + strings.Join(entries, ", ") + "]"
}
