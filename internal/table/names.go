package table

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"kiln/internal/spell"
)

// guard goes before a name that a spreadsheet would run or convert, or that Load would take for something else.
const guard = '\''

func needsGuard(name string) bool {
	first, _ := utf8.DecodeRuneInString(name)
	return strings.ContainsRune("=+-@＝＋－＠#'", first) || !unicode.IsGraphic(first) || name != strings.TrimSpace(name) ||
		kindOf(name) != word || oneOf(name, "true", "false") || strings.HasPrefix(name, separatorLine)
}

func guarded(name string) string {
	if needsGuard(name) {
		return string(guard) + name
	}
	return name
}

func nameIn(cell string) string {
	if name, found := strings.CutPrefix(cell, string(guard)); found && needsGuard(name) {
		return name
	}
	return strings.ToValidUTF8(strings.TrimSpace(cell), "\uFFFD")
}

// Column picks a column by its name or, if ByIndex, by its place from 0.
type Column struct {
	Name    string
	Index   int
	ByIndex bool
}

// choose returns the places of the columns to load.
func choose(only []Column, names []string, width int) ([]int, error) {
	const repeated = -1
	if only == nil {
		all := make([]int, width)
		for i := range all {
			all[i] = i
		}
		return all, nil
	}
	places := map[string]int{}
	for i, name := range names {
		if _, seen := places[name]; seen {
			i = repeated
		}
		places[name] = i
	}
	chosen := make([]int, len(only))
	for i, column := range only {
		place, found := places[column.Name]
		switch {
		case column.ByIndex && column.Index >= width:
			return nil, fmt.Errorf("only asks for index %d, but the table's columns are 0 to %d", column.Index, width-1)
		case column.ByIndex:
			place = column.Index
		case names == nil:
			return nil, fmt.Errorf("only asks for %.40q, but the table has no header; give indices from 0", column.Name)
		case !found:
			return nil, spell.Unknown("column", column.Name, shortened(names))
		case place == repeated:
			return nil, fmt.Errorf("several columns are named %.40q; give only an index, such as %d", column.Name, slices.Index(names, column.Name))
		}
		chosen[i] = place
	}
	return chosen, nil
}

func shortened(names []string) []string {
	short := make([]string, len(names))
	for i, name := range names {
		short[i] = fmt.Sprintf("%.100s", name)
	}
	return short
}

// onlyNumbers spells the option that leaves out the columns of text.
func (l *layout) onlyNumbers() string {
	const mostListed = 8
	var items []string
	for _, column := range l.chosen {
		switch {
		case l.isText(column):
		case len(items) == mostListed:
			return "only: [" + strings.Join(items, ", ") + ", …]"
		case l.names != nil:
			items = append(items, fmt.Sprintf("%.40q", l.names[column]))
		default:
			items = append(items, strconv.Itoa(column))
		}
	}
	if items == nil {
		return ""
	}
	return "only: [" + strings.Join(items, ", ") + "]"
}

// place names a cell for a message.
func (l *layout) place(line, column int) string {
	if column < len(l.names) && l.names[column] != "" {
		return fmt.Sprintf("line %d, column %d (%.40q)", line, column+1, l.names[column])
	}
	return fmt.Sprintf("line %d, column %d", line, column+1)
}
