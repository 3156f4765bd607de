package npy

import (
	"archive/zip"
	"errors"
	"fmt"
	"io"
	"math"
	"path"
	"strings"
	"time"

	"github.com/klauspost/compress/flate"

	"kiln/internal/cltype"
)

// MaxArrays bounds the arrays of one archive.
const MaxArrays = 1 << 16

// maxInflation is the most that deflate can expand its input.
const maxInflation = 1032

// Entry is one array of an archive.
type Entry struct {
	Name string
	file *zip.File
}

// OpenArchive lists the arrays of a .npz file. It refuses one whose directory promises more than its bytes can hold.
func OpenArchive(r io.ReaderAt, size int64) ([]Entry, error) {
	archive, err := zip.NewReader(r, size)
	if errors.Is(err, zip.ErrFormat) {
		start := make([]byte, len(magic))
		if _, err := r.ReadAt(start, 0); err == nil && string(start) == magic {
			return nil, errors.New("it holds a single array, not an archive; use loadNpy")
		}
		return nil, errors.New("it is not a .npz file, or it is truncated")
	}
	if err != nil {
		return nil, err
	}
	if len(archive.File) > MaxArrays {
		return nil, fmt.Errorf("it has %d entries, past the limit of %d", len(archive.File), MaxArrays)
	}
	archive.RegisterDecompressor(zip.Deflate, flate.NewReader)
	var entries []Entry
	seen := map[string]bool{}
	unclaimed := uint64(size)
	for _, file := range archive.File {
		name, isArray := strings.CutSuffix(file.Name, ".npy")
		// The Finder adds a "._" twin of each file to an archive.
		if !isArray || strings.HasPrefix(path.Base(name), "._") {
			continue
		}
		if file.CompressedSize64 > unclaimed || file.UncompressedSize64 > mostInflated(file) {
			return nil, fmt.Errorf("%.80q claims more data than the archive can hold", name)
		}
		if seen[name] {
			return nil, fmt.Errorf("it has two arrays named %.80q", name)
		}
		unclaimed -= file.CompressedSize64
		seen[name] = true
		entries = append(entries, Entry{Name: name, file: file})
	}
	if entries == nil && len(archive.File) > 0 {
		return nil, errors.New("it is a zip archive with no .npy file in it")
	}
	return entries, nil
}

func mostInflated(file *zip.File) uint64 {
	if file.Method == zip.Store {
		return file.CompressedSize64
	}
	return min(file.CompressedSize64, math.MaxInt64/maxInflation) * maxInflation
}

// Read passes the entry's array to use, and then checks the entry against its checksum.
func (e Entry) Read(t *cltype.Type, use func(*Reader) error) error {
	stream, err := e.file.Open()
	if err != nil {
		return err
	}
	defer func() { _ = stream.Close() }()
	reader, err := NewReader(stream, int64(e.file.UncompressedSize64), t)
	if err != nil {
		return err
	}
	if err := use(reader); err != nil {
		return err
	}
	// The checksum is compared when the end is read.
	if extra, err := io.CopyN(io.Discard, stream, 1); extra > 0 {
		return errors.New("the entry is longer than its header says")
	} else if !errors.Is(err, io.EOF) {
		return err
	}
	return nil
}

// WriteArchive saves each array under the name with the same index.
func WriteArchive(w io.Writer, names []string, arrays []Array, compress bool) error {
	if len(arrays) > MaxArrays {
		return fmt.Errorf("%d arrays are past the limit of %d", len(arrays), MaxArrays)
	}
	archive := zip.NewWriter(w)
	archive.RegisterCompressor(zip.Deflate, func(w io.Writer) (io.WriteCloser, error) { return flate.NewWriter(w, flate.BestSpeed) })
	for i, name := range names {
		// A fixed date, as NumPy has, gives the same bytes for the same arrays.
		header := &zip.FileHeader{Name: name + ".npy", Modified: time.Date(1980, time.January, 1, 0, 0, 0, 0, time.UTC)}
		if compress {
			header.Method = zip.Deflate
		}
		entry, err := archive.CreateHeader(header)
		if err == nil {
			err = Write(entry, arrays[i])
		}
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	return archive.Close()
}
