package imageio

import (
	"bytes"
	"encoding/binary"
	"errors"
	"image"
	"io"
	"iter"

	"github.com/disintegration/imaging"
)

// Markers of ITU-T T.81, table B.1.
const (
	markerProgressiveFrame = 0xc2
	markerFirstRestart     = 0xd0
	markerEnd              = 0xd9
	markerRestartInterval  = 0xdd
	markerApplication1     = 0xe1
)

const (
	jpegStart = "\xff\xd8"
	// A segment's contents follow its marker and its length.
	contentsAt = 4
)

// image/jpeg counts a restart interval in whole MCUs, also in a scan of one component, where it is in blocks.
var errRestarts = errors.New("progressive JPEG with both restart markers and subsampled colour is not supported; " +
	"`jpegtran -copy all in.jpg > out.jpg` rewrites it without loss")

// decodeJPEG returns the picture upright.
func decodeJPEG(data []byte) (image.Image, error) {
	var exif []byte
	var subsampledProgressive, restarts bool
	for marker, segment := range jpegSegments(data) {
		switch contents := segment[contentsAt:]; marker {
		case markerApplication1:
			if exif == nil && bytes.HasPrefix(contents, []byte("Exif\x00")) {
				exif = segment
			}
		case markerProgressiveFrame:
			const componentsAt, samplingAt, oneByOne = 5, 7, 0x11
			subsampledProgressive = len(contents) > samplingAt && contents[componentsAt] > 1 && contents[samplingAt] != oneByOne
		case markerRestartInterval:
			restarts = restarts || !bytes.Equal(contents, []byte{0, 0})
		}
	}
	// imaging looks for the orientation only in the first APP1 segment, which may be XMP.
	exifFirst := io.MultiReader(bytes.NewReader(data[:len(jpegStart)]), bytes.NewReader(exif), bytes.NewReader(data[len(jpegStart):]))
	picture, err := imaging.Decode(exifFirst, imaging.AutoOrientation(true))
	if err != nil && subsampledProgressive && restarts {
		return nil, errRestarts
	}
	return picture, err
}

// jpegSegments yields each whole segment of the first picture, passing over coded data and fill bytes.
func jpegSegments(data []byte) iter.Seq2[byte, []byte] {
	return func(yield func(byte, []byte) bool) {
		for {
			at := bytes.IndexByte(data, 0xff)
			if at < 0 || len(data)-at < contentsAt || data[at+1] == markerEnd {
				return
			}
			data = data[at:]
			marker, size := data[1], 2+int(binary.BigEndian.Uint16(data[2:]))
			if marker == 0 || marker == 0xff || marker >= markerFirstRestart && marker < markerEnd {
				size = 1 // these have no length
			} else if size < contentsAt || size > len(data) || !yield(marker, data[:size]) {
				return
			}
			data = data[size:]
		}
	}
}
