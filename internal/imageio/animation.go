package imageio

import (
	"bytes"
	"errors"
	"fmt"
	"image"
	"image/color"
	"io"
	"math"
	"path/filepath"
	"slices"
	"strings"

	"github.com/disintegration/imaging"
)

// Playback says how an animation runs.
type Playback struct {
	FPS  float64
	Loop bool
}

// A file is a header, frames and a trailer.
type format interface {
	header(first frame) []byte
	frame(index int, f frame) []byte
	trailer() []byte
	// count returns the part of the header that tells the number of frames.
	count(frames int) (offset int, data []byte)
}

// GrowingFile is where an animation goes.
type GrowingFile interface {
	io.WriterAt
	io.Closer
	Truncate(size int64) error
	Sync() error
}

// Animation writes frames as they come. After each, the file is complete.
type Animation struct {
	Frames int
	Closed bool

	format  format
	maxSide int
	begin   func(start []byte) (GrowingFile, error)
	file    GrowingFile
	first   frame // without its pixels
	end     int   // where the trailer starts
	seen    [2]float64
}

// NewAnimation takes the format from the file name's extension. The first frame calls begin to make the file.
func NewAnimation(name string, playback Playback, begin func(start []byte) (GrowingFile, error)) (*Animation, error) {
	// Browsers show a frame of 10 ms or less for 100 ms.
	const slowest, fastestPNG, fastestGIF = 0.01, 90, 50
	a := &Animation{begin: begin, seen: [2]float64{math.Inf(1), math.Inf(-1)}}
	var fastest float64
	switch strings.ToLower(filepath.Ext(name)) {
	case ".png", ".apng":
		a.format, a.maxSide, fastest = apng{playback}, MaxPixels, fastestPNG
	case ".gif":
		a.format, a.maxSide, fastest = gif{playback}, math.MaxUint16, fastestGIF
	default:
		return nil, errors.New("the name must end in .png, .apng or .gif")
	}
	if !(playback.FPS >= slowest && playback.FPS <= fastest) {
		return nil, fmt.Errorf("fps is from %g to %d for PNG and to %d for GIF, the most that browsers play, not %g", slowest, fastestPNG, fastestGIF, playback.FPS)
	}
	return a, nil
}

// AddPixels adds what Encode would save, but that a map's default range covers all frames so far.
func (a *Animation) AddPixels(p Pixels, style Style) error {
	seen := a.seen
	style.seen = &seen
	picture, err := p.picture(style)
	if err == nil {
		err = a.Add(picture)
	}
	if err == nil {
		a.seen = seen
	}
	return err
}

// Add writes a frame. If that fails, the file keeps the earlier ones.
func (a *Animation) Add(picture image.Image) error {
	if a.Closed {
		return errors.New("the animation is closed")
	}
	f, err := a.fit(picture)
	if err != nil {
		return err
	}
	data := a.format.frame(a.Frames, f)
	if a.Frames > 0 {
		err = a.extend(data)
	} else {
		data = append(a.format.header(f), data...)
		if a.file, err = a.begin(append(data, a.format.trailer()...)); err == nil {
			a.first = frame{width: f.width, height: f.height, palette: f.palette}
		}
	}
	if err == nil {
		a.Frames, a.end = a.Frames+1, a.end+len(data)
	}
	return err
}

// extend writes what lies beyond the old trailer first, where no reader looks, so that a killed process leaves a file that plays.
func (a *Animation) extend(data []byte) error {
	trailer := a.format.trailer()
	write := func(offset int, data []byte) error {
		_, err := a.file.WriteAt(data, int64(offset))
		return err
	}
	err := write(a.end+len(trailer), append(data[len(trailer):], trailer...))
	if err == nil {
		err = write(a.end, data[:len(trailer)])
	}
	if err == nil {
		err = write(a.format.count(a.Frames + 1))
	}
	if err != nil {
		_, _ = write(a.end, trailer), a.file.Truncate(int64(a.end+len(trailer))) // the first failure is the one to tell
	}
	return err
}

// fit returns a picture in the form that the file holds.
func (a *Animation) fit(picture image.Image) (frame, error) {
	size := picture.Bounds().Size()
	switch {
	case a.Frames > 0 && size != a.Size():
		return frame{}, fmt.Errorf("this frame is %dx%d pixels, but the first was %dx%d", size.X, size.Y, a.first.width, a.first.height)
	case max(size.X, size.Y) > a.maxSide:
		return frame{}, fmt.Errorf("a frame's side has at most %d pixels in this format, not %d", a.maxSide, max(size.X, size.Y))
	}
	f := frame{width: size.X, height: size.Y}
	switch picture := picture.(type) {
	case *image.Paletted:
		f.pix, f.palette = picture.Pix, picture.Palette
	case *image.Gray:
		f.pix, f.palette = picture.Pix, grays()
	case *image.NRGBA:
		f = colorFrame(picture)
	default:
		f = colorFrame(imaging.Clone(picture))
	}
	// A PNG file has one palette, or none, for all its frames.
	_, isPNG := a.format.(apng)
	switch {
	case !isPNG || a.Frames == 0 || bytes.Equal(triples(f.palette), triples(a.first.palette)):
		return f, nil
	case a.first.palette == nil:
		return colorFrame(imaging.Clone(picture)), nil
	}
	return frame{}, errors.New("the first frame had one channel, and a PNG file keeps its colours for all; add the same kind of picture, or save a .gif")
}

func grays() color.Palette {
	palette := slices.Grow(color.Palette{}, math.MaxUint8+1)
	for level := range math.MaxUint8 + 1 {
		palette = append(palette, color.Gray{Y: byte(level)})
	}
	return palette
}

// Size returns that of every frame, or zero before the first.
func (a *Animation) Size() image.Point { return image.Pt(a.first.width, a.first.height) }

// Close waits until the disk has the file. Closing again does nothing.
func (a *Animation) Close() error {
	wasClosed := a.Closed
	if a.Closed = true; wasClosed || a.Frames == 0 {
		return nil
	}
	return errors.Join(a.file.Sync(), a.file.Close())
}
