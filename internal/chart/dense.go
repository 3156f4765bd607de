package chart

import (
	"image"
	"math"
	"math/bits"
	"slices"
)

// layer returns a picture of an area in one colour, with an opacity for each pixel.
func layer(area box, p paint, opacities []byte) *image.NRGBA {
	picture := image.NewNRGBA(image.Rect(0, 0, int(area.width()), int(area.height())))
	for i, opacity := range opacities {
		pixel := picture.Pix[4*i:][:4]
		pixel[0], pixel[1], pixel[2], pixel[3] = p.color.R, p.color.G, p.color.B, opacity
	}
	return picture
}

// cloud gathers dots, or once there are too many to tell apart, counts them in each pixel.
type cloud struct {
	area    box
	centres []point
	counts  []uint32
}

func newCloud(area box) *cloud { return &cloud{area: area} }

func (d *cloud) add(at point) {
	const mostDots = 5000
	if !d.area.contains(at) {
		return
	}
	if d.counts != nil {
		width, height := int(d.area.width()), int(d.area.height())
		d.counts[min(int(at.y-d.area.top), height-1)*width+min(int(at.x-d.area.left), width-1)]++
	} else if d.centres = append(d.centres, at); len(d.centres) > mostDots {
		d.counts = make([]uint32, int(d.area.width()*d.area.height()))
		for _, earlier := range d.centres {
			d.add(earlier)
		}
	}
}

// draw shows a counted dot as a square of pixels, the stronger the more dots share them.
func (d *cloud) draw(c canvas, tips []string, radius, side float64, p paint) {
	const faintest, shades = 0.5, 7 // few shades keep a file small
	if d.counts == nil {
		if d.centres != nil {
			c.dots(d.centres, tips, radius, p)
		}
		return
	}
	width, reach := int(d.area.width()), int(side)
	sums := make([]uint32, len(d.counts))
	for i, count := range d.counts {
		for y := i/width - reach/2; count > 0 && y < i/width+reach-reach/2; y++ {
			for x := i%width - reach/2; x < i%width+reach-reach/2; x++ {
				if x >= 0 && x < width && y >= 0 && y*width < len(sums) {
					sums[y*width+x] += count
				}
			}
		}
	}
	opacities, perLog := make([]byte, len(sums)), 1/math.Log(max(float64(slices.Max(sums)), 2))
	for i, sum := range sums {
		if sum > 0 {
			share := math.Round(shades*math.Log(float64(sum))*perLog) / shades
			opacities[i] = byte(math.MaxUint8 * (faintest + (1-faintest)*share))
		}
	}
	c.picture(point{d.area.left, d.area.top}, layer(d.area, p, opacities))
}

// grid notes the cells that lines cross. A pixel has two by two, and a tile eight by eight.
type grid struct {
	area    box
	columns int // of tiles
	tiles   []uint64
}

const cellsPerPixel, tileSide = 2, 8

func newGrid(area box) *grid {
	tiles := func(pixels float64) int { return int(pixels)*cellsPerPixel/tileSide + 2 }
	return &grid{area, tiles(area.width()), make([]uint64, tiles(area.width())*tiles(area.height()))}
}

// mark walks a segment in fixed point. It strides over full tiles, which bounds the time that a tangle takes.
func (g *grid) mark(a, b point) {
	const fraction = 32
	fixed := func(pixels float64) int { return int(pixels * cellsPerPixel * (1 << fraction)) }
	x, y, dx, dy := fixed(a.x-g.area.left), fixed(a.y-g.area.top), fixed(b.x-a.x), fixed(b.y-a.y)
	steps := max(dx, -dx, dy, -dy)>>fraction + 1
	dx, dy = dx/steps, dy/steps
	for steps >= 0 {
		cellX, cellY := uint(max(x, 0)>>fraction), uint(max(y, 0)>>fraction)
		stride, tile := tileSide, &g.tiles[int(cellY/tileSide)*g.columns+int(cellX/tileSide)]
		if *tile != math.MaxUint64 {
			stride, *tile = 1, *tile|1<<(cellY%tileSide*tileSide+cellX%tileSide)
		} else if steps > 0 && steps < stride {
			stride = steps
		}
		x, y, steps = x+stride*dx, y+stride*dy, steps-stride
	}
}

// opacities spreads each cell over its pixel and the three nearest, so that a line is a pixel and a half wide.
func (g *grid) opacities() []byte {
	const share = math.MaxUint8/12 + 1
	width, height := int(g.area.width()), int(g.area.height())
	opacities := make([]byte, width*height)
	darken := func(x, y, shares int) {
		if x >= 0 && x < width && y >= 0 && y < height {
			opacities[y*width+x] = byte(min(int(opacities[y*width+x])+shares*share, math.MaxUint8))
		}
	}
	for i, tile := range g.tiles {
		for ; tile != 0; tile &= tile - 1 {
			bit := bits.TrailingZeros64(tile)
			cellX, cellY := i%g.columns*tileSide+bit%tileSide, i/g.columns*tileSide+bit/tileSide
			x, y := cellX/cellsPerPixel, cellY/cellsPerPixel
			besideX, besideY := x+2*(cellX%2)-1, y+2*(cellY%2)-1
			darken(x, y, 4)
			darken(besideX, y, 2)
			darken(x, besideY, 2)
			darken(besideX, besideY, 1)
		}
	}
	return opacities
}
