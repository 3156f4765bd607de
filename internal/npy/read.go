// Package npy reads and writes NumPy's .npy and .npz files a piece at a time.
package npy

import (
	"fmt"
	"io"
	"runtime"
	"slices"
	"sync"

	"kiln/internal/cltype"
)

const (
	// chunkBytes is large enough to hide the cost of a transfer and small enough to stay in cache.
	chunkBytes = 4 << 20
	maxWorkers = 8
)

// Reader is an array whose header has been read.
type Reader struct {
	Type  *cltype.Type
	Shape []int

	header  header
	data    io.Reader
	stored  *layout   // one element of Type, as the file has it
	convert converter // nil if the file's bytes serve as they are
}

// NewReader reads the header of an array that takes size bytes.
//
// With a nil type, elements keep the file's own. Otherwise they are converted,
// and a vector or array type takes up the last dimensions.
func NewReader(r io.Reader, size int64, t *cltype.Type) (*Reader, error) {
	h, err := readHeader(r, size)
	if err != nil {
		return nil, err
	}
	if t == nil {
		if t, err = h.item.naturalType(); err != nil {
			return nil, fmt.Errorf("%w; a struct given as the type loads only the fields that it names", err)
		}
	}
	reader := &Reader{Type: t, Shape: h.shape, header: h, data: r, stored: h.item}
	wanted := layoutOf(t, false)
	if err := reader.absorbDimensions(wanted); err != nil {
		return nil, err
	}
	if !sameBytes(wanted, reader.stored) {
		reader.convert, err = newConverter(wanted, reader.stored)
	}
	return reader, err
}

func (r *Reader) absorbDimensions(wanted *layout) error {
	lengths, _ := wanted.dimensions()
	own, _ := r.stored.dimensions()
	lengths = lengths[:max(0, len(lengths)-len(own))]
	kept := len(r.Shape) - len(lengths)
	if kept < 0 || !slices.Equal(r.Shape[kept:], lengths) {
		return fmt.Errorf("%s needs a shape that ends in %s, not %s", r.Type.Name, formatShape(lengths), formatShape(r.Shape))
	}
	r.Shape = r.Shape[:kept]
	for _, length := range slices.Backward(lengths) {
		r.stored = arrayLayout(r.stored, length)
	}
	return nil
}

// Each passes all the elements to use, in C order and in pieces, with each piece's offset in bytes.
// Other goroutines prepare the next pieces meanwhile. Only Fortran order needs the whole array in memory.
func (r *Reader) Each(use func(piece []byte, offset int) error) error {
	count := product(r.Shape)
	if count == 0 {
		return nil
	}
	fetch, workers, err := r.source()
	if err != nil {
		return err
	}
	perPiece := min(count, max(1, chunkBytes/max(r.Type.Size, r.stored.size)))
	pieces := (count + perPiece - 1) / perPiece
	stop := make(chan struct{})
	var group sync.WaitGroup
	defer group.Wait()
	defer close(stop)

	lanes := make([]chan piece, min(workers, pieces))
	for lane := range lanes {
		lanes[lane] = make(chan piece)
		group.Go(func() {
			// The receiver is done with one slot by the time that it takes the other.
			var slots [2]slot
			for i, turn := lane, 0; i < pieces; i, turn = i+len(lanes), 1-turn {
				select {
				case lanes[lane] <- r.prepare(&slots[turn], fetch, i*perPiece, min(perPiece, count-i*perPiece)):
				case <-stop:
					return
				}
			}
		})
	}
	for i := range pieces {
		next := <-lanes[i%len(lanes)]
		if next.err != nil {
			return next.err
		}
		if err := use(next.data, i*perPiece*r.Type.Size); err != nil {
			return err
		}
	}
	return nil
}

type piece struct {
	data []byte
	err  error
}

// slot is the memory of one piece. Later pieces are never larger than the first.
type slot struct{ stored, converted []byte }

// fetcher fills into with the stored bytes, in C order, from an offset on.
type fetcher func(into []byte, offset int) error

func (r *Reader) prepare(s *slot, fetch fetcher, first, count int) piece {
	if s.stored == nil {
		s.stored = make([]byte, count*r.stored.size)
	}
	stored := s.stored[:count*r.stored.size]
	if err := fetch(stored, first*r.stored.size); err != nil || r.convert == nil {
		return piece{data: stored, err: err}
	}
	if s.converted == nil {
		s.converted = make([]byte, count*r.Type.Size)
	}
	err := r.convert(run{dst: s.converted, src: stored, dstStep: r.Type.Size, srcStep: r.stored.size, count: count})
	return piece{data: s.converted[:count*r.Type.Size], err: err}
}

// source returns how to get at the data, and how many goroutines may do so at once.
func (r *Reader) source() (fetch fetcher, workers int, err error) {
	h := &r.header
	workers = min(maxWorkers, runtime.GOMAXPROCS(0))
	if h.fortran && len(h.shape) > 1 {
		whole := make([]byte, product(h.shape)*h.item.size)
		return fortranOrder{data: whole, shape: h.shape, itemSize: h.item.size}.fetch, workers, readFull(r.data, whole)
	}
	if file, ok := r.data.(io.ReaderAt); ok {
		return func(into []byte, offset int) error {
			return readFull(io.NewSectionReader(file, h.size+int64(offset), int64(len(into))), into)
		}, workers, nil
	}
	return func(into []byte, _ int) error { return readFull(r.data, into) }, 1, nil
}
