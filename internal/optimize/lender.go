package optimize

import (
	"kiln/internal/driver"
	"kiln/internal/hostmem"
	"kiln/internal/sandbox"
)

// lender lends a sandbox the back end itself, since the heap belongs to the script's goroutine.
type lender struct{ driver.Device }

func (lender) IsImage(driver.Memory) bool { return false }
func (l lender) MaxAllocation() int       { return l.Info().MaxAllocation }

func (l lender) Alloc(bytes int, _ driver.Memory) (driver.Memory, func(), error) {
	if l.Info().Type == "cpu" && hostmem.Check(bytes) != nil {
		return nil, nil, driver.ErrOutOfMemory
	}
	memory, err := l.Device.Alloc(min(bytes+sandbox.Margin(bytes), l.MaxAllocation()))
	if err != nil {
		return nil, nil, err
	}
	return memory, func() {
		_ = l.Finish()
		memory.Release()
	}, nil
}

func (l lender) Submit(tasks ...driver.Task) error {
	for i := range tasks {
		if err := l.Device.Submit(&tasks[i]); err != nil {
			return err
		}
	}
	return nil
}
