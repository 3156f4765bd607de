package imageio

import (
	"bytes"
	"errors"
	"slices"
	"strings"
	"testing"

	"kiln/internal/cltype"
)

func segment(marker byte, contents string) []byte {
	size := len(contents) + 2
	return append([]byte{0xff, marker, byte(size >> 8), byte(size)}, contents...)
}

func exif(orientation string) []byte {
	return segment(markerApplication1, "Exif\x00\x00II\x2a\x00\x08\x00\x00\x00\x01\x00\x12\x01\x03\x00\x01\x00\x00\x00"+orientation+"\x00\x00\x00\x00\x00\x00\x00")
}

func TestOrientationIsFoundAmongOtherSegments(t *testing.T) {
	darkThenLight := append(make([]byte, 8), bytes.Repeat([]byte{255}, 8)...)
	file := encode(t, "a.jpg", row(cltype.UChar, "l", darkThenLight), Style{})
	xmp := segment(markerApplication1, "http://ns.adobe.com/xap/1.0/\x00<x/>")
	const comment = 0xfe
	for name, before := range map[string][]byte{
		"XMP": slices.Concat(xmp, xmp), "fill bytes": {0xff, 0xff, 0xff}, "a look-alike in a comment": segment(comment, string(exif("\x03"))),
	} {
		for orientation, top := range map[string]byte{"\x06": 0, "\x08": 255} {
			p := decode(t, slices.Concat(file[:2], before, exif(orientation), file[2:]), "uchar")
			if p.Width != 1 || p.Height != 16 || p.Data[0] != top || p.Data[15] != 255-top {
				t.Errorf("after %s, orientation %q gives %dx%d: %v", name, orientation, p.Width, p.Height, p.Data)
			}
		}
	}
}

// grayProgressive is 16x16 with a restart after each MCU. Its only code, a 0 bit, says that a block adds nothing.
func grayProgressive(sampling, dcScan string) []byte {
	const quantization, huffman, scan = 0xdb, 0xc4, 0xda
	oneCode := "\x01" + strings.Repeat("\x00", 16)
	return slices.Concat([]byte(jpegStart),
		segment(quantization, "\x00"+strings.Repeat("\x01", 64)),
		segment(markerProgressiveFrame, "\x08\x00\x10\x00\x10\x03\x01"+sampling+"\x00\x02\x11\x00\x03\x11\x00"),
		segment(huffman, "\x00"+oneCode+"\x10"+oneCode),
		segment(markerRestartInterval, "\x00\x01"),
		segment(scan, "\x03\x01\x00\x02\x00\x03\x00\x00\x00\x00"), []byte(dcScan),
		segment(scan, "\x01\x01\x00\x01\x3f\x00"), []byte("\x7f\xff\xd0\x7f\xff\xd1\x7f\xff\xd2\x7f\xff\xd9"))
}

func TestProgressiveWithRestarts(t *testing.T) {
	full := grayProgressive("\x11", "\x1f\xff\xd0\x1f\xff\xd1\x1f\xff\xd2\x1f")
	if got := decode(t, full, "uchar").Data; !bytes.Equal(got, bytes.Repeat([]byte{128}, 256)) {
		t.Error(got)
	}
	if _, _, err := Decode(grayProgressive("\x22", "\x03"), nil); !errors.Is(err, errRestarts) {
		t.Errorf("subsampled: got %v", err)
	}
}

func FuzzJPEGSegments(f *testing.F) {
	f.Add(grayProgressive("\x22", "\x03"))
	f.Fuzz(func(t *testing.T, data []byte) {
		for marker, found := range jpegSegments(data) {
			if !bytes.Equal(found, segment(marker, string(found[contentsAt:]))) {
				t.Errorf("%x is no segment", found)
			}
		}
	})
}
