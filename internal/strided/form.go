package strided

import (
	_ "embed"
	"encoding/binary"
	"fmt"
	"math/bits"
	"strings"
)

// Form is all that a kernel's code needs to know of a walk. The rest is in its arguments.
type Form struct{ Views, Axes int }

// Form returns the form that serves the walk and its pieces. Nearly all walks have the smallest.
func (w Walk) Form() Form {
	form := Form{len(w.Views), 6}
	if form.Views > 8 {
		form.Axes = 4 // arguments have little room
	}
	for form.Axes < len(w.Shape) {
		form.Axes *= 2
	}
	return form
}

// ChunkBytes is the size of each argument that carries a part of a walk.
const ChunkBytes = 64

// Chunks is the number of those arguments. A struct would take one, but a second build to learn its layout.
func (f Form) Chunks() int {
	words := 2*f.Views + 2 + f.Views + (f.Axes-1)*(3+f.Views)
	return (4*words + ChunkBytes - 1) / ChunkBytes
}

//go:embed walk.cl
var walkSource string

// Source returns walk.cl for the form. GROUP and LOCATED must be defined before it.
func (f Form) Source() string {
	names := make([]string, f.Chunks())
	for i := range names {
		names[i] = fmt.Sprint("chunk", i)
	}
	return fmt.Sprintf("#define VIEWS %d\n#define INNER_AXES %d\n#define CHUNK_COUNT %d\n#define CHUNKS %s\n#define WALK_PARAMS uint16 %s\n%s",
		f.Views, f.Axes-1, len(names), strings.Join(names, ", "), strings.Join(names, ", uint16 "), walkSource)
}

// Encode returns the chunks of one of a walk's pieces, end to end, as walk.cl's Walk lays them out.
func (f Form) Encode(w Walk) []byte {
	data := make([]byte, 0, f.Chunks()*ChunkBytes)
	put := func(words ...int) {
		for _, word := range words {
			data = binary.LittleEndian.AppendUint32(data, uint32(word))
		}
	}
	putStrides := func(axis int) {
		for _, view := range w.Views {
			if axis < 0 {
				put(0)
			} else {
				put(view.Strides[axis])
			}
		}
	}
	for _, view := range w.Views {
		put(view.Start, view.Start>>32)
	}
	// There is always a row, and an axis outside it. Either may have one element.
	outer := min(0, len(w.Shape)-2)
	put(w.Count(), len(w.Shape)-1-outer)
	putStrides(outer)
	for axis := len(w.Shape) - 1; axis > outer; axis-- {
		size := 1
		if axis >= 0 {
			size = w.Shape[axis]
		}
		// Granlund and Montgomery's division by a constant.
		shift := bits.Len(uint(size - 1))
		put(size, (1<<shift-size)<<32/size+1, shift)
		putStrides(axis)
	}
	return data[:cap(data)]
}
