package npy

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"math/big"
	"strconv"
	"strings"

	"golang.org/x/text/encoding/charmap"
)

// Limits on a header.
const (
	MaxHeaderBytes = 1 << 20
	maxDimensions  = 64
)

const (
	magic = "\x93NUMPY"
	// dataAlignment divides the size of a header as written.
	dataAlignment = 64
)

type header struct {
	item    *layout
	shape   []int
	fortran bool
	size    int64 // of the header itself
}

// readHeader reads the header of an array of size bytes, and checks that the data it promises is there.
func readHeader(r io.Reader, size int64) (h header, err error) {
	text, headerSize, err := readHeaderText(r)
	if err != nil {
		return h, err
	}
	h.size = headerSize
	literal, err := parseLiteral(text)
	if err != nil {
		return h, fmt.Errorf("the header is damaged: %w", err)
	}
	entries, _ := literal.(map[string]any)
	if h.item, err = parseDescr(entries["descr"]); err != nil {
		return h, err
	} else if h.item.foreign != nil {
		return h, h.item.foreign
	}
	if h.shape, err = parseShape(entries["shape"]); err != nil {
		return h, err
	}
	var ok bool
	if h.fortran, ok = entries["fortran_order"].(bool); !ok {
		return h, errors.New("the header has no fortran_order")
	}
	claimed := big.NewInt(int64(h.item.size))
	for _, length := range h.shape {
		claimed.Mul(claimed, big.NewInt(int64(length)))
	}
	if claimed.Cmp(big.NewInt(size-h.size)) > 0 {
		return h, fmt.Errorf("the header claims %d bytes of data for shape %s, but the file has only %d; it is truncated or damaged",
			claimed, formatShape(h.shape), size-h.size)
	}
	return h, nil
}

func readHeaderText(r io.Reader) (text string, size int64, err error) {
	start := make([]byte, len(magic)+2)
	_, err = io.ReadFull(r, start)
	switch {
	case strings.HasPrefix(string(start), "PK"):
		return "", 0, errors.New("it is a zip archive, not a .npy file; use loadNpz")
	case err != nil && !isCutShort(err):
		return "", 0, err
	case !strings.HasPrefix(string(start), magic):
		return "", 0, errors.New(`it is not a .npy file: it does not start with "\x93NUMPY"`)
	}
	version, lengthSize := start[len(magic)], 4
	if version == 1 {
		lengthSize = 2
	}
	var encodedLength [4]byte
	if err := readFull(r, encodedLength[:lengthSize]); err != nil {
		return "", 0, err
	}
	length := binary.LittleEndian.Uint32(encodedLength[:])
	if version < 1 || version > 3 {
		return "", 0, fmt.Errorf("it has format version %d, and only 1 to 3 are known", version)
	}
	if length > MaxHeaderBytes {
		return "", 0, fmt.Errorf("the header claims to take %d bytes, past the limit of %d", length, MaxHeaderBytes)
	}
	raw := make([]byte, length)
	if err = readFull(r, raw); err == nil && version < 3 {
		raw, err = charmap.ISO8859_1.NewDecoder().Bytes(raw)
	}
	return string(raw), int64(len(start)+lengthSize) + int64(length), err
}

func isCutShort(err error) bool { return errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) }

func readFull(r io.Reader, into []byte) error {
	_, err := io.ReadFull(r, into)
	if isCutShort(err) {
		return errors.New("the file is truncated")
	}
	return err
}

func parseShape(value any) ([]int, error) {
	items, ok := value.([]any)
	if len(items) > maxDimensions {
		return nil, fmt.Errorf("the shape has %d dimensions, past the limit of %d", len(items), maxDimensions)
	}
	shape := make([]int, len(items))
	for i := 0; ok && i < len(items); i++ {
		shape[i], ok = items[i].(int)
	}
	if !ok {
		return nil, errors.New("the header's shape is not a tuple of sizes")
	}
	return shape, nil
}

func formatShape(shape []int) string {
	lengths := make([]string, len(shape))
	for i, length := range shape {
		lengths[i] = strconv.Itoa(length)
	}
	if len(shape) == 1 {
		return "(" + lengths[0] + ",)"
	}
	return "(" + strings.Join(lengths, ", ") + ")"
}

// encodeHeader uses format 1.0 unless the header is too long for it.
func encodeHeader(descr string, shape []int) []byte {
	text := fmt.Sprintf("{'descr': %s, 'fortran_order': False, 'shape': %s, }", descr, formatShape(shape))
	version, lengthSize := byte(1), 2
	if len(text)+dataAlignment > math.MaxUint16 {
		version, lengthSize = 2, 4
	}
	start := append([]byte(magic), version, 0)
	unpadded := len(start) + lengthSize + len(text) + len("\n")
	text += strings.Repeat(" ", -unpadded&(dataAlignment-1)) + "\n"
	length := binary.LittleEndian.AppendUint32(nil, uint32(len(text)))
	return append(append(start, length[:lengthSize]...), text...)
}

func product(shape []int) int {
	count := 1
	for _, length := range shape {
		count *= length
	}
	return count
}
