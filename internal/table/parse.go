package table

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
)

// parser turns one block at a time into elements.
type parser struct {
	*layout
	// room is the size past which no more elements are wanted.
	room  int
	block block
	// piece holds the rows before err.
	piece []byte
	err   error

	spare, elements []byte
}

func (p *parser) parse() {
	p.elements = p.elements[:0]
	text, line := p.block.text, p.block.line
	for p.slots != nil && len(p.elements) <= p.room {
		length := p.plainRow(text)
		if length == 0 {
			break
		}
		text, line = text[length:], line+1
	}
	if p.err = p.parseRecords(text, line); p.err == nil {
		p.err = p.block.err
	}
	p.piece = bytes.Clone(p.elements)
}

// grow returns room for a row, which counts once it is kept.
func (p *parser) grow() []byte {
	used, size := len(p.elements), len(p.chosen)*p.scalar.Size()
	if cap(p.elements)-used < size {
		p.elements = append(make([]byte, 0, 2*used+size), p.elements...)
	}
	return p.elements[used : used+size]
}

func (p *parser) keep(row []byte) { p.elements = p.elements[:len(p.elements)+len(row)] }

// plainRow is a short cut for the usual line, which has no quotes and nothing amiss: it reads each number where it stands,
// in half the time. It returns the line's length, or 0 to leave it and the rest of the block to parseRecords.
func (p *parser) plainRow(text []byte) int {
	row, separator, mark := p.grow(), p.separator, p.mark
	at, numbers := 0, 0
	for column, slot := range p.slots {
		for at < len(text) && text[at] == ' ' {
			at++
		}
		number, length := scan(text[at:], mark)
		end := at + length
		for end < len(text) && text[end] != separator && text[end] != '\n' && text[end] != '\r' && text[end] != '"' {
			end++
		}
		if end > at+length && separator == ' ' && bytes.IndexByte(text[at:end], '\t') >= 0 {
			return 0
		}
		if end == len(text) || text[end] != separator && column < len(p.slots)-1 || end == at && separator == ' ' {
			return 0
		}
		var err error
		switch numbers += length; {
		case slot < 0:
		case length > 0 && end == at+length:
			err = number.store(row[slot:], p.scalar, text[at:end])
		default:
			err = p.convert(row[slot:], string(text[at:end]))
		}
		if at = end; err != nil {
			return 0
		}
		if text[at] == separator {
			at++
		}
	}
	for at < len(text) && (text[at] == ' ' || text[at] == '\r') {
		at++
	}
	if numbers == 0 || at == len(text) || text[at] != '\n' {
		return 0
	}
	p.keep(row)
	return at + 1
}

func (p *parser) parseRecords(text []byte, firstLine int) error {
	reader, size := newReader(text, p.separator), p.scalar.Size()
	reader.ReuseRecord = true
	lineOf := func(column int) int {
		line, _ := reader.FieldPos(column)
		return firstLine + line - 1
	}
	for len(p.elements) <= p.room {
		start := reader.InputOffset()
		cells, err := reader.Read()
		if failure, ok := errors.AsType[*csv.ParseError](err); ok {
			return quoteError(failure, firstLine-1)
		} else if err != nil {
			break
		}
		used := filled(cells)
		// In a single column, "" is how a missing value is told from an empty line.
		if used == 0 && (p.width > 1 || bytes.IndexByte(text[start:reader.InputOffset()], '"') < 0) {
			continue
		}
		if p.separator == ' ' {
			cells = cells[:max(1, used)]
		}
		if len(cells) < p.width || used > p.width {
			return p.widthError(lineOf(0), cells, used)
		}
		row := p.grow()
		for i, column := range p.chosen {
			if err := p.convert(row[i*size:], cells[column]); err != nil {
				return p.cellError(lineOf(column), column, cells[column], err)
			}
		}
		p.keep(row)
	}
	return nil
}

func (l *layout) widthError(line int, cells []string, used int) error {
	if used < l.width {
		return fmt.Errorf("%s: the row that starts with %.40q ends after %d of the table's %d columns%s",
			l.place(line, len(cells)), cells[0], len(cells), l.width, aroundTheTable)
	}
	advice := aroundTheTable
	if l.separator == ',' {
		advice = `; if commas mark decimals, write decimal: ","`
	}
	return fmt.Errorf("%s: the row has %d cells, but the table has %d%s", l.place(line, l.width), used, l.width, advice)
}

const aroundTheTable = "; skip, rows and comment leave out lines that are no part of it"

func (l *layout) cellError(line, column int, cell string, err error) error {
	switch only := l.onlyNumbers(); {
	case !errors.Is(err, errNoNumber):
		return fmt.Errorf("%s: %w", l.place(line, column), err)
	case l.isText(column) && only != "":
		return fmt.Errorf("%s: the column holds text, such as %.40q; leave it out with %s", l.place(line, column), cell, only)
	}
	return fmt.Errorf("%s: %.40q %w; correct it, or leave out its column with only, or its line with skip, rows or comment", l.place(line, column), cell, err)
}

func quoteError(failure *csv.ParseError, linesBefore int) error {
	if failure.StartLine != failure.Line {
		return fmt.Errorf("line %d: a quote opens a cell that is not rightly closed by line %d, character %d",
			linesBefore+failure.StartLine, linesBefore+failure.Line, failure.Column)
	}
	return fmt.Errorf(`line %d, character %d: %w; a cell with a quote in it is written like "5"" disk"`, linesBefore+failure.Line, failure.Column, failure.Err)
}
