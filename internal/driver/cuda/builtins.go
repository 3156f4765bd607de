package cuda

import (
	_ "embed" // for builtins.cl
	"errors"
	"fmt"

	"kiln/internal/cache"
	"kiln/internal/driver"
	"kiln/internal/ptx"
)

//go:embed builtins.cl
var builtinSource string

// The shape of a copy or fill; see builtins.cl.
const (
	builtinGroup = 256
	builtinSteps = 4
	widestUnit   = 16
	patternSize  = 128
)

// builtins are the device's own kernels.
type builtins struct {
	driver.Program
	copies    [widestUnit + 1]*kernel // by unit
	fills     *kernel
	delay     *kernel
	selfCheck *kernel
}

// loadBuiltins builds the device's kernels and runs the self-check, or finds that this was done for
// the same driver. The cache holds the program if the check passed, and an empty entry if it did not.
func (d *device) loadBuiltins() error {
	source := driver.Source{Text: builtinSource, Options: fmt.Sprintf("-DGROUP=%d -DSTEPS=%d", builtinGroup, builtinSteps)}
	key := cache.KeyOf("self-check", binaryFormat, source.Text, source.Options, d.info.Name, d.info.DriverVersion)
	if binary, ok := d.store.Get(key); ok {
		if len(binary) == 0 {
			return errSelfCheck
		}
		if p, err := d.Load(binary); err == nil {
			return d.adoptBuiltins(p)
		}
	}
	p, err := d.Build(source)
	if err != nil {
		return err
	}
	if err = d.adoptBuiltins(p); err == nil {
		err = d.checkSelf()
	}
	if errors.Is(err, errSelfCheck) {
		d.store.Put(key, nil)
	}
	if err != nil {
		return err
	}
	binary, err := p.Binary()
	if err == nil {
		d.store.Put(key, binary)
	}
	return err
}

func (d *device) adoptBuiltins(p driver.Program) error {
	b := &builtins{Program: p}
	d.builtins = b
	places := map[string]**kernel{
		"copy16": &b.copies[16], "copy4": &b.copies[4], "copy1": &b.copies[1],
		"fill": &b.fills, "delay": &b.delay, "self_check": &b.selfCheck,
	}
	for _, k := range p.Kernels() {
		info := k.Info()
		if info.Fallback != "" {
			return fmt.Errorf("%w: kernel %s: %s", errSelfCheck, info.Name, info.Fallback)
		}
		*places[info.Name] = k.(*kernel)
	}
	return nil
}

// span is a range of bytes as an aligned body between two ragged ends.
type span struct{ head, units, tail uint64 }

func spanOf(address uint64, bytes, unit int) span {
	size, step := uint64(bytes), uint64(unit)
	head := min(-address%step, size)
	return span{head, (size - head) / step, (size - head) % step}
}

func (s span) launch(k *kernel, b *batch, addArgs func()) {
	groups := max(1, divideUp(int(s.units), builtinGroup*builtinSteps))
	b.start(k, k.function, [3]int{groups, 1, 1}, [3]int{builtinGroup, 1, 1})
	addArgs()
	if k.translated.TakesEnvironment { // of which these kernels read only the first group, 0
		b.addEnvironment(&ptx.Environment{})
	}
}

func (k *builtins) copy(b *batch, to, from uint64, bytes int) {
	unit := widestUnit
	for (to^from)%uint64(unit) != 0 {
		unit /= 4
	}
	s := spanOf(to, bytes, unit)
	s.launch(k.copies[unit], b, func() { b.addWords(to+s.head, from+s.head, s.units, s.head, s.tail) })
}

func (k *builtins) fill(b *batch, to uint64, bytes int, pattern []byte) {
	var repeated [patternSize]byte
	for filled := copy(repeated[:], pattern); filled < patternSize; filled *= 2 {
		copy(repeated[filled:], repeated[:filled])
	}
	s := spanOf(to, bytes, widestUnit)
	s.launch(k.fills, b, func() {
		b.addWords(to+s.head, s.units, s.head, s.tail)
		b.addBytes(repeated[:])
	})
}
