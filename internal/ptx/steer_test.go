package ptx

import (
	"strings"
	"testing"

	"kiln/internal/driver"
)

func TestSteeredKernelsReadTheirValuesFromMemory(t *testing.T) {
	m := translate(t, fixture(t, "values"))
	for _, name := range []string{"structs", "vectors", "shuffled"} {
		steering := Steering{Guarded: true}
		for i, param := range m.kernels[name].Params {
			if param.Class == driver.ByValue && (name != "structs" || i != 2) { // whose address is taken
				steering.Fetched |= 1 << i
			}
		}
		text, err := Steer(m.text, name, steering, true)
		if err != nil {
			t.Fatal(name, err)
		}
		steered := parse(t, text)
		if kernels := steered.Kernels(); len(kernels) != 1 || kernels[0] != name {
			t.Fatalf("%s: the module has the kernels %v", name, kernels)
		}
		waited := false
		for _, line := range steered.byName[name].body {
			waited = waited || line.opcode == "griddepcontrol.wait"
			if from := joinList(line.operands); line.operation() == "ld" && !waited && !strings.Contains(from, "_guard_") {
				t.Errorf("%s loads %s before it waits", name, from)
			} else if line.has("param") && strings.Contains(from, "_param_") && !strings.Contains(from, "_param_0") && !strings.Contains(from, "structs_param_2") && name != "shuffled" {
				t.Errorf("%s still loads %s", name, from)
			}
		}
		t.Run(name+" assembles", func(t *testing.T) { assemble(t, name, text) })
	}
}

func TestAValueWhoseAddressIsTakenIsNotFetched(t *testing.T) {
	const text = ".version 8.0\n.target sm_90\n.entry k(.param .u32 p) { mov.b64 %rd, p; ld.param.u32 %r, [%rd]; }"
	if _, err := Steer(text, "k", Steering{Fetched: 1}, false); err == nil || !strings.Contains(err.Error(), "address") {
		t.Error(err)
	}
}

func FuzzSteer(f *testing.F) {
	f.Add(".visible .entry k(.param .u32 p) .reqntid 1 { ld.param.u32 %r, [p+4]; } .entry other() { }", uint64(1))
	f.Fuzz(func(t *testing.T, text string, fetched uint64) {
		if steered, err := Steer(text, "k", Steering{Fetched: fetched, Guarded: true}, true); err == nil && !strings.Contains(steered, "griddepcontrol.wait") {
			t.Errorf("no guard in %s", steered)
		}
	})
}
