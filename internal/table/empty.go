package table

import (
	"bytes"
	"fmt"
)

// gap is the first empty row of a block, and how many bytes of elements come before it.
type gap struct{ line, offset int }

func (g gap) error() error {
	return fmt.Errorf(`line %d, column 1: the empty row may be spacing or missing values; write emptyRows: "skip" or emptyRows: "keep"`, g.line)
}

// emptyRow takes a row of empty cells. Without an option, it is an error once a row of numbers follows.
func (p *parser) emptyRow(line int) error {
	switch {
	case p.keepEmpty == nil && p.gap.line == 0:
		p.gap = gap{line, len(p.elements)}
	case p.keepEmpty != nil && *p.keepEmpty:
		row := p.grow()
		for i, column := range p.chosen {
			if err := p.convert(row[i*p.scalar.Size():], ""); err != nil {
				return p.cellError(line, column, "", err)
			}
		}
		p.keep(row)
	}
	return nil
}

// emptyLines takes those that text starts with, which encoding/csv passes over. In a single column, each is an empty cell.
func (p *parser) emptyLines(text []byte, line int) (err error) {
	for ; p.width == 1 && err == nil && startsEmpty(text); line++ {
		text, err = text[restOfLine(text):], p.emptyRow(line)
	}
	return err
}

// startsEmpty is false for a comment, of which spaces are left.
func startsEmpty(text []byte) bool {
	return bytes.HasPrefix(text, []byte("\n")) || bytes.HasPrefix(text, []byte("\r\n"))
}
