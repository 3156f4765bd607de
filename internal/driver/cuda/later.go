package cuda

import (
	"math/bits"
	"slices"
	"sync"

	"kiln/internal/driver"
)

// mostKept bounds the pinned memory that waits for the next read.
const mostKept = 256 << 20

// inboxes is pinned memory for reads that nothing waits for at once. Pinning is slow, and so is freeing it.
type inboxes struct {
	mutex sync.Mutex
	spare []pinned
}

func (s *inboxes) take(d *device, bytes int) (pinned, error) {
	const smallest = 4096
	size := max(smallest, roundUp(bytes, max(1, 1<<bits.Len(uint(bytes))/8)))
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if at := slices.IndexFunc(s.spare, func(p pinned) bool { return len(p.data) == size }); at >= 0 {
		found := s.spare[at]
		s.spare = slices.Delete(s.spare, at, at+1)
		return found, nil
	}
	return d.pin(size)
}

// giveBack keeps an inbox, and frees the oldest others that are past the bound.
func (s *inboxes) giveBack(d *device, used pinned) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.spare = append(s.spare, used)
	kept := 0
	for i := len(s.spare) - 1; i >= 0; i-- {
		if kept += len(s.spare[i].data); kept > mostKept {
			s.spare[i].free(d)
			s.spare = slices.Delete(s.spare, i, i+1)
		}
	}
}

func (s *inboxes) close(d *device) {
	for i := range s.spare {
		s.spare[i].free(d)
	}
}

type pendingRead struct {
	driver.Fence
	device *device
	inbox  pinned
	into   []byte
}

// ReadLater queues a copy to pinned memory, from which the wait takes it.
func (d *device) ReadLater(from driver.Region, into []byte) (driver.Fence, error) {
	from, on, err := d.route(from, len(into))
	switch {
	case err != nil:
		return nil, err
	case on == openCLSide:
		return d.opencl.ReadLater(from, into)
	}
	r := &pendingRead{device: d, into: into}
	if r.inbox, err = d.inboxes.take(d, len(into)); err != nil {
		return nil, err
	}
	if err = d.download(r.inbox.data[:len(into)], addressOf(&from)); err == nil {
		r.Fence, err = d.Fence()
	}
	if err != nil {
		d.inboxes.giveBack(d, r.inbox)
		return nil, err
	}
	return r, nil
}

// Wait returns when the target is filled.
func (r *pendingRead) Wait() error {
	defer r.device.inboxes.giveBack(r.device, r.inbox)
	err := r.Fence.Wait()
	if err == nil {
		copy(r.into, r.inbox.data)
	}
	return err
}
