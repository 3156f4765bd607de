package progress

import (
	"strings"
	"testing"
)

func TestLine(t *testing.T) {
	var out strings.Builder
	for _, line := range []*Line{New(&out), {terminal: &out}} {
		line.Show(1, 4, "tuning")
		line.Clear()
		line.Clear()
	}
	if want := eraseLine + wrapOff + "[#####               ] 1/4 tuning" + wrapOn + eraseLine; out.String() != want {
		t.Errorf("got %q", out.String())
	}
}
