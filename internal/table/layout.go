package table

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
)

// separatorLine starts the line by which a file tells a spreadsheet its separator.
const separatorLine = "sep="

// layout is what the start of a file says about the rest.
type layout struct {
	converter
	separator    byte
	comment      string
	commentGiven bool
	keepEmpty    *bool
	names        []string // nil without a header
	width        int
	text         []bool // by column
	chosen       []int
	// slots has each column's offset in a row of elements, or -1. It is nil if no row can be read by plainRow.
	slots []int
}

func (l *layout) isText(column int) bool { return column < len(l.text) && l.text[column] }

// readLayout leaves the source at the first line of data.
func readLayout(s *source, options Options) (*layout, error) {
	l := &layout{converter: converter{scalar: options.Scalar, missing: options.Missing}, comment: "#", commentGiven: options.Comment != nil}
	l.keepEmpty, l.exact = options.KeepEmpty, options.Exact
	if l.commentGiven {
		l.comment = *options.Comment
	}
	if err := s.skipPreface(&options); err != nil {
		return nil, err
	}
	text, err := s.sampleText(l.comment)
	if err != nil {
		return nil, err
	}
	start, err := bestSample(text, s.line, options)
	if err != nil {
		return nil, err
	}
	l.separator, l.text = start.separator, start.textColumns()
	top := newTop(start, l.text, options)
	header, firstLine, err := top.find(s, l.comment)
	if err != nil {
		return nil, err
	}
	if l.width = top.width; header != nil {
		l.width = max(l.width, header.filled)
		l.names = header.names(l.width)
	}
	if l.width > MaxColumns {
		return nil, tooWide(firstLine)
	}
	if l.chosen, err = choose(options.Only, l.names, l.width); err != nil {
		return nil, err
	}
	start.rows = slices.DeleteFunc(start.rows, func(r *row) bool { return r.line < firstLine })
	if l.notation = (notation{mark: options.Decimal, grouped: true}); options.Decimal == 0 {
		l.notation = start.notation(l.chosen)
	}
	l.spaced, l.slots = l.separator == ';', l.findSlots()
	if header == nil && options.Separator == 0 && (options.Decimal == 0 || l.separator == ' ') {
		if err := start.checkTwoColumns(top.titled); err != nil {
			return nil, err
		}
	}
	return l, s.skipTo(firstLine)
}

func (l *layout) findSlots() []int {
	if l.mark == l.separator {
		return nil
	}
	slots := slices.Repeat([]int{-1}, l.width)
	for i, column := range l.chosen {
		if slots[column] >= 0 {
			return nil
		}
		slots[column] = i * l.scalar.Size()
	}
	return slots
}

// skipPreface drops the lines that the options rule out, and takes the separator from a line that names it.
func (s *source) skipPreface(options *Options) error {
	if err := s.fill(sampleBytes); err != nil {
		return err
	}
	if at := bytes.IndexByte(s.text, 0); at >= 0 || bytes.HasPrefix(s.text, []byte("PK\x03\x04")) {
		return errors.New("it is not text in UTF-8, or in UTF-16 with a byte order mark; export it as CSV")
	}
	first, _, _ := bytes.Cut(s.text, []byte{'\n'})
	named, found := bytes.CutPrefix(bytes.Trim(first, "\"\r"), []byte(separatorLine))
	if found && len(named) == 1 && CheckSeparator(string(named)) == nil {
		if options.Skip = max(options.Skip, 1); options.Separator == 0 {
			options.Separator = named[0]
		}
	}
	if options.HeaderLine > 0 && options.HeaderLine <= options.Skip {
		return fmt.Errorf("headerLine is %d, but that line is skipped; it counts from the top of the file", options.HeaderLine)
	}
	return s.skipTo(max(options.Skip+1, options.HeaderLine))
}
