package workspace_test

import (
	"context"
	"os"
	"strconv"
	"testing"

	"kiln/internal/clsource"
	"kiln/internal/compute"
	"kiln/internal/testenv"
	"kiln/internal/workspace"
)

// newWorkspace also returns the default device's index, which is another name for it.
func newWorkspace(t *testing.T) (w *workspace.Workspace, index string) {
	t.Helper()
	w = workspace.New(workspace.Config{Device: os.Getenv("KILN_DEVICE")})
	t.Cleanup(func() { w.Close(context.Background()) })
	listings, err := w.Listings()
	if err != nil {
		testenv.Missing(t, "a driver ("+err.Error()+")")
	}
	for _, listing := range listings {
		if listing.Default {
			return w, strconv.Itoa(listing.Index)
		}
	}
	t.Fatal("no device is the default")
	return nil, ""
}

func TestADeviceHasOneSlotWhicheverNameOpensIt(t *testing.T) {
	for _, defaultFirst := range []bool{false, true} {
		w, index := newWorkspace(t)
		if defaultFirst {
			if _, err := w.Default().Device(); err != nil {
				t.Fatal(err)
			}
		}
		slot, err := w.Open(index)
		if err != nil {
			t.Fatal(err)
		}
		if device, _ := slot.Device(); slot != w.Default() || w.SlotOf(device) != slot || len(w.Others()) > 0 {
			t.Errorf("with the default opened first: %t, the device has two slots", defaultFirst)
		}
	}
}

func TestOnlyAGoodSelectionIsAnnounced(t *testing.T) {
	w, index := newWorkspace(t)
	before, announced := w.Default(), 0
	w.OnSelect = func(*workspace.Slot) { announced++ }
	if err := w.Select("no such device"); err == nil || w.Default() != before || announced != 0 {
		t.Errorf("a bad selector gave %v, and was announced %d times", err, announced)
	}
	if err := w.Select(index); err != nil || announced != 1 {
		t.Errorf("a good selector gave %v, and was announced %d times", err, announced)
	}
}

func TestLaunchedFollowsTheFirstKernel(t *testing.T) {
	w, _ := newWorkspace(t)
	device, err := w.Default().Device()
	if err != nil {
		t.Fatal(err)
	}
	program, err := device.Compile(clsource.Request{Text: "kernel void idle() {}"})
	if err != nil || w.Launched() {
		t.Fatalf("after a build: error %v, launched %t", err, w.Launched())
	}
	if err := program.Kernel("idle").Run(compute.Range1(1)); err != nil {
		t.Fatal(err)
	}
	if err := w.Sync(); err != nil || !w.Launched() {
		t.Errorf("after a launch: error %v, launched %t", err, w.Launched())
	}
}
