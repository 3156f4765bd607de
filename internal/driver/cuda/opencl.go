package cuda

import (
	"kiln/internal/driver"
	"kiln/internal/ptx"
)

// openCLDevice is what the OpenCL back end opens.
type openCLDevice interface {
	driver.Device
	ImportMemory(fd, bytes int) (driver.Memory, error)
	AcquireImports([]driver.Memory) error
	ReleaseImports([]driver.Memory) error
}

// openCLProgram is what it builds.
type openCLProgram interface {
	driver.Program
	PTX() (*ptx.Module, error)
}

// needOpenCL opens the OpenCL side, which takes 200 ms and so waits until something needs it.
func (d *device) needOpenCL() error {
	d.opening.Lock()
	defer d.opening.Unlock()
	if d.opencl == nil {
		opened, err := d.openOpenCL()
		if err != nil {
			return err
		}
		d.opencl = opened.(openCLDevice)
	}
	return nil
}

// NewImage returns an image, which lives on the OpenCL side.
func (d *device) NewImage(layout driver.ImageLayout) (driver.Memory, error) {
	if err := d.needOpenCL(); err != nil {
		return nil, err
	}
	return d.opencl.NewImage(layout)
}

// NewSampler returns a sampler, which lives on the OpenCL side.
func (d *device) NewSampler(options driver.SamplerOptions) (driver.Sampler, error) {
	if err := d.needOpenCL(); err != nil {
		return nil, err
	}
	return d.opencl.NewSampler(options)
}

// sideOf says where a task runs. Copies and fills stay on the current
// side, because a change of sides costs far more than either does.
func sideOf(task *driver.Task, current side) side {
	switch task.Kind {
	case driver.Launch:
		if task.Local[0] != 0 && task.Kernel.(*kernel).info.Fallback == "" {
			return cudaSide
		}
	case driver.Copy, driver.Fill:
		if isVariable(&task.Dst) || isVariable(&task.Src) {
			return cudaSide
		}
		return current
	}
	return openCLSide
}

// forOpenCL returns a task in terms of the OpenCL side's objects. It appends its arguments to args.
func (d *device) forOpenCL(task *driver.Task, args []driver.Arg) (driver.Task, error) {
	twin := *task
	err := d.needOpenCL()
	share := func(region *driver.Region) {
		if err == nil {
			*region, err = d.share(*region)
		}
	}
	if task.Kind != driver.Launch {
		share(&twin.Dst)
		share(&twin.Src)
		return twin, err
	}
	if err == nil {
		twin.Kernel, err = task.Kernel.(*kernel).twin()
	}
	args = append(args, task.Args...)
	twin.Args = args
	for i := range twin.Args {
		share(&twin.Args[i].Region)
	}
	return twin, err
}

func (d *device) submitToOpenCL(task *driver.Task) (err error) {
	twin := &d.scratchTwin
	if *twin, err = d.forOpenCL(task, twin.Args[:0]); err != nil {
		return err
	}
	if err := d.enter(openCLSide); err != nil {
		return err
	}
	return d.opencl.Submit(twin)
}
