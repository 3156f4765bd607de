package search

import (
	_ "embed"
	"encoding/binary"
	"slices"

	"kiln/internal/clsource"
	"kiln/internal/cltype"
	"kiln/internal/compute"
)

//go:embed digest.cl
var digestSource string

// part is a run of bytes in a whole buffer.
type part struct {
	buffer   *compute.Buffer
	from, to int
}

// digester hashes device memory. Its digests are comparable only with each other.
type digester struct {
	device   *compute.Device
	onDevice bool
	kernel   *compute.Kernel
	chunk    []byte
}

func (d *digester) digests(parts []part) ([]uint64, error) {
	if d.onDevice && len(parts) > 0 {
		return d.digestsOnDevice(parts)
	}
	const chunkSize = 4 << 20
	digests := make([]uint64, len(parts))
	for i, p := range parts {
		var sums []byte
		for at := p.from; at < p.to; at += chunkSize {
			size := min(p.to-at, chunkSize)
			d.chunk = slices.Grow(d.chunk[:0], size)[:size]
			if err := p.buffer.Read(d.chunk, at); err != nil {
				return nil, err
			}
			sums = binary.LittleEndian.AppendUint64(sums, Digest(d.chunk))
		}
		digests[i] = Digest(sums)
	}
	return digests, nil
}

func (d *digester) digestsOnDevice(parts []part) ([]uint64, error) {
	const (
		slots, slotSize = 256, 8 // several, so that work-items seldom wait for each other
		bytesPerItem    = 64
		mostItems       = 1 << 18
	)
	if d.kernel == nil {
		built, err := d.device.Compile(clsource.Request{Text: digestSource, Vetted: true})
		if err != nil {
			return nil, err
		}
		d.kernel = built.Kernels[0]
	}
	sums, err := d.device.NewBuffer(cltype.UInt.Type(), 2*slots*len(parts))
	if err != nil {
		return nil, err
	}
	defer sums.Release()
	group := min(d.kernel.Info.MaxWorkGroupSize, slots)
	for i, p := range parts {
		items := (min((p.to-p.from)/bytesPerItem, mostItems)/group + 1) * group
		if err := d.kernel.Run(compute.Range1(items).WithLocal(group), sums, i*slots, slots, p.buffer, p.from, p.to); err != nil {
			return nil, err
		}
	}
	raw, digests := make([]byte, sums.Bytes()), make([]uint64, len(parts))
	if err := sums.Read(raw, 0); err != nil {
		return nil, err
	}
	for i := range digests {
		digests[i] = Digest(raw[i*slots*slotSize:][:slots*slotSize])
	}
	return digests, nil
}
