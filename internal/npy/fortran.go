package npy

// tileColumns is how many cache lines of the source a row of a tile touches.
const tileColumns = 64

// fortranOrder is an array whose first index varies fastest. It is read as a
// matrix: a row for each first index, and a column for each choice of the others.
type fortranOrder struct {
	data     []byte
	shape    []int
	itemSize int
}

func (f fortranOrder) fetch(into []byte, offset int) error {
	width := product(f.shape[1:])
	for item := offset / f.itemSize; len(into) > 0; {
		row, column, left := item/width, item%width, len(into)/f.itemSize
		rows, columns := 1, min(width-column, left)
		if columns == width {
			rows = left / width
		}
		f.gather(into, row, column, rows, columns)
		item, into = item+rows*columns, into[rows*columns*f.itemSize:]
	}
	return nil
}

// gather copies a rectangle in tiles, so that neighbouring rows share what was fetched.
func (f fortranOrder) gather(into []byte, firstRow, firstColumn, rows, columns int) {
	var starts [tileColumns]int
	for done := 0; done < columns; done += tileColumns {
		tile := starts[:min(tileColumns, columns-done)]
		for i := range tile {
			tile[i] = (f.columnStart(firstColumn+done+i) + firstRow) * f.itemSize
		}
		for row := range rows {
			dst, src := into[(row*columns+done)*f.itemSize:], f.data[row*f.itemSize:]
			for i, start := range tile {
				copyItem(dst[i*f.itemSize:], src[start:], f.itemSize)
			}
		}
	}
}

// columnStart returns the item at which a column is stored.
func (f fortranOrder) columnStart(column int) int {
	stored := 0
	for axis := len(f.shape) - 1; axis > 1; axis-- {
		stored = (stored + column%f.shape[axis]) * f.shape[axis-1]
		column /= f.shape[axis]
	}
	return (stored + column) * f.shape[0]
}
