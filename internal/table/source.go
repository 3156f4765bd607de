package table

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode"
)

// source is the text that has yet to be parsed.
type source struct {
	reader io.Reader
	// text has been read, and starts on this line.
	text  []byte
	line  int
	ended bool
}

// fill reads until there are size bytes. Lines that end in a bare carriage return get a line feed instead.
func (s *source) fill(size int) error {
	old := len(s.text)
	if s.ended || old >= size {
		return nil
	}
	s.text = slices.Grow(s.text, size-old)
	var err error
	for err == nil && len(s.text) < size {
		var count int
		count, err = s.reader.Read(s.text[len(s.text):size])
		s.text = s.text[:len(s.text)+count]
	}
	s.ended = errors.Is(err, io.EOF)
	for rest := s.text[max(0, old-1):]; ; {
		at := bytes.IndexByte(rest, '\r')
		if at < 0 || at == len(rest)-1 && !s.ended {
			break
		}
		if at == len(rest)-1 || rest[at+1] != '\n' {
			rest[at] = '\n'
		}
		rest = rest[at+1:]
	}
	if s.ended {
		return nil
	}
	return err
}

// wholeLines returns the text without a last line that is not read to its end.
func (s *source) wholeLines() []byte {
	if s.ended {
		return s.text
	}
	return s.text[:bytes.LastIndexByte(s.text, '\n')+1]
}

func (s *source) drop(size int) {
	s.line += bytes.Count(s.text[:size], []byte{'\n'})
	s.text = s.text[size:]
}

// skipTo drops what comes before a line.
func (s *source) skipTo(line int) error {
	for s.line < line {
		if at := bytes.IndexByte(s.text, '\n'); at >= 0 {
			s.drop(at + 1)
		} else if s.ended {
			s.text = nil
			break
		} else if err := s.readMore(); err != nil {
			return err
		}
	}
	return nil
}

// readMore is for text that does not hold one whole row.
func (s *source) readMore() error {
	if len(s.text) > MaxRowBytes {
		return fmt.Errorf("line %d: the row is past the limit of %d MiB, or a quote in it is never closed", s.line, MaxRowBytes>>20)
	}
	return s.fill(min(max(blockBytes, 2*len(s.text)), MaxRowBytes+1))
}

// block is whole rows, with their comments blanked.
type block struct {
	text []byte
	line int
	// err is what stopped the block short.
	err error
}

// next returns a block, which is empty at the end. If the text that follows moves to spare,
// the block's memory is returned in its place, to be used once the block is parsed.
func (s *source) next(l *layout, spare []byte) (block, []byte) {
	for err := s.fill(blockBytes); ; err = s.readMore() {
		if err != nil {
			return block{err: err}, spare
		}
		b := l.wholeRows(s.wholeLines(), s.line, s.ended)
		if len(b.text) > 0 || b.err != nil || s.ended {
			if s.drop(len(b.text)); len(s.text) <= len(b.text) {
				s.text, spare = append(spare[:0], s.text...), b.text
			}
			return b, spare
		}
	}
}

// wholeRows cuts text after its last line that ends outside quotes.
func (l *layout) wholeRows(text []byte, firstLine int, last bool) block {
	if len(text) <= blockBytes && bytes.IndexByte(text, '"') < 0 && (l.comment == "" || !bytes.Contains(text, []byte(l.comment))) {
		return block{text: text, line: firstLine}
	}
	end, at, number, quoted, cells := 0, 0, firstLine, false, 0
	for line := range bytes.Lines(text) {
		var err error
		if !quoted {
			cells = 0
			err = l.blankComment(line, number)
		}
		if cells += l.cellsIn(line); cells > MaxColumns {
			err = tooWide(number)
		}
		if err != nil {
			return block{text: text[:end], line: firstLine, err: err}
		}
		quoted = quoted != (bytes.Count(line, []byte{'"'})%2 == 1)
		if at, number = at+len(line), number+1; !quoted {
			if end = at; end >= blockBytes {
				return block{text: text[:end], line: firstLine}
			}
		}
	}
	// A stray quote is for the parser to find.
	if last || end == 0 && len(text) > 0 && l.hasStrayQuote(text) {
		end = len(text)
	}
	return block{text: text[:end], line: firstLine}
}

func (l *layout) hasStrayQuote(text []byte) bool {
	_, err := newReader(text, l.separator).Read()
	return errors.Is(err, csv.ErrBareQuote)
}

// cellsIn counts the cells that a line's separators start.
func (l *layout) cellsIn(line []byte) int {
	if l.separator != ' ' {
		return bytes.Count(line, []byte{l.separator})
	}
	count := 0
	for range bytes.FieldsSeq(line) {
		count++
	}
	return max(0, count-1)
}

func tooWide(line int) error {
	return fmt.Errorf("line %d: the row is past the limit of %d columns", line, MaxColumns)
}

// commentIn returns what follows the marker, if a line starts with it.
func commentIn(line []byte, marker string) (comment []byte, found bool) {
	comment, found = bytes.CutPrefix(bytes.TrimLeft(line, " "), []byte(marker))
	return comment, found && marker != ""
}

func blank(line []byte) {
	for i, c := range line {
		if c != '\n' {
			line[i] = ' '
		}
	}
}

// blankComment clears a line that is a comment. Unless told, it leaves or refuses one that may be a row, as #DIV/0!,1,2 is.
func (l *layout) blankComment(line []byte, lineNumber int) error {
	comment, found := commentIn(line, l.comment)
	if !found {
		return nil
	}
	if !l.commentGiven && len(bytes.TrimSpace(comment)) > 0 && comment[0] != ' ' && l.cellsIn(line) <= MaxColumns {
		cells, _ := newReader(line, l.separator).Read()
		switch {
		case len(cells) > 0 && isMissing(strings.TrimSpace(cells[0])):
			return nil
		case len(cells) < l.width:
		case kindOf(cells[0]) == figure:
			return nil
		case len(cells) == 1 && !strings.ContainsFunc(cells[0], unicode.IsLower), slices.ContainsFunc(cells[1:], func(cell string) bool { return kindOf(cell) == number }):
			return fmt.Errorf(`%s: %.40q may start a comment or a row; write comment: "#" to skip such lines, or comment: "" to read them`,
				l.place(lineNumber, 0), cells[0])
		}
	}
	blank(line)
	return nil
}

func newReader(text []byte, separator byte) *csv.Reader {
	if separator == ' ' && bytes.IndexByte(text, '\t') >= 0 {
		text = bytes.ReplaceAll(text, []byte{'\t'}, []byte{' '})
	}
	reader := csv.NewReader(bytes.NewReader(text))
	// Trimming would swallow the tab after an empty cell.
	reader.Comma, reader.TrimLeadingSpace, reader.FieldsPerRecord = rune(separator), separator != '\t', -1
	return reader
}
