package table

import (
	"bytes"
	"cmp"
	"context"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"strings"

	"kiln/internal/cltype"
)

// cellsPerJob makes about a block of text.
const cellsPerJob = 32 << 10

// Data is something to save. The first axis is the rows; a second axis, lanes and fields make columns.
type Data struct {
	Type  *cltype.Type
	Shape []int
	// Read fills into with the bytes from an offset on.
	Read func(into []byte, offset int) error

	// Names makes a header, unless it is empty. If it is nil, a struct's fields give the names.
	Names []string
	// Separator is a comma by default, or a semicolon beside a decimal comma.
	Separator, Decimal byte
}

// leaf is one number within an element.
type leaf struct {
	name   string
	scalar cltype.Scalar
	offset int
}

func appendLeaves(leaves []leaf, t *cltype.Type, name string, offset int) []leaf {
	if t.Lanes == 1 {
		return append(leaves, leaf{strings.TrimPrefix(name, "."), t.Scalar, offset})
	}
	for lane := range t.Lanes {
		suffix := fmt.Sprintf(".s%x", lane)
		if t.Lanes <= 4 {
			suffix = "." + "xyzw"[lane:lane+1]
		}
		leaves = appendLeaves(leaves, t.Scalar.Type(), name+suffix, offset+lane*t.Scalar.Size())
	}
	for i := range t.Len {
		leaves = appendLeaves(leaves, t.Elem, fmt.Sprintf("%s[%d]", name, i), offset+i*t.Elem.Size)
	}
	for _, field := range t.Fields {
		leaves = appendLeaves(leaves, field.Type, name+"."+field.Name, offset+field.Offset)
	}
	return leaves
}

// printer turns some rows at a time into text.
type printer struct {
	elements, text []byte
	err            error
}

// Save writes a table whose numbers and names Load reads back unchanged.
func Save(ctx context.Context, w io.Writer, d Data) error {
	rows, perRow, err := d.dimensions()
	if err != nil {
		return err
	}
	if d.Decimal == ',' {
		if d.Separator = cmp.Or(d.Separator, ';'); d.Separator == ',' {
			return errors.New("the separator and the decimal mark cannot both be a comma")
		}
	}
	d.Separator = cmp.Or(d.Separator, ',')
	leaves := appendLeaves(nil, d.Type, "", 0)
	if d.Names == nil && d.Type.Fields != nil && perRow == 1 {
		for _, leaf := range leaves {
			d.Names = append(d.Names, leaf.name)
		}
	}
	if err := d.writeHeader(w, perRow*len(leaves)); err != nil {
		return err
	}
	done, rowBytes := 0, perRow*d.Type.Size
	return inOrder(func(p *printer) bool {
		count := min(rows-done, max(1, cellsPerJob/(perRow*len(leaves))))
		if count == 0 {
			return false
		}
		p.elements = append(p.elements[:0], make([]byte, count*rowBytes)...)
		p.err = d.Read(p.elements, done*rowBytes)
		done += count
		return true
	}, func(p *printer) {
		p.text = d.appendRows(p.text[:0], p.elements, perRow, leaves)
	}, func(p *printer) error {
		if p.err == nil {
			_, p.err = w.Write(p.text)
		}
		return cmp.Or(p.err, ctx.Err())
	})
}

func (d *Data) dimensions() (rows, perRow int, err error) {
	sizes := append(append([]int{}, d.Shape...), 1, 1)
	rows, perRow = sizes[0], sizes[1]
	switch {
	case len(d.Shape) > 2:
		err = fmt.Errorf("a table has rows and columns, but the data has %d axes; reshape it first, as in reshape([%d, -1])", len(d.Shape), rows)
	case perRow == 0:
		err = errors.New("the data has no columns")
	case perRow > MaxColumns/d.Type.Scalars:
		err = fmt.Errorf("the data is past the limit of %d columns", MaxColumns)
	}
	return rows, perRow, err
}

func (d *Data) writeHeader(w io.Writer, columns int) error {
	if len(d.Names) == 0 {
		return nil
	}
	if len(d.Names) != columns {
		return fmt.Errorf("there are %d names, but the data has %d columns", len(d.Names), columns)
	}
	cells := make([]string, columns)
	for i, name := range d.Names {
		if cells[i] = guarded(name); strings.ContainsAny(name, "\r\x00") {
			return fmt.Errorf("the name %.40q has a carriage return or a zero in it, which CSV does not keep", name)
		}
	}
	var header bytes.Buffer
	writer := csv.NewWriter(&header)
	writer.Comma = rune(d.Separator)
	if err := writer.WriteAll([][]string{cells}); err != nil {
		return err
	}
	if header.Len() > MaxRowBytes {
		return fmt.Errorf("the names are past the limit of %d MiB for a row", MaxRowBytes>>20)
	}
	_, err := header.WriteTo(w)
	return err
}

// appendRows needs no quotes, since no number holds a separator.
func (d *Data) appendRows(text, elements []byte, perRow int, leaves []leaf) []byte {
	for len(elements) > 0 {
		for range perRow {
			for _, leaf := range leaves {
				text = append(appendNumber(text, leaf.scalar, elements[leaf.offset:]), d.Separator)
			}
			elements = elements[d.Type.Size:]
		}
		text[len(text)-1] = '\n'
	}
	if d.Decimal == ',' {
		for i, c := range text {
			if c == '.' {
				text[i] = ','
			}
		}
	}
	return text
}
