package clsource

import (
	"strings"
	"testing"
)

func TestEveryDriversLogReadsTheSame(t *testing.T) {
	unit := tree{"main.cl": "#include \"a.h\"\n", "a.h": "int a;\r\n\t/* é */ int b = oops;\r\n"}.mustLoad(t, Request{})
	const want = `cannot compile /project/main.cl
/project/a.h:2:18: error: use of undeclared identifier 'oops'
    2 |     /* é */ int b = oops;
      |                     ^`
	for name, log := range map[string]string{
		"PoCL": "error: /project/a.h:2:19: use of undeclared identifier 'oops'\n" +
			"warning: /project/a.h:1:5: unused\nDevice pthread failed to build the program\n",
		"Oclgrind": "/tmp/kiln-123/2.h:3:19: error: use of undeclared identifier 'oops'\n",
		"Clang": "In file included from /project/main.cl:1:\n/project/a.h:1:5: warning: unused\n/project/a.h:1:1: note: here\n" +
			"/project/a.h:2:19: error: use of undeclared identifier 'oops'\n  int b = oops;\n  ^\n" +
			"opencl-c.h:90:1: note: candidate function\n1 error generated.\n\x00",
	} {
		if got := unit.Explain(log).Error(); got != want {
			t.Errorf("%s:\n%s", name, got)
		}
	}
}

func TestALogWithoutPlacesIsShownWhole(t *testing.T) {
	got := tree{}.mustLoad(t, Request{Text: "x"}).Explain("ptxas fatal : Unresolved extern function 'f'\n").Error()
	if got != "cannot compile the program\nptxas fatal : Unresolved extern function 'f'" {
		t.Error(got)
	}
}

func TestInlineSourceIsFoundInItsScript(t *testing.T) {
	for _, c := range []struct {
		name, script, text string
		call, line         int // of the script; of the text
		want               string
	}{
		{"at the call", "//\ngpu.compile(`\n  int a = oops;\n`);", "\n  int a = oops;\n", 2, 2, "/project/s.js:3:11"},
		{"on one line", "gpu.compile(\"  int a = oops;\");", "  int a = oops;", 1, 1, "/project/s.js:1:24"},
		{"in a variable", "const s = `int b;\n  int a = oops;`;\n\ngpu.compile(s);", "int b;\n  int a = oops;", 4, 2, "/project/s.js:2:11"},
		{"the nearer twin", "f(`  int a = oops;`);\n\nf(`  int a = oops;`);", "  int a = oops;", 3, 1, "/project/s.js:3:14"},
		{"with a substitution", "gpu.compile(`\n  int a = ${x};\n`);", "\n  int a = oops;\n", 1, 2, "/project/s.js:2:11"},
		{"after a long one", "gpu.compile(`\n${x}\n  int a = oops;\n`);", "\n1\n2\n  int a = oops;\n", 1, 4, "/project/s.js:3:11"},
		{"generated", "gpu.compile(make());", "\n  int a = oops;\n", 1, 2, "<source from s.js line 1>:2:11"},
	} {
		unit := tree{"s.js": c.script}.mustLoad(t, Request{Text: c.text, Script: "/project/s.js", Line: c.call})
		name, first := unit.origin(unit.main)
		log := Diagnostic{File: name, Line: first + c.line - 1, Column: 11, Severity: "error", Message: "bad"}.String()
		if got := unit.Explain(log).Error(); !strings.Contains(got, "\n"+c.want+": error: bad\n") {
			t.Errorf("%s: want %s in\n%s", c.name, c.want, got)
		}
	}
}

func TestLongLogsAndLinesAreCut(t *testing.T) {
	unit := tree{"main.cl": strings.Repeat("x", 5000) + "?" + strings.Repeat("x", 5000)}.mustLoad(t, Request{})
	got := unit.Explain(strings.Repeat("/project/main.cl:1:5001: error: bad\n", 30)).Error()
	lines := strings.Split(got, "\n")
	if len(got) > 8000 || lines[len(lines)-1] != "and 10 more" || strings.Index(lines[2], "?") != strings.Index(lines[3], "^") {
		t.Error(got)
	}
}

func FuzzExplain(f *testing.F) {
	f.Add("error: /project/s.js:1:3 <Spelling=<defines>:1:9>: bad\n", "int é;\n\tx")
	f.Add("/project/s.js:2:0: fatal error: "+missingMark+" 1 0 0\n", "#include <a.h>")
	f.Fuzz(func(t *testing.T, log, text string) {
		unit, err := tree{"s.js": "f(`" + text + "`)"}.load(Request{Text: text, Script: "/project/s.js", Line: 1})
		if err != nil {
			return
		}
		if got := unit.Explain(log).Error(); !strings.HasPrefix(got, "cannot compile") || strings.Contains(got, "\x1b") {
			t.Errorf("got %q", got)
		}
	})
}
