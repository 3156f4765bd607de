package files

import (
	"os"

	"golang.org/x/sys/unix"
)

const writebackBytes = 4 << 20

// writeback has the disk start on a file while the rest is still being written, which shortens the final sync.
type writeback struct {
	file             *os.File
	started, written int64
}

func (w *writeback) Write(data []byte) (int, error) {
	n, err := w.file.Write(data)
	if w.written += int64(n); w.written-w.started >= writebackBytes {
		// Only a hint: the sync reports any failure.
		_ = unix.SyncFileRange(int(w.file.Fd()), w.started, w.written-w.started, unix.SYNC_FILE_RANGE_WRITE)
		w.started = w.written
	}
	return n, err
}
