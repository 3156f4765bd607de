package clc

import (
	"strings"
	"testing"

	"kiln/internal/clsource"
)

func outlineIn(source, name string) (Outline, error) {
	unit, err := clsource.Load(clsource.Request{Text: source, ReadFile: func(string) ([]byte, error) { return nil, nil }})
	if err != nil {
		return Outline{}, err
	}
	code, err := unit.Preprocess(func(string) (int64, bool) { return 0, false })
	if err != nil {
		return Outline{}, err
	}
	return OutlineOf(code.Tokens, name), nil
}

func spellOutline(o Outline) string {
	text := strings.Repeat("[]", o.Dimensions)
	if o.Pointer {
		text += "*"
	}
	if o.Body == nil {
		return text
	}
	var members []string
	for _, member := range o.Body.Members {
		members = append(members, member.Name+spellOutline(member.Outline))
	}
	if o.Body.BitFields {
		members = append(members, ":")
	}
	return text + "{" + strings.Join(members, " ") + "}"
}

var outlines = map[string]string{
	"typedef struct { unsigned long int a, b[N[0]][2]; const volatile float4 c; unsigned d; } T;":      "{a b[][] c d}",
	"typedef struct node T; struct node { global T *next, *all[2]; int (*rows)[4]; int (*some[2]); };": "{next* all[]* rows* some[]*}",
	"typedef int Row[2]; typedef struct { Row a[3], *b; } U; typedef U V, T[2];":                       "[]{a[][] b*}",
	"typedef struct { struct in { int a; }; struct in b; union { int c; }; enum { X, Y } d;; } T;":     "{b{a} {c} d}",
	"typedef struct __attribute__((packed)) { _Alignas(8) int a __attribute__((aligned(2))), b; } T;":  "{a b}",
	"typedef struct { int a, : 3; __typeof__(a) b; } T;":                                               "{a b}",
	"typedef struct { int a : 3, b; } T;":                                                              "{b :}",
	"typedef int a; typedef struct { a a; float T; } T;":                                               "{a T}",
	"constant int t[] = {1, 2}, u = 3; void f(int); typedef struct { int a; } T;":                      "{a}",
	"int *g(void) { return 0; } int (*h(void))[2] { } typedef struct { int a; } T;":                    "{a}",
	"typedef struct { int a; } T; void f() { typedef struct { int b; } T; __asm__(\"}\"); }":           "{a}",
}

func TestOutlines(t *testing.T) {
	for source, want := range outlines {
		if outline, err := outlineIn(source, "T"); err != nil || spellOutline(outline) != want {
			t.Errorf("%s gave %s, %v", source, spellOutline(outline), err)
		}
	}
}

func FuzzOutline(f *testing.F) {
	for source := range outlines {
		f.Add(source)
	}
	f.Fuzz(func(t *testing.T, source string) {
		outline, err := outlineIn(source, "T")
		if err != nil || outline.Body == nil {
			return
		}
		for _, member := range outline.Body.Members {
			if member.Name == "" && member.Body == nil {
				t.Error("a member has neither a name nor members")
			}
		}
	})
}
