package opencl

import (
	"fmt"
	"math"
	"os"
	"strings"
)

// hostCapacity returns how many bytes of buffers this process can fill before Linux would
// kill it, given that it has mapped some already. Other programs can change that at any time.
func hostCapacity(mapped int) int {
	const kib, unlimited, reserve = 1 << 10, math.MaxInt >> 12, 256 << 20
	resident := readNumber("/proc/self/status", "RssAnon:", 0) * kib
	free := (readNumber("/proc/meminfo", "MemAvailable:", unlimited) + readNumber("/proc/meminfo", "SwapFree:", 0)) * kib
	free = min(free, readNumber("/sys/fs/cgroup/memory.max", "", unlimited)-resident)
	return min(resident, mapped) + free - min(reserve, free/8)
}

// readNumber returns the number that follows label in a file that Linux provides.
func readNumber(path, label string, otherwise int) (number int) {
	text, _ := os.ReadFile(path) // a missing file has no number either
	_, rest, _ := strings.Cut(string(text), label)
	if _, err := fmt.Sscan(rest, &number); err != nil {
		return otherwise
	}
	return number
}
