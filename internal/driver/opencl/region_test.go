package opencl

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"unsafe"
)

func TestBuffersLieFarFromOtherMemory(t *testing.T) {
	openDevice(t)
	b := must(hostPages.allocate(80, 1<<30))
	defer hostPages.free(b)
	first, size := uintptr(hostPages.region.start), uintptr(hostPages.region.size)
	if addressOf(b.data)-first >= size {
		t.Fatalf("a buffer at %p is outside the region at %#x", b.data, first)
	}
	for line := range strings.Lines(string(must(os.ReadFile("/proc/self/maps")))) {
		var from, to uintptr
		must(fmt.Sscanf(line, "%x-%x", &from, &to))
		if margin := size / 2; to > first-margin && from < first || to > first+size && from < first+size+margin {
			t.Errorf("close to the region at %#x: %s", first, line)
		}
	}
}

func TestRegionGoesRoundWhatIsInUse(t *testing.T) {
	page := os.Getpagesize()
	var r region
	ok(t, r.choose())
	r.start, r.size = unsafe.Add(r.start, roundUp(r.size/2, page)), 64*page // clear of this process's buffers
	kept := must(r.take(20 * page))
	defer unmap(kept)
	kept[0] = 1
	for range 100 {
		taken := must(r.take(3 * page))
		if at := int(addressOf(taken) - addressOf(kept)); at < len(kept) || at+len(taken) > r.size || taken[0] != 0 {
			t.Fatalf("took pages at %d that hold %d", at, taken[0])
		}
		taken[0] = 2
		unmap(taken)
	}
	unmap(must(r.take(100 * page)))
	if kept[0] != 1 {
		t.Error("pages in use were mapped again")
	}
}
