package survey

import (
	"strings"
	"testing"

	"kiln/internal/compute"
	"kiln/internal/driver"
	"kiln/lws"
)

var gpu = &driver.Info{Type: "gpu", ComputeUnits: 100, SubgroupSize: 32}

func expect(t *testing.T, remarks []string, want string) {
	t.Helper()
	if got := strings.Join(remarks, " "); !strings.Contains(got, want) || len(remarks) != min(len(want), 1) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestRemarksOnMemory(t *testing.T) {
	expect(t, remarksOnMemory(gpu, driver.Resources{PrivateMemory: 200, Spills: 120}), "spills 120 bytes")
	expect(t, remarksOnMemory(gpu, driver.Resources{PrivateMemory: 200}), "keeps 200 bytes")
	expect(t, remarksOnMemory(gpu, driver.Resources{PrivateMemory: 32}), "")
	expect(t, remarksOnMemory(gpu, driver.UnknownResources), "")
}

func TestRemarksOnALaunch(t *testing.T) {
	on := func(groups, items int, r *driver.Residency) []string {
		return remarksOnLaunch(gpu, &compute.Occupancy{Groups: groups, Choice: lws.Choice{Local: [3]int{items, 1, 1}}, Residency: r})
	}
	expect(t, on(1, 256, nil), "small grid: with 1 group, 99 of the 100 compute units")
	expect(t, on(200, 256, &driver.Residency{Groups: 8, Fraction: 0.25, Limit: driver.ByRange}), "200 groups, and the device could run 800")
	expect(t, on(9000, 256, &driver.Residency{Groups: 2, Fraction: 0.25, Limit: driver.ByRegisters}), "its registers leave room for only 2 groups of 256")
	expect(t, on(9000, 100, &driver.Residency{Groups: 16, Fraction: 1}), "A group of 100 leaves lanes idle")
	expect(t, on(9000, 256, &driver.Residency{Groups: 6, Fraction: 0.75, Limit: driver.ByRegisters}), "")
	expect(t, on(0, 0, nil), "")
}
