package clc

import (
	"fmt"
	"strings"
	"testing"

	"kiln/internal/clsource"
)

func parse(source string) (*File, error) {
	unit, err := clsource.Load(clsource.Request{Text: source, ReadFile: func(string) ([]byte, error) { return nil, nil }})
	if err != nil {
		return nil, err
	}
	code, err := unit.Preprocess(func(string) (int64, bool) { return 0, false })
	if err != nil {
		return nil, err
	}
	return Parse(code.Tokens)
}

func mustParse(t *testing.T, source string) *File {
	t.Helper()
	file, err := parse(source)
	if err != nil {
		t.Fatal(err)
	}
	return file
}

func show(e *Expr) string {
	switch e.Form {
	case Name:
		return e.Symbol.Name
	case Literal:
		return fmt.Sprint(e.Type, ":", float64(e.Value)+e.Real)
	}
	text := map[Form]string{Postfix: "post", Assign: "=", Choice: "?", Index: "[]", Member: ".", Cast: "cast", List: "list"}[e.Form] + e.Op
	for _, arg := range e.Args {
		text += " " + show(arg)
	}
	return "(" + text + ")"
}

func TestExpressions(t *testing.T) {
	for source, want := range map[string]string{
		"a - b - c * a << 1":            "(<< (- (- a b) (* c a)) int:1)",
		"a = b += c ? a, b : c":         "(= a (=+ b (? c (, a b) c)))",
		"a <= b == c || a & b && !c":    "(|| (== (<= a b) c) (&& (& a b) (! c)))",
		"-*a++ + &b[c].x->y":            "(+ (- (* (post++ a))) (& (.y (* (.x ([] b c))))))",
		"(T) - a":                       "(cast (- a))",
		"(a) - b":                       "(- a b)",
		"(float4)(a, b).x + f(a, b)":    "(+ (.x (list a b)) (f a b))",
		"sizeof(T) * sizeof a":          "(* ulong:2 (sizeof a))",
		"0xffffffff + 4294967295 + 7lu": "(+ (+ uint:4.294967295e+09 long:4.294967295e+09) ulong:7)",
		"1e1 + 0x1p-1f + 010 + TWO":     "(+ (+ (+ double:10 float:0.5) int:8) int:2)",
	} {
		k := mustParse(t, "typedef short T; enum { ONE = 1, TWO }; void k(int a, int b, int c) {"+source+";}").Symbols["k"]
		if k.Problem != "" {
			t.Errorf("%s: %s", source, k.Problem)
		} else if got := show(k.Definition.Body.List[0].Expr); got != want {
			t.Errorf("%s gave %s, want %s", source, got, want)
		}
	}
}

func TestSizes(t *testing.T) {
	for declaration, want := range map[string]int{
		"unsigned long int T":                                 8,
		"float3 T[2][1 + 2]":                                  96,
		"struct { char a; float3 b; short c; } T":             48,
		"union { char a[5]; int b; } T":                       8,
		"struct { char a; struct { long x; } b, c; } T":       24,
		"struct __attribute__((packed)) { char a; int b; } T": 0,
		"struct { int a __attribute__((aligned(16))); } T":    0,
		"int T[-1 + 2]":                                       0,
	} {
		if s := mustParse(t, "typedef "+declaration+";").Symbols["T"]; s.Problem != "" || s.Type.Size() != want {
			t.Errorf("%s: %s size %d, want %d", declaration, s.Problem, s.Type.Size(), want)
		}
	}
}

func TestNamesFollowScopes(t *testing.T) {
	file := mustParse(t, "typedef int n; void k(n a) { { float n = 1; n * a; } n * b; for (int a = 0;;) a; a; }")
	body := file.Symbols["k"].Definition.Body.List
	if body[0].List[1].Form != Simple || body[1].Form != Declare || body[2].Body.Expr.Symbol.Slot != 3 || body[3].Expr.Symbol.Slot != 0 {
		t.Fatal("a name was taken for one that it hides")
	}
}

func TestAProblemStaysInItsDeclaration(t *testing.T) {
	for _, bad := range []string{
		"void bad(void) { goto end; end:; }",
		"int bad(int a) { return ({ a; }); }",
		"__attribute__((overloadable)) int bad(int a) { return a; }",
		"int bad(int); int bad(int a) { return unknown; }",
		"typedef struct { int a : 3; } S; int bad(S *s) { return 0; }",
		"int bad(void) { return " + strings.Repeat("(", 1e5) + "1" + strings.Repeat(")", 1e5) + "; }",
		"int bad(void) { return 1" + strings.Repeat("+1", 1e5) + "; }",
	} {
		symbols := mustParse(t, "\n"+bad+"\nvoid user(void) { bad(); }\nvoid good(void) {}").Symbols
		if got := symbols["user"].Problem; got != "line 2 was not understood" || symbols["good"].Definition == nil {
			t.Errorf("%.60s: the caller has the problem %q", bad, got)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add(`typedef struct S { float4 a[2]; struct S *n; } T; enum E { A = -1, B }; constant int c[] = {1, 2};
kernel __attribute__((vec_type_hint(int))) void k(global T *restrict t, int (*r)[2]) { for (int i = 0; i < sizeof(T); i++)
switch (i) { case A: t->a[i].x += (float4)(1.f).y; default: break; } do asm("" : "+f"(r)); while (0); }`)
	f.Fuzz(func(t *testing.T, source string) {
		file, err := parse(source)
		if err != nil {
			return
		}
		end := 0
		for _, d := range file.Declarations {
			if d.From < end || d.To <= d.From || d.To > len(file.Tokens) {
				t.Fatalf("a declaration spans %v, after %d", d.Span, end)
			}
			end = d.To
		}
	})
}
