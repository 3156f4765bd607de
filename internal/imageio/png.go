package imageio

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"image"
	"image/color"
	"math"
	"math/big"
	"slices"
	"sync"

	"github.com/klauspost/compress/zlib"
)

// image/png cannot write animations, chooses each picture's colour type anew, and is several times slower.

const pngSignature = "\x89PNG\r\n\x1a\n"

// frame is a picture of palette indices or, if it has no palette, of 8-bit RGBA.
type frame struct {
	width, height int
	pix           []byte
	palette       color.Palette
}

func colorFrame(picture *image.NRGBA) frame {
	return frame{width: picture.Rect.Dx(), height: picture.Rect.Dy(), pix: picture.Pix}
}

// PNG returns the file for a picture that is no part of a larger one.
func PNG(picture *image.NRGBA) []byte {
	f := colorFrame(picture)
	return slices.Concat(pngHeader(f), pngPalette(f), chunk("IDAT", deflate(f)), chunk("IEND"))
}

// chunk joins fields of fixed size, and slices of them, into a PNG chunk.
func chunk(name string, fields ...any) []byte {
	data := append(make([]byte, 4), name...)
	for _, field := range fields {
		data, _ = binary.Append(data, binary.BigEndian, field)
	}
	binary.BigEndian.PutUint32(data, uint32(len(data)-8))
	return binary.BigEndian.AppendUint32(data, crc32.ChecksumIEEE(data[4:]))
}

func pngHeader(f frame) []byte {
	const depth, indexed, withAlpha = 8, 3, 6
	colorType := byte(withAlpha)
	if f.palette != nil {
		colorType = indexed
	}
	return append([]byte(pngSignature), chunk("IHDR", uint32(f.width), uint32(f.height), []byte{depth, colorType, 0, 0, 0})...)
}

func pngPalette(f frame) []byte {
	if f.palette == nil {
		return nil
	}
	return chunk("PLTE", triples(f.palette))
}

func triples(palette color.Palette) (rgb []byte) {
	for _, entry := range palette {
		c := color.NRGBAModel.Convert(entry).(color.NRGBA)
		rgb = append(rgb, c.R, c.G, c.B)
	}
	return rgb
}

var compressors = sync.Pool{New: func() any {
	w, _ := zlib.NewWriterLevel(nil, 2)
	return w
}}

// deflate compresses each row's difference from the row above.
func deflate(f frame) []byte {
	const filterUp = 2
	var out bytes.Buffer
	w := compressors.Get().(*zlib.Writer)
	defer compressors.Put(w)
	w.Reset(&out)
	length := len(f.pix) / f.height
	above, filtered := make([]byte, length), make([]byte, 1+length)
	filtered[0] = filterUp
	for row := range slices.Chunk(f.pix, length) {
		subtract(filtered[1:], row, above)
		_, _ = w.Write(filtered) // a bytes.Buffer takes all
		above = row
	}
	_ = w.Close()
	return out.Bytes()
}

// subtract takes eight bytes at a time. Setting their top bits keeps a borrow from reaching the next.
func subtract(difference, a, b []byte) {
	const tops = 0x8080808080808080
	i := 0
	for ; i+8 <= len(a); i += 8 {
		x, y := binary.LittleEndian.Uint64(a[i:]), binary.LittleEndian.Uint64(b[i:])
		binary.LittleEndian.PutUint64(difference[i:], ((x|tops)-(y&^tops))^((x^^y)&tops))
	}
	for ; i < len(a); i++ {
		difference[i] = a[i] - b[i]
	}
}

// apng is the animated PNG format.
type apng struct{ Playback }

func (a apng) header(first frame) []byte {
	_, control := a.count(1)
	return slices.Concat(pngHeader(first), control, pngPalette(first))
}

func (a apng) count(frames int) (offset int, data []byte) {
	plays := uint32(1)
	if a.Loop {
		plays = 0
	}
	return len(pngHeader(frame{})), chunk("acTL", uint32(frames), plays)
}

func (a apng) frame(index int, f frame) []byte {
	const ticks = 600 // keeps both parts of the delay within 16 bits
	delay := big.NewRat(ticks, int64(math.Round(a.FPS*ticks)))
	// The first frame's data has no sequence number. The zeros are a frame's place, and that it replaces the last.
	control := chunk("fcTL", uint32(max(2*index-1, 0)), []uint32{uint32(f.width), uint32(f.height), 0, 0},
		[]uint16{uint16(delay.Num().Int64()), uint16(delay.Denom().Int64()), 0})
	if index == 0 {
		return append(control, chunk("IDAT", deflate(f))...)
	}
	return append(control, chunk("fdAT", uint32(2*index), deflate(f))...)
}

func (apng) trailer() []byte { return chunk("IEND") }
