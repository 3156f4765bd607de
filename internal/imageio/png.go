package imageio

import (
	"bytes"
	"encoding/binary"
	"hash/adler32"
	"hash/crc32"
	"image"
	"image/color"
	"math"
	"math/big"
	"slices"
	"sync"

	"github.com/klauspost/compress/flate"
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
	w, _ := flate.NewWriter(nil, 2)
	return w
}}

// deflate returns a zlib stream of each row's difference from the row above.
func deflate(f frame) []byte {
	const filterUp, zlibHeader = 2, "\x78\x01"
	type band struct {
		packed bytes.Buffer
		sum    uint32
		length int
	}
	length := len(f.pix) / f.height
	bands := inBands(f.height, length, func(from, to int) (b band) {
		w, sum := compressors.Get().(*flate.Writer), adler32.New()
		defer compressors.Put(w)
		w.Reset(&b.packed)
		above, filtered := make([]byte, length), make([]byte, 1+length)
		if filtered[0] = filterUp; from > 0 {
			above = f.pix[(from-1)*length:]
		}
		for row := range slices.Chunk(f.pix[from*length:to*length], length) {
			subtract(filtered[1:], row, above)
			_, _ = w.Write(filtered) // a bytes.Buffer takes all
			_, _ = sum.Write(filtered)
			above = row
		}
		if to < f.height {
			_ = w.Flush() // ends on a whole byte, where the next band can follow
		} else {
			_ = w.Close()
		}
		b.sum, b.length = sum.Sum32(), (to-from)*len(filtered)
		return b
	})
	out, sum := []byte(zlibHeader), uint32(1)
	for _, b := range bands {
		out, sum = append(out, b.packed.Bytes()...), joinAdler(sum, b.sum, b.length)
	}
	return binary.BigEndian.AppendUint32(out, sum)
}

// joinAdler returns the Adler-32 checksum of two pieces of data from their own.
func joinAdler(first, second uint32, secondLength int) uint32 {
	const modulus = 65521
	carried := int(first&0xffff) + modulus - 1 // the sum of the first piece's bytes
	low, high := carried+int(second&0xffff), int(first>>16)+int(second>>16)+secondLength*carried
	return uint32(high%modulus<<16 | low%modulus)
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
