package rewrite

import (
	"regexp"
	"strings"
	"testing"
)

// What the assembler does with each of these was read from its machine code.
func TestRoundingIsKeptPinnedOrRefused(t *testing.T) {
	const branch = "@p bra L; sub.f32 x, c, t; L:"
	for code, want := range map[string]string{
		"mul.f32 t, a, b; sub.f32 x, c, t;":                                                                        "mul sub",
		"mul.f32 t, a, b; neg.f32 u, t; add.f32 x, c, u; add.f32 y, d, t;":                                         "mul add add",
		"mul.f32 t, a, b; mul.f32 u, c, d; sub.f32 x, t, u;":                                                       "mul mul sub",
		"div.full.f32 t, a, b; add.f32 x, t, c;":                                                                   "add",
		"mul.f32 t, a, b; mul.f32 x, t, 0f3F000000;":                                                               "mul mul.rn",
		"mul.f32 t, a, b; mul.f32 x, t, 0f40400000;":                                                               "mul.rn mul.rn",
		"mul.f32 y, a, b; sub.f32 x, c, y;":                                                                        "mul.rn sub.rn",
		"mul.f32 t, a, b; abs.f32 u, t; sub.f32 x, c, u;":                                                          "mul.rn sub.rn",
		"mul.f32 t, a, b; div.rn.f32 u, c, d; sub.f32 x, u, t;":                                                    "mul.rn sub.rn",
		"mul.f32 t, a, b;" + branch:                                                                                "mul.rn sub.rn",
		"mov.f32 t, d; @p bra M; mul.f32 t, a, 0f40400000; M:" + branch:                                            "mul.rn sub.rn",
		"mul.f32 t, a, 0f40400000;" + branch:                                                                       "",
		"ld.param.f32 u, [factor]; mul.f32 t, a, u;" + branch:                                                      "",
		"mul.f32 t, a, b; div.s32 i, 7, n; sub.f32 x, c, t;":                                                       "",
		"mul.f32 t, a, b; bra.uni L; L: sub.f32 x, c, t;":                                                          "",
		"mul.f32 t, a, 0f40400000; div.rn.f32 u, c, d; sub.f32 x, u, t;":                                           "",
		"mul.f32 t, a, b; mul.f32 u, c, d; sub.f32 x, t, u; sub.f32 y, c, t;":                                      "",
		"mov.f32 t, d; L: sub.f32 x, x, t; mul.f32 t, x, b; setp.gt.f32 p, x, d; @p bra L;":                        "",
		"mov.b32 i, 0; mul.f32 t, a, b; L: sub.f32 x, x, t; add.s32 i, i, 1; setp.lt.s32 more, i, 3; @more bra L;": "",
	} {
		launch := snippet(t, code)
		if obstacle := footprint(launch).Obstacle; want == "" || obstacle != "" {
			if want != "" || obstacle != unsureRounding {
				t.Errorf("%s has the obstacle %q", code, obstacle)
			}
			continue
		}
		text := written(t, specOf(t, launch), shaped(1, 1, 1, 1))
		found := regexp.MustCompile(`(add|sub|mul)(\.rn)?\.f32`).FindAllString(text, -1)
		if got := strings.ReplaceAll(strings.Join(found, " "), ".f32", ""); got != want {
			t.Errorf("%s became %s, not %s", code, got, want)
		}
	}
}

func TestQuotientsDoNotReachNewSums(t *testing.T) {
	// The store dies with the branch, which leaves the quotient one use.
	launch := snippet(t, "div.full.f32 t, a, b; mul.f32 u, c, d; sub.f32 x, t, u; setp.eq.s32 p, n, 3; @p bra L; st.global.f32 [q+64], t; L:")
	text := written(t, specOf(t, launch), shaped(1, 1, 1, 1))
	quotient := regexp.MustCompile(`div.full.f32 (%r\d+)`).FindStringSubmatch(text)[1]
	if sum := regexp.MustCompile(`sub.f32 .*`).FindString(text); sum == "" || strings.Contains(sum, quotient+",") {
		t.Errorf("the quotient is in plain sight of the sum:\n%s", text)
	}
}
