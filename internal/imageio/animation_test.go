package imageio

import (
	"bytes"
	"compress/lzw"
	"encoding/binary"
	"errors"
	"image"
	"image/color"
	stdgif "image/gif"
	"image/png"
	"io"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"kiln/internal/cltype"
)

// disk is a file that keeps what it held after each write, and can fill up.
type disk struct {
	data    []byte
	history [][]byte
	room    int
}

var errFull = errors.New("the disk is full")

func (d *disk) WriteAt(data []byte, offset int64) (n int, err error) {
	if n = min(len(data), d.room-int(offset)); n < len(data) {
		err = errFull
	}
	d.data = append(d.data, make([]byte, max(int(offset)+n-len(d.data), 0))...)
	copy(d.data[offset:], data[:n])
	d.history = append(d.history, slices.Clone(d.data))
	return n, err
}

func (d *disk) Truncate(size int64) error { d.data = d.data[:size]; return nil }
func (d *disk) Sync() error               { return nil }
func (d *disk) Close() error              { return nil }

func animate(t *testing.T, name string) (*Animation, *disk) {
	t.Helper()
	d := &disk{room: 1 << 20}
	a, err := NewAnimation(name, Playback{FPS: 30, Loop: true}, func(start []byte) (GrowingFile, error) {
		_, err := d.WriteAt(start, 0)
		return d, err
	})
	if err != nil {
		t.Fatal(err)
	}
	return a, d
}

// play returns the frames that a file announces, and how many seconds they take.
func play(t *testing.T, file []byte) (frames []image.Image, seconds float64) {
	t.Helper()
	if file[0] == 'G' {
		all, err := stdgif.DecodeAll(bytes.NewReader(file))
		if err != nil {
			t.Fatal(err)
		}
		for i, f := range all.Image {
			frames, seconds = append(frames, f), seconds+float64(all.Delay[i])/100
		}
		return frames, seconds
	}
	still, announced, sequence := []byte(pngSignature), 0, uint32(0)
	for rest := file[len(still):]; string(rest[4:8]) != "IEND"; {
		length := binary.BigEndian.Uint32(rest)
		name, data, whole := string(rest[4:8]), rest[8:8+length], rest[:12+length]
		if rest = rest[len(whole):]; !bytes.Equal(whole, chunk(name, data)) {
			t.Fatalf("%s is damaged", name)
		}
		if name == "fcTL" || name == "fdAT" {
			if binary.BigEndian.Uint32(data) != sequence {
				t.Fatalf("%s is out of sequence", name)
			}
			data, sequence = data[4:], sequence+1
		}
		switch name {
		case "acTL":
			announced = int(binary.BigEndian.Uint32(data))
		case "fcTL":
			seconds += float64(binary.BigEndian.Uint16(data[16:])) / float64(binary.BigEndian.Uint16(data[18:]))
		case "IDAT", "fdAT":
			f, err := png.Decode(bytes.NewReader(slices.Concat(still, chunk("IDAT", data), chunk("IEND"))))
			if err != nil {
				t.Fatal(err)
			}
			frames = append(frames, f)
		default:
			still = append(still, whole...)
		}
	}
	return frames[:announced], seconds
}

// blotches has random pixels in a few colours.
func blotches(seed uint64) *image.NRGBA {
	picture, random := image.NewNRGBA(image.Rect(0, 0, 37, 11)), rand.New(rand.NewPCG(seed, 0))
	for pixel := range slices.Chunk(picture.Pix, 4) {
		copy(pixel, []byte{byte(51 * random.IntN(6)), byte(51 * random.IntN(6)), byte(51 * random.IntN(6)), 255})
	}
	return picture
}

func checkFrames(t *testing.T, frames []image.Image) {
	t.Helper()
	for i, f := range frames {
		want := blotches(uint64(i))
		for at := range 37 * 11 {
			if got := color.NRGBAModel.Convert(f.At(at%37, at/37)); got != want.At(at%37, at/37) {
				t.Fatalf("frame %d has %v at %d", i, got, at)
			}
		}
	}
}

func TestAnimationPlaysAfterEveryWrite(t *testing.T) {
	for _, name := range []string{"a.png", "a.GIF"} {
		a, d := animate(t, name)
		for i := range 6 {
			if err := a.Add(blotches(uint64(i))); err != nil {
				t.Fatal(err)
			}
			if frames, _ := play(t, d.data); len(frames) != i+1 {
				t.Fatalf("%s has %d frames of %d", name, len(frames), i+1)
			}
		}
		for _, file := range d.history {
			frames, _ := play(t, file)
			checkFrames(t, frames)
		}
		if _, seconds := play(t, d.data); seconds < 0.1999 || seconds > 0.2001 {
			t.Errorf("%s takes %g s", name, seconds)
		}
		before := slices.Clone(d.data)
		d.room = len(before) + 50
		if err := a.Add(blotches(6)); !errors.Is(err, errFull) || !bytes.Equal(d.data, before) {
			t.Errorf("%s on a full disk: %v", name, err)
		}
		d.room = 1 << 20
		err := a.Add(blotches(6))
		frames, _ := play(t, d.data)
		if checkFrames(t, frames); err != nil || len(frames) != 7 {
			t.Errorf("%s then has %d frames: %v", name, len(frames), err)
		}
	}
}

func TestBandsJoinIntoOneStream(t *testing.T) {
	for seed := range uint64(12) {
		random := rand.New(rand.NewPCG(seed, 0))
		picture := image.NewGray(image.Rect(0, 0, 1+random.IntN(700), 1+random.IntN(700)))
		for i := range picture.Pix {
			picture.Pix[i] = byte(random.IntN(1 << (seed % 9)))
		}
		for _, name := range []string{"a.png", "a.gif"} {
			a, d := animate(t, name)
			if err := a.Add(picture); err != nil {
				t.Fatal(err)
			}
			if frames, _ := play(t, d.data); !bytes.Equal(frames[0].(*image.Paletted).Pix, picture.Pix) {
				t.Errorf("%s differs for seed %d", name, seed)
			}
		}
	}
}

// A code's width changes with the length of the data.
func TestLZWOfEveryLength(t *testing.T) {
	data := make([]byte, 4200)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	for length := 1; length < len(data); length++ {
		packed := append(lzwBand(data[:length], true, false), lzwBand(data[:length], false, true)...)
		got, err := io.ReadAll(lzw.NewReader(bytes.NewReader(packed), lzw.LSB, 8))
		if err != nil || !bytes.Equal(got, slices.Repeat(data[:length], 2)) {
			t.Fatalf("%d bytes: %v", length, err)
		}
	}
}

func TestMapsKeepTheRangeOfEarlierFrames(t *testing.T) {
	a, d := animate(t, "a.apng")
	for _, values := range [][]float64{{0, 4}, {1, 2}, {2, 8}} {
		pixels := Pixels{Width: 2, Height: 1, Scalar: cltype.Double, Order: "l", Data: cltype.Doubles(values).Data}
		if err := a.AddPixels(pixels, Style{Scale: 2}); err != nil {
			t.Fatal(err)
		}
	}
	frames, _ := play(t, d.data)
	for i, want := range [][]byte{{0, 0, 254, 254}, {64, 64, 127, 127}, {64, 64, 254, 254}} {
		if got := frames[i].(*image.Paletted).Pix; !slices.Equal(got, slices.Repeat(want, 2)) {
			t.Errorf("frame %d is %v", i, got)
		}
	}
}

func TestGIFPaletteFitsManyColours(t *testing.T) {
	picture := image.NewNRGBA(image.Rect(0, 0, 256, 256))
	for i := range 256 * 256 {
		copy(picture.Pix[4*i:], []byte{byte(i), byte(i >> 8), 90, 255})
	}
	f := indexed(colorFrame(picture))
	for i, index := range f.pix {
		c := f.palette[index].(color.NRGBA)
		if red, green := int(c.R)-i%256, int(c.G)-i/256; max(red, -red, green, -green) > 12 || c.B != 90 {
			t.Fatalf("pixel %d became %v", i, c)
		}
	}
}

func BenchmarkAnimation(b *testing.B) {
	const side = 512
	data := make([]byte, 4*side*side)
	for i := range side * side {
		_ = cltype.Float.PutFloat(data[4*i:], math.Sin(float64(i%side)/25)*math.Cos(float64(i/side)/25))
	}
	for _, name := range []string{"a.png", "a.gif"} {
		b.Run(name, func(b *testing.B) {
			path := filepath.Join(b.TempDir(), name)
			a, _ := NewAnimation(name, Playback{FPS: 25}, func([]byte) (GrowingFile, error) { return os.Create(path) })
			for b.Loop() {
				if err := a.AddPixels(Pixels{Width: side, Height: side, Scalar: cltype.Float, Order: "l", Data: data}, Style{}); err != nil {
					b.Fatal(err)
				}
			}
			_ = a.Close()
		})
	}
}
