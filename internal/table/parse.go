package table

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"strings"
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
	gap   gap

	spare, elements []byte
}

func (p *parser) parse() {
	p.elements, p.gap = p.elements[:0], gap{}
	text, line := p.block.text, p.block.line
	for p.slots != nil && len(p.elements) <= p.room {
		length := p.plainRow(text)
		if length == 0 && (p.width > 1 || !startsEmpty(text)) {
			length = restOfLine(text)
		}
		if length == 0 {
			break
		}
		text, line = text[length:], line+1
	}
	if p.err = p.parseRecords(text, line); p.err == nil {
		p.err = p.block.err
	}
	if p.gap.line > 0 && len(p.elements) > p.gap.offset {
		p.elements, p.err = p.elements[:p.gap.offset], p.gap.error()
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

func (p *parser) parseRecords(text []byte, firstLine int) error {
	reader, size := newReader(text, p.separator), p.scalar.Size()
	reader.ReuseRecord = true
	// Trimming is slow, and convert does it too.
	if p.separator != ' ' && !bytes.Contains(text, []byte(` "`)) && bytes.IndexByte(text, '\t') < 0 {
		reader.TrimLeadingSpace = false
	}
	lineOf := func(column int) int {
		line, _ := reader.FieldPos(column)
		return firstLine + line - 1
	}
	for line := firstLine; len(p.elements) <= p.room; {
		start := reader.InputOffset()
		if err := p.emptyLines(text[start:], line); err != nil {
			return err
		}
		cells, err := reader.Read()
		if failure, ok := errors.AsType[*csv.ParseError](err); ok {
			return quoteError(failure, firstLine-1)
		} else if err != nil {
			break
		}
		used := filled(cells)
		line = lineOf(len(cells)-1) + 1
		// In a single column, "" is how a missing value is told from an empty line.
		if used == 0 && (p.width > 1 || bytes.IndexByte(text[start:reader.InputOffset()], '"') < 0) {
			if p.separator != ' ' && len(cells) >= max(2, p.width) {
				err = p.emptyRow(lineOf(0))
			}
			if err != nil {
				return err
			}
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
				return p.cellError(lineOf(column), column, strings.TrimSpace(cells[column]), err)
			}
		}
		p.keep(row)
	}
	return nil
}

// checkLastRow refuses a block that ends in a row of totals, whose label would go unseen in a column that is left out.
func (l *layout) checkLastRow(b block, rows int) error {
	text := bytes.TrimRight(b.text, " \t\r\n"+string(l.separator))
	start := bytes.LastIndexByte(text, '\n') + 1
	cells, _ := newReader(text[start:], l.separator).Read()
	for column, cell := range cells {
		if oneOf(strings.Trim(cell, " :"), "total", "totals", "grand total", "sum", "mean", "average") {
			return fmt.Errorf("%s: %q may sum up the rows above; write rows: %d to leave it out, or rows: %d to load it",
				l.place(b.line+bytes.Count(text[:start], []byte{'\n'}), column), cell, rows-1, rows)
		}
	}
	return nil
}

func (l *layout) widthError(line int, cells []string, used int) error {
	if used < l.width {
		return fmt.Errorf("%s: the row that starts with %.40q ends after %d of the table's %d columns%s",
			l.place(line, len(cells)), strings.TrimSpace(cells[0]), len(cells), l.width, aroundTheTable)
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
