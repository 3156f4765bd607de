package npy

import (
	"archive/zip"
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"io"
	"strings"
	"testing"

	"kiln/internal/cltype"
)

func file(header string, data []byte) []byte {
	start := binary.LittleEndian.AppendUint16([]byte(magic+"\x01\x00"), uint16(len(header)))
	return append(append(start, header...), data...)
}

func described(descr, shape string, data []byte) []byte {
	return file("{'descr': "+descr+", 'fortran_order': False, 'shape': "+shape+"}", data)
}

// held reads all of an array into memory, as something that can be saved again.
func held(r *Reader) (Array, error) {
	data := make([]byte, product(r.Shape)*r.Type.Size)
	err := r.Each(func(piece []byte, offset int) error { copy(data[offset:], piece); return nil })
	read := func(into []byte, offset int) error { copy(into, data[offset:]); return nil }
	return Array{Type: r.Type, Shape: r.Shape, Read: read}, err
}

func load(data []byte, t *cltype.Type) (Array, error) {
	r, err := NewReader(bytes.NewReader(data), int64(len(data)), t)
	if err != nil {
		return Array{}, err
	}
	return held(r)
}

func loadArchive(data []byte) (names []string, arrays []Array, err error) {
	entries, err := OpenArchive(bytes.NewReader(data), int64(len(data)))
	for i := 0; err == nil && i < len(entries); i++ {
		err = entries[i].Read(nil, func(r *Reader) error {
			array, err := held(r)
			names, arrays = append(names, entries[i].Name), append(arrays, array)
			return err
		})
	}
	return names, arrays, err
}

func TestHeadersOfOtherWriters(t *testing.T) {
	for _, header := range []string{
		`{"shape":(2,1),"fortran_order":False,"descr":"<u2"}`,
		"{'descr': '=u2', 'fortran_order': True, 'shape': (2L, 1L), }   \n",
	} {
		if array, err := load(file(header, make([]byte, 4)), nil); err != nil || array.Type.Name != "ushort" || product(array.Shape) != 2 {
			t.Errorf("%s: got %+v, %v", header, array, err)
		}
	}
}

func TestBadFilesAreRefusedByName(t *testing.T) {
	half := binary.LittleEndian.AppendUint64(nil, 0x3fe0000000000000)
	for _, c := range []struct {
		data       []byte
		as, reason string
	}{
		{nil, "", "not a .npy file"},
		{[]byte("PK\x03\x04...."), "", "use loadNpz"},
		{[]byte(magic + "\x09\x00\x00\x00\x00\x00"), "", "format version 9"},
		{[]byte(magic + "\x02\x00\xff\xff\xff\xff"), "", "past the limit"},
		{described("'<f4'", "(1,)", nil)[:20], "", "truncated"},
		{described("'<f4'", "(1000000, 1000000)", half), "", "claims 4000000000000 bytes"},
		{described("'<f4'", "(4294967296, 4294967296)", half), "", "claims 73786976294838206464 bytes"},
		{described("'<f4'", "(-1,)", half), "", `unexpected "-"`},
		{described("'|O'", "(1,)", half), "", "object array"},
		{described("[('a', '|O')]", "(1,)", half), "", `field a: dtype "|O" is an object array`},
		{described("'<U2'", "(1,)", half), "", "strings"},
		{described("'<f16'", "(0,)", nil), "", "no OpenCL C type"},
		{described("[('a', '<f8', (99999, 99999))]", "(0,)", nil), "", "an element takes"},
		{described(strings.Repeat("[", 5000), "()", nil), "", "nests"},
		{described("'<f8'", "(1,)", half), "int", "0.5 is not a whole number"},
		{described("'<i8'", "(1,)", half), "int", "outside the range of int"},
		{described("'>f8'", "(1,)", []byte("\x7f\xe0......")), "float", "too large for float"},
		{described("'<f8'", "(1,)", half), "float4", "float4 needs a shape that ends in (4,)"},
		{described("'<c8'", "(1,)", half), "float", "float[2] cannot be read as float"},
	} {
		if _, err := load(c.data, cltype.Builtin(c.as)); err == nil || !strings.Contains(err.Error(), c.reason) {
			t.Errorf("got %v, want %q", err, c.reason)
		}
	}
}

func TestFieldNamesSurvive(t *testing.T) {
	for _, name := range []string{"θ", "𝛼", "é", "a\tb\x00", `it's "x"`, `\u03b8`} {
		record, _ := cltype.Struct([]cltype.Field{{Name: name, Type: cltype.Int.Type()}}, false)
		var out bytes.Buffer
		if err := Write(&out, Array{Type: record, Shape: []int{0}}); err != nil {
			t.Fatal(err)
		}
		if array, err := load(out.Bytes(), nil); err != nil || array.Type.Fields[0].Name != name {
			t.Errorf("%q: got %+v, %v", name, array.Type, err)
		}
	}
}

func TestFieldsThatAreNotAskedForMayHaveAnyType(t *testing.T) {
	only := func(name string) *cltype.Type {
		record, _ := cltype.Struct([]cltype.Field{{Name: name, Type: cltype.UChar.Type()}}, false)
		return record
	}
	for descr, size := range map[string]int{
		"'<U3'": 12, "'|S5'": 5, "'|S0', (2,)": 0, "'|V3'": 3, "'<M8[ns]'": 8, "'>m8'": 8, "'<f16'": 16, "'<c32'": 32,
		"'<U2', (2, 3)": 48, "[('deep', '|S2'), ('n', '<i4')]": 6,
	} {
		other := strings.Repeat("?", size)
		data := described("[('other', "+descr+"), ('x', '|u1')]", "(2,)", []byte(other+"\x07"+other+"\x09"))
		array, err := load(data, only("x"))
		if got := make([]byte, 2); err != nil || array.Read(got, 0) != nil || !bytes.Equal(got, []byte{7, 9}) {
			t.Errorf("%s: got %v, %v", descr, got, err)
		}
		for _, asked := range []*cltype.Type{nil, only("other")} {
			if _, err := load(data, asked); err == nil || !strings.Contains(err.Error(), "field other: ") {
				t.Errorf("%s: got %v, want an error that names the field", descr, err)
			}
		}
	}
}

func archiveOf(t *testing.T, data []byte, edit func(*zip.FileHeader), names ...string) []byte {
	t.Helper()
	var out bytes.Buffer
	archive := zip.NewWriter(&out)
	for _, name := range names {
		size := uint64(len(data))
		header := &zip.FileHeader{Name: name, CRC32: crc32.ChecksumIEEE(data), CompressedSize64: size, UncompressedSize64: size}
		edit(header)
		entry, err := archive.CreateRaw(header)
		if err != nil {
			t.Fatal(err)
		}
		_, _ = entry.Write(data)
	}
	if err := archive.Close(); err != nil {
		t.Fatal(err)
	}
	return out.Bytes()
}

func TestBadArchivesAreRefused(t *testing.T) {
	array := described("'|u1'", "(3,)", []byte{1, 2, 3})
	intact := func(*zip.FileHeader) {}
	for _, c := range []struct {
		data   []byte
		reason string
	}{
		{array, "use loadNpy"},
		{archiveOf(t, array, intact, "a.npy")[:50], "truncated"},
		{archiveOf(t, array, intact, "a.txt"), "no .npy file"},
		{archiveOf(t, array, intact, "a.npy", "a.npy"), `two arrays named "a"`},
		{archiveOf(t, array, func(h *zip.FileHeader) { h.CRC32++ }, "a.npy"), "checksum"},
		{archiveOf(t, array, func(h *zip.FileHeader) { h.Method, h.UncompressedSize64 = zip.Deflate, 1<<40 }, "a.npy"), "claims more"},
		{archiveOf(t, array, func(h *zip.FileHeader) { h.CompressedSize64, h.UncompressedSize64 = 200, 200 }, "a.npy", "b.npy"), "claims more"},
	} {
		if _, _, err := loadArchive(c.data); err == nil || !strings.Contains(err.Error(), c.reason) {
			t.Errorf("got %v, want %q", err, c.reason)
		}
	}
}

func FuzzHeader(f *testing.F) {
	f.Add("{'descr': '>f8', 'fortran_order': True, 'shape': (2, 3, 2), }", uint8(0))
	f.Add("{'descr': [('a', '<c8', (2,)), ('', '|V4'), (('t', 'b'), [('c', '|b1')])], 'fortran_order': False, 'shape': ()}", uint8(0))
	f.Add("{'descr': '<i2', 'fortran_order': True, 'shape': (5, 3)}", uint8(32))
	f.Fuzz(func(t *testing.T, header string, as uint8) {
		var wanted *cltype.Type
		if types := cltype.Builtins(); as > 0 {
			wanted = types[int(as-1)%len(types)]
		}
		array, err := load(file(header, make([]byte, 256)), wanted)
		if err != nil {
			return
		}
		if err := Write(io.Discard, array); err != nil {
			t.Errorf("what was read cannot be written: %v", err)
		}
	})
}
