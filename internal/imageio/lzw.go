package imageio

import "encoding/binary"

// compress/lzw cannot share one stream among goroutines.

const (
	clearCode, endCode, lastCode = 256, 257, 4095
	firstCodeWidth               = 9
)

// codeWriter packs codes from the lowest bit up.
type codeWriter struct {
	out           []byte
	pending       uint64
	filled, width uint
}

func (w *codeWriter) put(code uint32) {
	w.pending |= uint64(code) << w.filled
	if w.filled += w.width; w.filled >= 32 {
		w.out = binary.LittleEndian.AppendUint32(w.out, uint32(w.pending))
		w.pending, w.filled = w.pending>>32, w.filled-32
	}
}

func (w *codeWriter) clear() {
	w.put(clearCode)
	w.width = firstCodeWidth
}

// lzwBand compresses a part of a GIF's pixels. One that is not the last ends with
// as many clear codes as fill its last byte, so that the parts can be joined.
func lzwBand(pix []byte, isFirst, isLast bool) []byte {
	const slotBits, codeBits, spread = 14, 12, 0x9e3779b1
	var slots [1 << slotBits]uint32 // a string's prefix and last byte, above its code
	w := codeWriter{out: make([]byte, 0, len(pix)), width: firstCodeWidth}
	if isFirst {
		w.clear()
	}
	prefix, newest := uint32(pix[0]), uint32(endCode)
	finishString := func() {
		w.put(prefix)
		if newest++; newest == 1<<w.width {
			w.width++
		}
	}
	for _, next := range pix[1:] {
		key := prefix<<8 | uint32(next)
		slot := key * spread >> (32 - slotBits)
		for slots[slot] != 0 && slots[slot]>>codeBits != key {
			slot = (slot + 1) % (1 << slotBits)
		}
		if entry := slots[slot]; entry != 0 {
			prefix = entry % (1 << codeBits)
			continue
		}
		finishString()
		if slots[slot], prefix = key<<codeBits|newest, uint32(next); newest == lastCode {
			w.clear()
			clear(slots[:])
			newest = endCode
		}
	}
	if finishString(); isLast {
		w.put(endCode)
	} else {
		for w.clear(); w.filled%8 != 0; {
			w.clear()
		}
	}
	return binary.LittleEndian.AppendUint32(w.out, uint32(w.pending))[:len(w.out)+int(w.filled+7)/8]
}
