package cuda

import (
	"encoding/binary"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"kiln/internal/driver"
	"kiln/internal/ptx"
)

// standIn is the OpenCL side that goes with testdata/libcuda.c. It works on a copy of imported
// memory, made at an acquire and put back at a release, so a missing hand-over gives wrong bytes.
type standIn struct {
	openCLDevice // for the methods that no test reaches
	spins        int
}

var standInInfo = driver.Info{
	Name: "stand-in", Backend: "opencl", UUID: [16]byte{1}, Memory: 48 << 20,
	Type: "gpu", ComputeUnits: 132, SubgroupSize: 32, MaxWorkGroupSize: 1024, MaxWorkItemSizes: [3]int{1024, 1024, 64}, LocalMemory: 48 << 10,
	Extensions: []string{"cl_nv_compiler_options", "cl_khr_external_memory_opaque_fd"},
}

var standInCandidate = driver.Candidate{Info: standInInfo, Open: func() (driver.Device, error) { return &standIn{}, nil }}

// signatures has the parameters of the kernels that the stand-ins know: a kind of pointer, or a size.
var signatures = map[string]string{
	"copy16": "global global 8 8 8", "copy4": "global global 8 8 8", "copy1": "global global 8 8 8",
	"fill": "global 8 8 8 128", "delay": "4", "self_check": "global const shared 1 64",
	"spin": "global 4", "step_by": "global 4", "bump": "global", "mix_in": "global const", "refused": "global",
}

type standInProgram struct {
	source, text string
	kernels      []driver.Kernel
}

type standInKernel struct {
	driver.Kernel
	info driver.KernelInfo
}

func (k *standInKernel) Info() *driver.KernelInfo  { return &k.info }
func (p *standInProgram) Kernels() []driver.Kernel { return p.kernels }
func (p *standInProgram) Binary() ([]byte, error) {
	return []byte(strconv.Quote(p.source) + "\n" + p.text), nil
}
func (p *standInProgram) DeviceBinary() ([]byte, error) { return []byte(p.text), nil }
func (p *standInProgram) PTX() (*ptx.Module, error)     { return ptx.Parse(p.text) }
func (p *standInProgram) Assembly() string              { return "" }
func (p *standInProgram) Release()                      {}

func (d *standIn) Build(source driver.Source) (driver.Program, error) {
	return d.Load([]byte(strconv.Quote(source.Text)))
}

func (d *standIn) Load(packed []byte) (driver.Program, error) {
	header, _, _ := strings.Cut(string(packed), "\n")
	source, _ := strconv.Unquote(header)
	p := &standInProgram{source: source, text: ".version 8.0\n.target sm_90, texmode_independent\n"}
	classes := map[string]driver.Class{"global": driver.GlobalPointer, "const": driver.ConstantPointer, "shared": driver.LocalPointer}
	for _, found := range regexp.MustCompile(`(?m)(?:kernel void |^COPY\()(\w+)`).FindAllStringSubmatch(p.source, -1) {
		if signatures[found[1]] == "" {
			continue
		}
		k := &standInKernel{info: driver.KernelInfo{Name: found[1]}}
		var params []string
		for i, kind := range strings.Fields(signatures[k.info.Name]) {
			form := ".param .u64 .ptr .%s .align 4 p%d"
			if classes[kind] == driver.ByValue {
				form = ".param .align 1 .b8 p%[2]d[%[1]s]"
			}
			params = append(params, fmt.Sprintf(form, kind, i))
			k.info.Params = append(k.info.Params, driver.Param{Name: fmt.Sprint("p", i), Class: classes[kind]})
		}
		p.text += ".entry " + k.info.Name + "(" + strings.Join(params, ", ") + ") { mov.b32 %r, %envreg9; ld.param.u64 %rd, [p0]; st.global.u32 [%rd], %r; }\n"
		p.kernels = append(p.kernels, k)
	}
	module, err := p.PTX()
	for _, k := range p.kernels {
		k.Info().Analysis = module.Analyse(k.Info().Name)
	}
	return p, err
}

type standInMemory struct{ shared, own []byte }

func (m *standInMemory) Release() {
	if m.own != nil {
		panic("memory was freed while it was acquired")
	}
	_ = syscall.Munmap(m.shared)
}

func (d *standIn) ImportMemory(fd, bytes int) (driver.Memory, error) {
	defer syscall.Close(fd)
	shared, err := syscall.Mmap(fd, 0, bytes, syscall.PROT_READ|syscall.PROT_WRITE, syscall.MAP_SHARED)
	return &standInMemory{shared: shared}, err
}

func (d *standIn) AcquireImports(imports []driver.Memory) error {
	for _, m := range imports {
		m.(*standInMemory).own = slices.Clone(m.(*standInMemory).shared)
	}
	return nil
}

func (d *standIn) ReleaseImports(imports []driver.Memory) error {
	for _, m := range imports {
		copy(m.(*standInMemory).shared, m.(*standInMemory).own)
		m.(*standInMemory).own = nil
	}
	return nil
}

func bytesIn(r driver.Region) []byte { return r.Memory.(*standInMemory).own[r.Offset:][:r.Size] }

func (d *standIn) Write(to driver.Region, data []byte) error {
	copy(bytesIn(to), data)
	return nil
}

func (d *standIn) Read(from driver.Region, into []byte) error {
	copy(into, bytesIn(from))
	return nil
}

func (d *standIn) Info() *driver.Info { return &standInInfo }
func (d *standIn) Finish() error      { return nil }
func (d *standIn) Close()             {}

func (d *standIn) Time(submit func() error) (time.Duration, error) {
	before := d.spins
	err := submit()
	return time.Duration(d.spins-before) * time.Millisecond, err
}

func (d *standIn) Submit(c *driver.Task) error {
	switch c.Kind {
	case driver.Copy:
		copy(bytesIn(c.Dst), bytesIn(c.Src))
	case driver.Fill:
		copy(bytesIn(c.Dst), slices.Repeat(c.Pattern, c.Dst.Size/len(c.Pattern)))
	default:
		for index := range c.Global[0] * c.Global[1] * c.Global[2] {
			d.runItem(c, index)
		}
	}
	return nil
}

func (d *standIn) runItem(c *driver.Task, index int) {
	little := binary.LittleEndian
	buffer := func(i int) []byte { return bytesIn(c.Args[i].Region) }
	switch c.Kernel.Info().Name {
	case "spin":
		d.spins++
	case "step_by":
		little.PutUint32(buffer(0)[4*index:], 3*little.Uint32(buffer(0)[4*index:])+little.Uint32(c.Args[1].Value))
	case "bump":
		buffer(0)[index]++
	case "mix_in":
		buffer(0)[index] = 3*buffer(0)[index] + buffer(1)[index]
	case "self_check":
		hash, at := c.Dims, [3]int{index % c.Global[0], index / c.Global[0] % c.Global[1], index / c.Global[0] / c.Global[1]}
		for axis, id := range slices.Backward(at[:]) {
			hash = (hash*1000003+c.Offset[axis]+id)*1000003 + id/c.Local[axis]
		}
		little.PutUint64(buffer(0)[8*index:], uint64(hash+int(buffer(1)[0])+int(c.Args[3].Value[0])+int(c.Args[4].Value[63]))|1)
	}
}

type standInLoop struct {
	device *standIn
	tasks  []driver.Task
}

func (d *standIn) Prepare(plan driver.Schedule) (driver.Replay, error) {
	return standInLoop{d, plan.Tasks}, nil
}

func (l standInLoop) Run(times int) error {
	for i := range times * len(l.tasks) {
		_ = l.device.Submit(&l.tasks[i%len(l.tasks)])
	}
	return nil
}

func (l standInLoop) Update(index int, launch *driver.Task) error {
	l.tasks[index] = launch.Clone()
	return nil
}

func (l standInLoop) Release() {}
