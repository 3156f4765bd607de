package cuda

// #include "glue.h"
import "C"

import (
	"errors"
	"fmt"
	"sync"
	"unsafe"

	"kiln/internal/driver"
	"kiln/internal/ptx"
)

// steeredForms holds a function assembled again for each way in which it is steered. Any goroutine may use it.
type steeredForms struct {
	mutex sync.Mutex
	forms map[ptx.Steering]steeredForm
}

type steeredForm struct {
	*function
	refusal error
}

func (s *steeredForms) release() {
	for _, form := range s.forms {
		if form.function != nil {
			form.module.release()
		}
	}
}

// steered returns the form of a kernel's function that can run a grid with that steering.
func (f *function) steered(k *kernel, steering ptx.Steering, grid *C.kiln_grid) (*function, error) {
	s := &f.steeredForms
	s.mutex.Lock()
	defer s.mutex.Unlock()
	form, tried := s.forms[steering]
	if !tried {
		if form.function, form.refusal = f.assembleSteered(k, steering); isDeviceFailure(form.refusal) {
			return nil, form.refusal
		}
		if s.forms == nil {
			s.forms = map[ptx.Steering]steeredForm{}
		}
		s.forms[steering] = form
	}
	switch err := form.refusal; {
	case err != nil:
		return nil, fmt.Errorf("steering is %w: %w", driver.ErrUnsupported, err)
	case int(grid.group_size[0]*grid.group_size[1]*grid.group_size[2]) > form.maxThreads:
		return nil, fmt.Errorf("steering so large a group is %w", driver.ErrUnsupported)
	case int(grid.shared) > form.maxShared:
		return form.function, form.allowShared(f.module.device, int(grid.shared))
	}
	return form.function, nil
}

func (f *function) assembleSteered(k *kernel, steering ptx.Steering) (*function, error) {
	if k.translated.Variables {
		return nil, errors.New("a second module would have its own copy of the variables")
	}
	text, err := ptx.Steer(C.GoString(f.module.text), k.info.Name, steering, k.translated.Waits)
	if err != nil {
		return nil, err
	}
	m, err := f.module.device.loadModule(text, f.module.options)
	if err != nil {
		return nil, err
	}
	steered, err := m.function(k.info.Name)
	if err != nil {
		m.release()
	}
	return steered, err
}

// addSteered is add for a task that fetches values, or has a guard unless that is nil.
// It returns an error wrapping ErrUnsupported if the device cannot do that by itself.
func (b *batch) addSteered(d *device, task *driver.Task, guard *ptx.Guard) error {
	const mostFetched = 64
	first, steering := len(b.grids), ptx.Steering{Guarded: guard != nil}
	if err := b.addPlain(d, task); err != nil {
		return err
	}
	for i := range task.Args {
		if arg := &task.Args[i]; arg.Fetched() {
			steering.Fetched |= 1 << i
			b.addWords(addressOf(&arg.Region))
		}
	}
	if len(b.grids) > first+1 || len(task.Args) > mostFetched {
		return fmt.Errorf("steering so large a launch is %w", driver.ErrUnsupported)
	}
	return b.steerLast(steering, guard)
}

func (b *batch) steerLast(steering ptx.Steering, guard *ptx.Guard) (err error) {
	if guard != nil {
		b.addBytes(unsafe.Slice((*byte)(unsafe.Pointer(guard)), unsafe.Sizeof(*guard)))
	}
	grid := &b.grids[len(b.grids)-1]
	if b.last, err = b.last.steered(b.lastKernel, steering, grid); err == nil {
		grid.function = b.last.handle
	}
	return err
}

// fetchesOnHost reports whether a task has values that the device cannot fetch by itself.
func (d *device) fetchesOnHost(task *driver.Task) bool {
	return task.Fetches() && (sideOf(task, cudaSide) == openCLSide || new(batch).addSteered(d, task, nil) != nil)
}
