package bindings

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/dop251/goja"

	"kiln/internal/cltype"
	"kiln/internal/compute"
	"kiln/internal/npy"
	"kiln/internal/spell"
)

// withArrayFile opens a file whose size is known, as the checks on its headers need.
func (m ioModule) withArrayFile(path string, use func(*io.SectionReader) error) error {
	file, err := m.Files.Open(path)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	random, ok := file.(io.ReaderAt)
	if !ok || !info.Mode().IsRegular() {
		return errors.New("it is not a regular file")
	}
	return use(io.NewSectionReader(random, 0, info.Size()))
}

func (m ioModule) loadNpy(c call) goja.Value {
	c.atMost(2, "path, options?")
	path, given := m.path(c), c.options(c.Argument(1), "type", "device")
	t, d := option(given, "type", c.elementType, nil), m.deviceOrDefault(c, given)
	var b *compute.Buffer
	c.checkFile(path, m.withArrayFile(path, func(file *io.SectionReader) error {
		array, err := npy.NewReader(file, file.Size(), t)
		if err == nil {
			b, err = upload(d, array)
		}
		return err
	}))
	return m.wrapLoaded(b)
}

func upload(d *compute.Device, array *npy.Reader) (*compute.Buffer, error) {
	return uploadPieces(d, array.Type, array.Shape, array.Each)
}

// uploadPieces streams an array into a buffer that exists at once, also while recording.
func uploadPieces(d *compute.Device, t *cltype.Type, shape []int, each func(write func(piece []byte, offset int) error) error) (*compute.Buffer, error) {
	b, err := d.NewScratch(t, shape...)
	if err != nil {
		return nil, err
	}
	if err := d.Unrecorded(func() error { return each(b.Write) }); err != nil {
		b.Release()
		return nil, err
	}
	return b, nil
}

// wrapLoaded is wrapBuffer for a buffer whose struct type may have come from a file.
func (m ioModule) wrapLoaded(b *compute.Buffer) *goja.Object {
	m.adoptStructs(b.Type)
	return m.wrapBuffer(b)
}

func (m ioModule) adoptStructs(t *cltype.Type) {
	for t.Elem != nil {
		t = t.Elem
	}
	if t.Fields == nil || t.Handle != nil {
		return
	}
	for _, field := range t.Fields {
		m.adoptStructs(field.Type)
	}
	m.structHandle(t)
}

func (m ioModule) loadNpz(c call) goja.Value {
	c.atMost(2, "path, options?")
	path, given := m.path(c), c.options(c.Argument(1), "types", "only", "device")
	choice := archiveChoice{types: map[string]*cltype.Type{}}
	if given["types"] != nil {
		names, values := c.fields("types", given["types"])
		for i, name := range names {
			choice.types[name] = c.elementType("the type of "+name, values[i])
		}
	}
	if given["only"] != nil {
		choice.only = map[string]bool{}
		for _, name := range c.list("only", given["only"], npy.MaxArrays) {
			choice.only[c.text("each name in only", name)] = true
		}
	}
	d := m.deviceOrDefault(c, given)
	var loaded record
	c.checkFile(path, m.withArrayFile(path, func(file *io.SectionReader) error {
		entries, err := choice.entries(file)
		for i := 0; err == nil && i < len(entries); i++ {
			name := entries[i].Name
			err = entries[i].Read(choice.types[name], func(array *npy.Reader) error {
				b, err := upload(d, array)
				if err == nil {
					loaded = append(loaded, name, m.wrapLoaded(b))
				}
				return err
			})
			if err != nil {
				err = fmt.Errorf("array %.80q: %w", name, err)
			}
		}
		return err
	}))
	return m.toValue(loaded)
}

// archiveChoice says which arrays of an archive to load, and as what. A nil only means all.
type archiveChoice struct {
	only  map[string]bool
	types map[string]*cltype.Type
}

func (choice archiveChoice) entries(file *io.SectionReader) ([]npy.Entry, error) {
	entries, err := npy.OpenArchive(file, file.Size())
	if err != nil {
		return nil, err
	}
	present := map[string]bool{}
	for _, entry := range entries {
		present[entry.Name] = true
	}
	for _, name := range slices.Concat(slices.Sorted(maps.Keys(choice.only)), slices.Sorted(maps.Keys(choice.types))) {
		if !present[name] {
			return nil, spell.Unknown("array", name, slices.Sorted(maps.Keys(present)))
		}
	}
	return slices.DeleteFunc(entries, func(entry npy.Entry) bool { return choice.only != nil && !choice.only[entry.Name] }), nil
}

func (m ioModule) saveNpy(c call) goja.Value {
	c.atMost(3, "path, data, options?")
	path, dtype := m.path(c), option(c.options(c.Argument(2), "dtype"), "dtype", c.text, "")
	array := c.savedArray("the data", c.Argument(1))
	array.Dtype = dtype
	return m.save(c, path, func(w io.Writer) error { return npy.Write(w, array) })
}

func (m ioModule) saveNpz(c call) goja.Value {
	c.atMost(3, "path, arrays, options?")
	path, given := m.path(c), c.options(c.Argument(2), "compress", "dtypes")
	compress := option(given, "compress", c.boolean, false)
	names, values := c.fields("the arrays", c.Argument(1))
	arrays := make([]npy.Array, len(names))
	for i, name := range names {
		arrays[i] = c.savedArray("array "+name, values[i])
	}
	if given["dtypes"] != nil {
		keys, dtypes := c.fields("dtypes", given["dtypes"])
		for i, key := range keys {
			index := slices.Index(names, key)
			if index < 0 {
				c.check(spell.Unknown("array", key, names))
			}
			arrays[index].Dtype = c.text("the dtype of "+key, dtypes[i])
		}
	}
	return m.save(c, path, func(w io.Writer) error { return npy.WriteArchive(w, names, arrays, compress) })
}

func (c call) savedArray(what string, v goja.Value) npy.Array {
	if b, isBuffer := as[*compute.Buffer](v); isBuffer {
		c.check(b.UsableOn(b.Device()))
		return npy.Array{Type: b.Type, Shape: b.Shape, Read: b.ReadValues}
	}
	data, scalar, _, err := c.engine.memoryOf(v)
	c.check(err)
	c.expect(scalar != cltype.None, what, "a buffer or a typed array", v)
	return npy.Array{Type: scalar.Type(), Shape: []int{len(data) / scalar.Size()}, Read: func(into []byte, offset int) error {
		copy(into, data[offset:])
		return nil
	}}
}
