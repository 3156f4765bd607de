// Package table reads and writes tables of numbers as CSV.
package table

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"kiln/internal/cltype"
)

// Limits on a row.
const (
	MaxColumns  = 1 << 20
	MaxRowBytes = 32 << 20
)

// blockBytes is how much text one goroutine takes at a time.
const blockBytes = 256 << 10

// Options says how to read a file. Only Scalar and MaxBytes must be set; Load finds out the rest, or refuses.
type Options struct {
	Scalar cltype.Scalar
	// MaxBytes bounds the elements.
	MaxBytes int
	Only     []Column

	Separator, Decimal byte
	// Comment starts a line that is ignored. With "" none is.
	Comment *string
	Header  *bool
	// HeaderLine counts from 1. Skip is the number of lines to pass over, and Rows the most to load.
	HeaderLine, Skip int
	Rows             *int
	// Missing stands for cells without a value, in place of NaN.
	Missing *float64
	// KeepEmpty says whether an empty row is missing values, and not spacing.
	KeepEmpty *bool
	// Exact refuses a whole number that a double would round.
	Exact bool
}

// Table is a file's numbers.
type Table struct {
	// Names is empty if the file has no header.
	Names         []string
	Rows, Columns int
	// Pieces hold the elements, row after row.
	Pieces [][]byte
}

// CheckSeparator refuses what cannot be told from the cells.
func CheckSeparator(separator string) error {
	const signs = ",;\t |:!$%&*/=@\\^~"
	if len(separator) != 1 || strings.IndexByte(signs, separator[0]) < 0 {
		return fmt.Errorf(`the separator must be one sign such as ",", ";", "|", "\t" or " ", not %.20q`, separator)
	}
	return nil
}

// Load reads a table from UTF-8, or from what a byte order mark says.
func Load(ctx context.Context, file io.Reader, options Options) (*Table, error) {
	s := &source{reader: transform.NewReader(bufio.NewReaderSize(file, sampleBytes), unicode.BOMOverride(transform.Nop)), line: 1}
	l, err := readLayout(s, options)
	if err != nil {
		return nil, err
	}
	t := &Table{Names: []string{}, Columns: len(l.chosen)}
	for _, column := range l.chosen {
		if l.names != nil {
			t.Names = append(t.Names, strings.Clone(l.names[column]))
		}
	}
	rowBytes, stopped, errEnough := t.Columns*l.scalar.Size(), false, errors.New("enough rows")
	var summary error
	var open gap
	err = inOrder(func(p *parser) bool {
		if stopped {
			return false
		}
		p.layout, p.room = l, options.MaxBytes
		p.block, p.spare = s.next(l, p.spare)
		stopped = p.block.err != nil
		return stopped || len(p.block.text) > 0
	}, (*parser).parse, func(p *parser) error {
		piece, err := p.piece, p.err
		if open.line > 0 && (len(piece) > 0 || p.gap.line > 0 && err != nil) {
			piece, err = nil, open.error()
		}
		open = cmp.Or(open, p.gap)
		if options.Rows != nil && len(piece)/rowBytes >= *options.Rows-t.Rows {
			piece, err = piece[:(*options.Rows-t.Rows)*rowBytes], errEnough
		}
		if t.Rows += len(piece) / rowBytes; t.Rows > options.MaxBytes/rowBytes {
			return fmt.Errorf("the table is past the device's limit of %d MiB for a buffer; load a part with only or rows", options.MaxBytes>>20)
		}
		if t.Pieces = append(t.Pieces, piece); len(piece) > 0 && options.Only != nil && options.Rows == nil {
			summary = l.checkLastRow(p.block, t.Rows)
		}
		return cmp.Or(err, ctx.Err())
	})
	if err = cmp.Or(err, summary); err != nil && !errors.Is(err, errEnough) {
		return nil, err
	}
	return t, nil
}
