package bindings

import (
	"io"
	"strings"

	"github.com/dop251/goja"

	"kiln/internal/cltype"
	"kiln/internal/table"
)

func (m ioModule) loadCsv(c call) goja.Value {
	c.atMost(2, "path, options?")
	path := m.path(c)
	given := c.options(c.Argument(1), "type", "only", "separator", "decimal", "header", "headerLine", "skip", "rows", "comment", "missing", "emptyRows", "device")
	d, how := m.deviceOrDefault(c, given), c.csvOptions(given)
	how.MaxBytes = d.Info().MaxAllocation
	file, err := m.Files.Open(path)
	c.checkFile(path, err)
	defer func() { _ = file.Close() }()
	loaded, err := table.Load(m.Workspace.Session.Context, file, how)
	c.checkFile(path, err)
	b, err := uploadPieces(d, how.Scalar.Type(), []int{loaded.Rows, loaded.Columns}, func(write func([]byte, int) error) (err error) {
		for i, offset := 0, 0; err == nil && i < len(loaded.Pieces); i++ {
			err = write(loaded.Pieces[i], offset)
			offset += len(loaded.Pieces[i])
		}
		return err
	})
	c.checkFile(path, err)
	return m.toValue(record{"names", loaded.Names, "data", m.wrapBuffer(b)})
}

func (c call) csvOptions(given options) table.Options {
	t := option(given, "type", c.elementType, cltype.Double.Type())
	if t.Lanes != 1 {
		c.fail(`type must be a scalar type such as "float", not %s; data.as() gives rows as vectors or structs`, t.Name)
	}
	how := table.Options{
		Scalar: t.Scalar, Only: option(given, "only", c.columns, nil),
		Separator: option(given, "separator", c.separator, 0), Decimal: option(given, "decimal", c.decimalMark, 0),
		Header: optional(given, "header", c.boolean), HeaderLine: option(given, "headerLine", c.count, 0),
		Skip: option(given, "skip", c.count, 0), Rows: optional(given, "rows", c.count),
		Comment: optional(given, "comment", c.text), Missing: optional(given, "missing", c.number),
		KeepEmpty: optional(given, "emptyRows", c.keepsEmpty), Exact: given["type"] == nil,
	}
	if given["headerLine"] != nil {
		c.expect(how.HeaderLine > 0, "headerLine", "a line's number, from 1 up", given["headerLine"])
		c.expect(how.Header == nil || *how.Header, "header", "true beside headerLine", given["header"])
	}
	if how.Comment != nil && *how.Comment != "" {
		c.expect(!strings.ContainsAny((*how.Comment)[:1], "0123456789+-., \t\r\n\""), "comment", `what starts a comment and no row, such as "#" or "//"`, given["comment"])
	}
	if how.Missing != nil {
		c.check(t.Scalar.PutFloat(make([]byte, t.Size), *how.Missing))
	}
	return how
}

// optional is option with nil for one that was not given.
func optional[T any](given options, name string, read func(string, goja.Value) T) *T {
	if given[name] == nil {
		return nil
	}
	return new(read(name, given[name]))
}

func (c call) columns(what string, v goja.Value) (columns []table.Column) {
	for _, item := range c.list(what, v, table.MaxColumns) {
		index, isIndex := toCount(item)
		c.expect(isIndex || goja.IsString(item), "each item of "+what, "a column's name, or its index from 0", item)
		columns = append(columns, table.Column{Name: item.String(), Index: index, ByIndex: isIndex})
	}
	c.expect(columns != nil, what, "a list of at least one column", v)
	return columns
}

func (c call) separator(what string, v goja.Value) byte {
	separator := c.text(what, v)
	c.check(table.CheckSeparator(separator))
	return separator[0]
}

func (c call) keepsEmpty(what string, v goja.Value) bool {
	choice := c.text(what, v)
	c.expect(choice == "skip" || choice == "keep", what, `"skip" or "keep"`, v)
	return choice == "keep"
}

func (c call) decimalMark(what string, v goja.Value) byte {
	mark := c.text(what, v)
	c.expect(mark == "." || mark == ",", what, `"." or ","`, v)
	return mark[0]
}

func (m ioModule) saveCsv(c call) goja.Value {
	c.atMost(3, "path, data, options?")
	path, given := m.path(c), c.options(c.Argument(2), "names", "separator", "decimal")
	array := c.savedArray("the data", c.Argument(1))
	data := table.Data{
		Type: array.Type, Shape: array.Shape, Read: array.Read,
		Separator: option(given, "separator", c.separator, 0), Decimal: option(given, "decimal", c.decimalMark, 0),
	}
	if given["names"] != nil {
		data.Names = []string{}
		for _, name := range c.list("names", given["names"], table.MaxColumns) {
			data.Names = append(data.Names, c.text("each name", name))
		}
	}
	return m.save(c, path, func(w io.Writer) error { return table.Save(m.Workspace.Session.Context, w, data) })
}
