package imageio

import (
	"cmp"
	"encoding/binary"
	"image/color"
	"math"
	"slices"
)

// gif is the GIF89a format. image/gif needs all frames at once.
type gif struct{ Playback }

const gifColors = 256

func shorts(values ...int) (data []byte) {
	for _, value := range values {
		data = binary.LittleEndian.AppendUint16(data, uint16(value))
	}
	return data
}

func (g gif) header(first frame) []byte {
	const eightBitColor = 0x70
	data := slices.Concat([]byte("GIF89a"), shorts(first.width, first.height), []byte{eightBitColor, 0, 0})
	if g.Loop {
		data = append(data, "\x21\xff\x0bNETSCAPE2.0\x03\x01\x00\x00\x00"...)
	}
	return data
}

func (gif) count(int) (offset int, data []byte) { return 0, nil }

func (g gif) frame(index int, f frame) []byte {
	const ownTableOf256, codeBits, blockLength = 0x87, 8, 255
	if f.palette == nil {
		f = indexed(f)
	}
	// Delays are whole hundredths of a second. Rounding each frame's start keeps the rate on average.
	start := func(index int) int { return int(math.Round(100 * float64(index) / g.FPS)) }
	table := make([]byte, 3*gifColors)
	copy(table, triples(f.palette))
	data := slices.Concat([]byte("\x21\xf9\x04\x00"), shorts(start(index+1)-start(index), 0),
		[]byte{','}, shorts(0, 0, f.width, f.height), []byte{ownTableOf256}, table, []byte{codeBits})
	packed := slices.Concat(inBands(len(f.pix), 1, func(from, to int) []byte { return lzwBand(f.pix[from:to], from == 0, to == len(f.pix)) })...)
	data = slices.Grow(data, len(packed)+len(packed)/blockLength+3)
	for block := range slices.Chunk(packed, blockLength) {
		data = append(append(data, byte(len(block))), block...)
	}
	return append(data, 0)
}

func (gif) trailer() []byte { return []byte{';'} }

// bin sums the pixels whose channels agree in their top six bits.
type bin struct {
	key, count int
	sums       [3]int
}

func binKey(pixel []byte) int { return int(pixel[0]>>2)<<12 | int(pixel[1]>>2)<<6 | int(pixel[2]>>2) }

func (b bin) mean(channel int) float64 { return float64(b.sums[channel]) / float64(b.count) }

// cluster is the bins that share a palette entry.
type cluster struct {
	bins  []bin
	total bin
	// widest is the channel in which the pixels lie furthest from their mean, and spread their squared distance.
	widest int
	spread float64
}

func newCluster(bins []bin) cluster {
	c := cluster{bins: bins}
	for _, b := range bins {
		c.total.count += b.count
		for channel, sum := range b.sums {
			c.total.sums[channel] += sum
		}
	}
	for channel := range c.total.sums {
		mean, spread := c.total.mean(channel), 0.0
		for _, b := range bins {
			spread += float64(b.count) * (b.mean(channel) - mean) * (b.mean(channel) - mean)
		}
		if spread > c.spread {
			c.widest, c.spread = channel, spread
		}
	}
	return c
}

func (c cluster) split() (darker, lighter cluster) {
	mean, below := c.total.mean(c.widest), 0
	for i, b := range c.bins {
		if b.mean(c.widest) < mean {
			c.bins[i], c.bins[below] = c.bins[below], b
			below++
		}
	}
	below = min(max(below, 1), len(c.bins)-1)
	return newCluster(c.bins[:below]), newCluster(c.bins[below:])
}

// indexed finds a palette for a picture, by splitting the cluster that fits worst until there are enough.
func indexed(f frame) frame {
	var bins []bin
	slots := make([]int32, 1<<18) // by key: one more than the place in bins, and later the palette index
	for pixel := range slices.Chunk(f.pix, 4) {
		key := binKey(pixel)
		if slots[key] == 0 {
			bins = append(bins, bin{key: key})
			slots[key] = int32(len(bins))
		}
		b := &bins[slots[key]-1]
		b.count++
		b.sums[0] += int(pixel[0])
		b.sums[1] += int(pixel[1])
		b.sums[2] += int(pixel[2])
	}
	clusters := []cluster{newCluster(bins)}
	for len(clusters) < min(gifColors, len(bins)) {
		slices.SortFunc(clusters, func(a, b cluster) int { return cmp.Compare(b.spread, a.spread) })
		darker, lighter := clusters[0].split()
		clusters = append(clusters[1:], darker, lighter)
	}
	out := frame{width: f.width, height: f.height, pix: make([]byte, len(f.pix)/4)}
	for i, c := range clusters {
		level := func(channel int) byte { return byte(math.Round(c.total.mean(channel))) }
		out.palette = append(out.palette, color.NRGBA{R: level(0), G: level(1), B: level(2), A: math.MaxUint8})
		for _, b := range c.bins {
			slots[b.key] = int32(i)
		}
	}
	for i := range out.pix {
		out.pix[i] = byte(slots[binKey(f.pix[4*i:])])
	}
	return out
}
