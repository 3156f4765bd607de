package imageio

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"image"
	"image/color"
	"image/png"
	"math"
	"slices"
	"strings"
	"testing"

	"kiln/internal/cltype"
)

func pack(values any) []byte {
	data, _ := binary.Append(nil, binary.NativeEndian, values)
	return data
}

func row(scalar cltype.Scalar, order string, values any) Pixels {
	data := pack(values)
	return Pixels{Width: len(data) / scalar.Size() / len(order), Height: 1, Scalar: scalar, Order: order, Data: data}
}

func encode(t *testing.T, name string, p Pixels, style Style) []byte {
	t.Helper()
	var out bytes.Buffer
	style.Quality = 100
	if err := Encode(&out, name, p, style); err != nil {
		t.Fatal(err)
	}
	return out.Bytes()
}

func decode(t *testing.T, data []byte, as string) Pixels {
	t.Helper()
	p, _, err := Decode(data, cltype.Builtin(as))
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func TestChannelsSurvivePNG(t *testing.T) {
	nan := float32(math.NaN())
	for name, c := range map[string]struct {
		saved Pixels
		as    string
		want  any
	}{
		"alpha":          {row(cltype.UChar, "rgba", []byte{200, 100, 50, 3}), "", []byte{200, 100, 50, 3}},
		"16 bits":        {row(cltype.UShort, "rgba", []uint16{1, 258, 65535, 7}), "", []uint16{1, 258, 65535, 7}},
		"16-bit gray":    {row(cltype.UShort, "l", []uint16{258}), "", []uint16{258, 258, 258, 65535}},
		"gray":           {row(cltype.UChar, "l", []byte{0, 1, 254}), "uchar", []byte{0, 1, 254}},
		"gray as float":  {row(cltype.UChar, "l", []byte{0, 51, 255}), "float", []float32{0, 0.2, 1}},
		"colour as gray": {row(cltype.UChar, "rgb", []byte{0, 255, 0}), "uchar", []byte{150}},
		"other order":    {row(cltype.UChar, "bgra", []byte{1, 2, 3, 4}), "", []byte{3, 2, 1, 4}},
		"padded":         {row(cltype.Float, "rgbx", []float32{1, 0.2, 0, 0}), "uchar3", []byte{255, 51, 0, 0}},
		"clamped":        {row(cltype.Float, "rgba", []float32{-1, 7, nan, 1}), "", []byte{0, 255, 0, 255}},
	} {
		if got := decode(t, encode(t, "a.PNG", c.saved, Style{}), c.as).Data; !bytes.Equal(got, pack(c.want)) {
			t.Errorf("%s: got %v, want %v", name, got, pack(c.want))
		}
	}
}

func TestIndexedPNG(t *testing.T) {
	var out bytes.Buffer
	if err := png.Encode(&out, image.NewPaletted(image.Rect(0, 0, 1, 1), color.Palette{color.NRGBA{200, 100, 50, 3}})); err != nil {
		t.Fatal(err)
	}
	if got := decode(t, out.Bytes(), "").Data; !bytes.Equal(got, []byte{200, 100, 50, 3}) {
		t.Error(got)
	}
}

func TestHeatMaps(t *testing.T) {
	field := row(cltype.Double, "l", []float64{-5, 0, 5, 15, math.Inf(1), math.NaN()})
	heat := decode(t, encode(t, "a.png", field, Style{}), "uchar").Data
	if heat[0] != 0 || heat[3] != 255 || !slices.IsSorted(heat[:5]) || heat[1] == heat[2] {
		t.Errorf("brightness %v does not follow the values", heat)
	}
	if got := decode(t, encode(t, "a.png", field, Style{}), "").Data[20:]; !bytes.Equal(got, []byte{0, 255, 0, 255}) {
		t.Errorf("NaN is %v", got)
	}
	ranged := decode(t, encode(t, "a.png", field, Style{Colormap: "gray", Range: &[2]float64{0, 10}}), "uchar").Data
	if !bytes.Equal(ranged[:5], []byte{0, 0, 128, 255, 255}) {
		t.Error(ranged)
	}
	flat := row(cltype.Int, "l", []int32{4, 4})
	if got := decode(t, encode(t, "a.png", flat, Style{Colormap: "diverging"}), "").Data; got[2] <= got[0] {
		t.Errorf("a flat field is %v, not the map's blue end", got)
	}
}

func TestJPEGKeepsColourAndFollowsOrientation(t *testing.T) {
	file := encode(t, "a.jpg", row(cltype.UChar, "rgba", bytes.Repeat([]byte{200, 100, 50, 0}, 16)), Style{})
	const turnedRight = "\xff\xe1\x00\x22Exif\x00\x00MM\x00\x2a\x00\x00\x00\x08\x00\x01" +
		"\x01\x12\x00\x03\x00\x00\x00\x01\x00\x06\x00\x00\x00\x00\x00\x00"
	p := decode(t, slices.Concat(file[:2], []byte(turnedRight), file[2:]), "")
	if p.Width != 1 || p.Height != 16 || math.Abs(float64(p.Data[0])-200) > 2 || p.Data[3] != 255 {
		t.Errorf("got %dx%d starting with %v", p.Width, p.Height, p.Data[:4])
	}
}

func TestBadFilesAreRefused(t *testing.T) {
	dot := row(cltype.UChar, "l", []byte{0})
	claiming := func(side uint32, padding int) []byte {
		file := encode(t, "a.png", dot, Style{})
		binary.BigEndian.PutUint32(file[16:], side)
		binary.BigEndian.PutUint32(file[20:], side)
		binary.BigEndian.PutUint32(file[29:], crc32.ChecksumIEEE(file[12:29]))
		return append(file, make([]byte, padding)...)
	}
	hugeJPEG := encode(t, "a.jpg", dot, Style{})
	copy(hugeJPEG[bytes.Index(hugeJPEG, []byte("\xff\xc0"))+5:], "\x30\x00\x30\x00")
	for reason, data := range map[string][]byte{
		"neither a PNG nor a JPEG": []byte("GIF89a"),
		"cannot be read":           encode(t, "a.png", dot, Style{})[:45],
		"claims 10000x10000":       claiming(10000, 0),
		"claims 12288x12288":       hugeJPEG,
		"not 20000x20000":          claiming(20000, 1<<20),
	} {
		if _, _, err := Decode(data, nil); err == nil || !strings.Contains(err.Error(), reason) {
			t.Errorf("got %v, want %q", err, reason)
		}
	}
}
