package repl

import (
	"strings"
	"testing"
)

func FuzzOptionsAt(f *testing.F) {
	f.Add(`a.b(f("}", [1, 2]), { c: { d: 1 }, `)
	f.Fuzz(func(t *testing.T, code string) {
		if o := optionsAt(code); o != nil && (!strings.Contains(code, strings.Join(o.callee, ".")+"(") || o.argument > strings.Count(code, ",")) {
			t.Errorf("%q gave %+v", code, o)
		}
	})
}
