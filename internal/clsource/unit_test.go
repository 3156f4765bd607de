package clsource

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestHashFollowsContentAlone(t *testing.T) {
	const main = "#include \"a.h\"\nint x;\n"
	hash := func(files tree, request Request) string { return files.mustLoad(t, request).Hash() }
	base := tree{"main.cl": main, "a.h": "int y;\n"}
	want := hash(base, Request{})
	for name, got := range map[string]string{
		"Windows twin":   hash(tree{"main.cl": "\ufeff#include \"a.h\"\r\nint x;", "a.h": "\ufeffint y;\r\n"}, Request{}),
		"UTF-16":         hash(tree{"main.cl": main, "a.h": "\xff\xfei\x00n\x00t\x00 \x00y\x00;\x00"}, Request{}),
		"no-break space": hash(tree{"main.cl": main, "a.h": "int\u00a0y;\n"}, Request{}),
		"inline":         hash(base, Request{Text: main, Script: "/project/a.js", Line: 7}),
		"moved header":   hash(tree{"main.cl": main, "inc/a.h": "int y;\n"}, Request{Options: "-I inc"}),
	} {
		if got != want {
			t.Errorf("%s changes the hash", name)
		}
	}
	seen := map[string]string{want: "the base"}
	for name, got := range map[string]string{
		"edited header":  hash(tree{"main.cl": main, "a.h": "int z;\n"}, Request{}),
		"missing header": hash(tree{"main.cl": main}, Request{}),
		"define":         hash(base, Request{Defines: []Define{{"N", "1"}}}),
		"other value":    hash(base, Request{Options: "-D N=2"}),
		"option":         hash(base, Request{Options: "-cl-mad-enable"}),
	} {
		if other, clash := seen[got]; clash {
			t.Errorf("%s has the hash of %s", name, other)
		}
		seen[got] = name
	}
}

func TestCacheable(t *testing.T) {
	for _, c := range []struct {
		request Request
		want    bool
	}{
		{Request{Text: "int x; // __DATE__"}, true},
		{Request{Text: "#include \"absent.h\""}, true},
		{Request{Text: "#include NAME", Defines: []Define{{"NAME", `"a.h"`}}}, true},
		{Request{Text: "#include UNKNOWN"}, false},
		{Request{Text: "#define R R R\n#include R"}, false},
		{Request{Text: "constant char when[] = __TIME__;"}, false},
		{Request{Text: "int line = __LINE__;"}, false},
		{Request{Text: "%:include \"a.h\""}, false},
		{Request{Text: "#if __has_include(NAME)\n#endif"}, false},
		{Request{Text: "int x;", Options: "-include a.h"}, false},
	} {
		if got := (tree{"a.h": ""}).mustLoad(t, c.request).Cacheable(); got != c.want {
			t.Errorf("%+v: got %v", c.request, got)
		}
	}
}

func TestDefinesAndOptionsStayOnTheirLines(t *testing.T) {
	unit := tree{}.mustLoad(t, Request{
		Text:    "int x;",
		Defines: []Define{{"SQ(x)", "((x) * // square\n (x))"}, {"S", `"a -b"`}, {"EMPTY", ""}},
		Options: `-w -DA -D B=2 -D "C=1 + 2" -DQ=\"q\" -DCH='c' -I "some where" -cl-mad-enable`,
	})
	source, cleanup, err := unit.Mirror("int after;")
	if err != nil {
		t.Fatal(err)
	}
	defer cleanup()
	const want = `#line 1 "<defines>"
#define SQ(x) ((x) * (x))
#define S "a -b"
#define EMPTY 
#define A 1
#define B 2
#define C 1 + 2
#define Q "q"
#define CH 'c'

#line 1 "<source>"
int x;

#line 1 "<kiln>"
int after;
`
	if source.Text != want || source.Options != "-w -cl-mad-enable" {
		t.Errorf("got options %q and\n%s", source.Options, source.Text)
	}
}

func TestBadRequestsAreRefused(t *testing.T) {
	endless := tree{"main.cl": `#include "0.h"`}
	for i := range MaxFiles {
		endless[fmt.Sprintf("%d.h", i)] = fmt.Sprintf(`#include "%d.h"`, i+1)
	}
	const spirv = "\x03\x02\x23\x07 twenty more bytes.."
	for _, c := range []struct {
		files   tree
		request Request
		want    string
	}{
		{nil, Request{Text: "x", Defines: []Define{{"A B", "1"}}}, `"A B" is not a macro name`},
		{nil, Request{Text: "x", Defines: []Define{{"A", `1 \`}}}, "the define A has"},
		{nil, Request{Text: "x", Defines: []Define{{"A", `1 /* 2`}}}, "the define A has"},
		{nil, Request{Text: "x", Defines: []Define{{"A", `"open\"`}}}, "the define A has"},
		{nil, Request{Text: "x", Options: "-w -I"}, "-I needs a value"},
		{tree{"main.cl": "i\x00n\x00"}, Request{}, "NUL bytes"},
		{tree{"main.cl": strings.Repeat(" ", MaxBytes+1)}, Request{}, "limit of 64 MiB"},
		{endless, Request{}, "limit of 4096 files"},
		{tree{"main.cl": spirv[:9]}, Request{}, "cut short"},
		{tree{"main.cl": spirv}, Request{Options: "-DN=1"}, "the define N would have no effect"},
	} {
		if _, err := c.files.load(c.request); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %q", err, c.want)
		}
	}
}

func TestParentOfALinkedFolderIsTheRealOne(t *testing.T) {
	dir := tree{"app/main.cl": `#include "inc/a.h"`, "app/b.h": "wrong", "lib/inc/a.h": `#include "../b.h"`, "lib/b.h": "right"}.write(t)
	if err := os.Symlink("../lib/inc", filepath.Join(dir, "app/inc")); err != nil {
		t.Fatal(err)
	}
	unit, err := Load(Request{Path: filepath.Join(dir, "app/main.cl"), ReadFile: os.ReadFile})
	if err != nil {
		t.Fatal(err)
	}
	if got := unit.files[len(unit.files)-1].text; got != "right\n" {
		t.Errorf("included %q", got)
	}
}

func TestCleanupRemovesTheCopies(t *testing.T) {
	temp := t.TempDir()
	t.Setenv("TMPDIR", temp)
	_, cleanup, err := tree{"main.cl": `#include "a.h"`, "a.h": ""}.mustLoad(t, Request{}).Mirror("")
	if err != nil {
		t.Fatal(err)
	}
	during, _ := os.ReadDir(temp)
	cleanup()
	if after, _ := os.ReadDir(temp); len(during) != 1 || len(after) != 0 {
		t.Errorf("%d folders during the build, %d after", len(during), len(after))
	}
}

func FuzzScan(f *testing.F) {
	f.Add("#include \"a.h\"\n"+plainKernel, "#pragma once\n#define A(x, ...) x##y #x\n", "-DB=2 -I.")
	f.Add("#define S(x) #x\n#include S(a.h)\n#if __has_include(<a.h>)\n#else\n#endif", "struct { int a; } b;\\\n", "")
	f.Add("#if __has_include(<__has_include(<a.h>)", "", "")
	f.Fuzz(func(t *testing.T, main, header, options string) {
		t.Setenv("TMPDIR", t.TempDir())
		unit, err := tree{"main.cl": main, "a.h": header}.load(Request{Options: options})
		if err != nil {
			return
		}
		if unit.Splittable("k") && !strings.Contains(main+header, "k") {
			t.Error("a kernel that does not exist is splittable")
		}
		if unit.il != nil {
			return
		}
		m := &mirror{unit: unit}
		defer m.remove()
		if got, want := strings.Count(m.render(unit.main), "\n"), strings.Count(unit.main.text, "\n")+2; got != want {
			t.Errorf("staged %d lines of %d", got, want)
		}
	})
}
