package clsource

import (
	"slices"
	"strings"
	"testing"
)

func guessDoubles(name string) (int64, bool) {
	if name == "__OPENCL_VERSION__" {
		return 300, true
	}
	return truth(name == "cl_khr_fp64").n, name == "cl_khr_fp64"
}

func (p *Preprocessed) String() string {
	var words []string
	for _, t := range p.Tokens {
		words = append(words, t.Text)
	}
	return strings.Join(words, " ")
}

func TestPreprocess(t *testing.T) {
	headers := tree{"once.h": "#pragma once\nonce", "again.h": "again N", "float.h": "chosen"}
	for source, want := range map[string]string{
		"a<<=1.5e-3f+.5 - -x->y++ +0x1p+2;":                                      "a <<= 1.5e-3f + .5 - - x -> y ++ + 0x1p+2 ;",
		"#define M -\nM-1 <M":                                                    "- - 1 < -",
		"#define N 4\n#define F(x) (x*N)\nF(F(1)) F":                             "( ( 1 * 4 ) * 4 ) F",
		"#define F (x) x\nF(1)":                                                  "( x ) x ( 1 )",
		"#define F(a, b) b a\nF((1, 2),\n3) F(,)":                                "3 ( 1 , 2 )",
		"#define A B\n#define B A\nA B":                                          "A B",
		"#define F(x) x F\nF(1)(2)":                                              "1 F ( 2 )",
		"#define G F\n#define F(x) [x]\nG(1)":                                    "[ 1 ]",
		"#define X X+1\n#define ID(a) a\nID(ID(X))":                              "X + 1",
		"#define P(a,b) a##b\n#define J(a,b) P(a,b)\n#define W 4\nP(f,W) J(f,W)": "fW f4",
		"#define P(a,b,c) x a##b##c\nP(1,,3) P(,,) P(,2,) P(<,<,=)":              "x 13 x x 2 x <<=",
		"#define S(x) #x\nS(a  + \"b\")":                                         `"a + \"b\""`,
		"#define V(f, ...) f(0, ##__VA_ARGS__)\nV(a) V(b, 1, 2)":                 "a ( 0 ) b ( 0 , 1 , 2 )",
		"#define V(rest...) rest\nV(1, 2)":                                       "1 , 2",
		"#define A 1\nA\n#undef A\nA":                                            "1 A",
		"#define A 2\n#if A == 1\na\n#elif A * 2 == 4\nb\n#else\nc\n#endif":      "b",
		"#if 0\n#if what(\n#error\n#else\na\n#endif\n#else\nb\n#endif":           "b",
		"#if -1 < 0u || 1 << 2 != 4 || (0 ? 1 : 7 % 4 - 3)\na\n#endif":           "",
		"#define A B\n#if defined A && !defined(B)\na\n#endif":                   "a",
		"a \\\n b /* c\n */ d // e":                                              "a b d",
		"#define U(n) _Pragma(\"unroll N\") n\n#define N 2\nU(x)":                "#pragma unroll 2 x",
		"#include \"once.h\"\n#include \"once.h\"":                               "once",
		"#include \"again.h\"\n#define N 1\n#include \"again.h\"":                "again N again 1",
		"#define S(x) #x\n#define H(t) S(t.h)\n#include H(float)":                "chosen",
	} {
		got, err := headers.mustLoad(t, Request{Text: source}).Preprocess(guessDoubles)
		if err != nil || got.String() != want {
			t.Errorf("%s\ngave %v, %v; want %s", source, got, err, want)
		}
	}
}

func TestPreprocessListsWhatItAssumed(t *testing.T) {
	got, err := tree{}.mustLoad(t, Request{Options: "-DOLD=120", Text: `
#ifdef cl_khr_fp64
a
#endif
#if __OPENCL_VERSION__ <= OLD && defined(OLD)
b
#elif OLD
c
#endif
#undef MINE
#ifndef MINE
d
#endif`}).Preprocess(guessDoubles)
	want := []string{"(defined cl_khr_fp64)", "!(__OPENCL_VERSION__ <= 120 && 1)"}
	if err != nil || got.String() != "a c d" || !slices.Equal(got.Assumed, want) || got.Tokens[1].Line != 8 {
		t.Fatalf("got %v assuming %q, and %v", got.Tokens, got.Assumed, err)
	}
}

func TestPreprocessRefuses(t *testing.T) {
	bomb := "#define A0 x x\n"
	for c := '0'; c < '9'; c++ {
		bomb += "#define A" + string(c+1) + strings.Repeat(" A"+string(c), 10) + "\n"
	}
	for _, source := range []string{
		"#if 1", "#endif", "#error no", "#include \"absent.h\"", "#if __has_feature(x)\n#endif", "#if __LINE__\n#endif",
		"#define F(x) x\nF(1, 2)", "#define F(x) x\nF(\n#define A\n)", "a <% b %>", "#pragma push_macro(\"A\")",
		"#include \"self.h\"", "#if " + strings.Repeat("(", 1e5), bomb + "A9",
		"#define F(x) x\n" + strings.Repeat("F(", 1e3) + strings.Repeat(")", 1e3),
	} {
		unit := tree{"self.h": `#include "self.h"`}.mustLoad(t, Request{Text: source})
		if got, err := unit.Preprocess(guessDoubles); err == nil {
			t.Errorf("%.100s\ngave %.100s", source, got)
		}
	}
}

func FuzzPreprocess(f *testing.F) {
	f.Add("#define P(a,...) #a a##__VA_ARGS__ , ##__VA_ARGS__\n#if defined(P) && 1/0 ? ~2u : X\nP(x,1.e+)\n#elif 1\n#endif\n_Pragma(\"unroll\")")
	f.Add("#define H \"a.h\"\n#include H\n#include <kiln/subgroup.h>\n#undef H")
	f.Fuzz(func(t *testing.T, source string) {
		unit, err := tree{"a.h": "#pragma once\nH"}.load(Request{Text: source})
		if err != nil {
			return
		}
		if got, err := unit.Preprocess(guessDoubles); err == nil && slices.ContainsFunc(got.Tokens, func(t Token) bool { return t.Text == "" }) {
			t.Fatal("an empty token")
		}
	})
}
