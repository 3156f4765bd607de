package runtime_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"golang.org/x/text/encoding/unicode"

	"kiln/internal/files"
	"kiln/runtime"
)

func TestImports(t *testing.T) {
	folder := writeFiles(t,
		"main.js", `
			import { count } from "./sub/a";
			import { count as again } from "./sub/../sub/a.js";
			import data from "./data.json";
			import source from "./k.cl";
			import dependency from "dependency";
			const name = "a", late = await import("./sub/" + name + ".js");
			console.log(count(), again(), data.list, source, dependency, late.folder.endsWith("/sub"));`,
		"sub/a.js", "let n = 0; export const count = () => ++n; export const folder = import.meta.dirname;",
		"data.json", `{"list": [1]}`,
		"k.cl", "text",
		"node_modules/dependency/index.js", "module.exports = 5;")
	vm, out := newVM(t, runtime.Options{})
	if err := vm.RunFile(t.Context(), filepath.Join(folder, "main.js")); err != nil || out.String() != "1 2 [ 1 ] text 5 true\n" {
		t.Errorf("printed %q with error %v", out, err)
	}
}

func TestScriptsAsEditorsSaveThem(t *testing.T) {
	crlf := func(text string) string { return strings.ReplaceAll(text, "\n", "\r\n") }
	utf16 := func(order unicode.Endianness) func(string) string {
		return func(text string) string {
			encoded, _ := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(crlf(text))
			return encoded
		}
	}
	for name, save := range map[string]func(string) string{
		"clean":           func(text string) string { return text },
		"CRLF":            crlf,
		"BOM":             func(text string) string { return "\uFEFF" + crlf(text) },
		"UTF-16LE":        utf16(unicode.LittleEndian),
		"UTF-16BE":        utf16(unicode.BigEndian),
		"no last newline": strings.TrimSpace,
		"Latin-1 comment": func(text string) string { return strings.Replace(text, "café", "caf\xe9", 1) },
	} {
		t.Run(name, func(t *testing.T) {
			vm, out := newVM(t, runtime.Options{Root: writeFiles(t,
				"main.ts", save("#!/usr/bin/env kiln\nimport data from './data.json'; // café\nconsole.log([data.a, `x\ny`]);\nnull.x;\n"),
				"data.json", save("{\n\"a\": \"ü\"\n}\n"))})
			wantError(t, vm.RunFile(t.Context(), "main.ts"), "at main.ts:5:6\n      5 | null.x;\n")
			if want := "[ 'ü', 'x\\ny' ]\n"; out.String() != want {
				t.Errorf("printed %q, want %q", out, want)
			}
		})
	}
}

func TestConfinement(t *testing.T) {
	const kernel = "kernel void k(global int *a) { a[0] = 1; }"
	folder := writeFiles(t,
		"root/in.js", "export default 1;", "root/in.cl", kernel, "root/includes.cl", `#include "../out.cl"`,
		"out.js", "export default 2;", "out.cl", kernel, "node_modules/p/index.js", "")
	root := filepath.Join(folder, "root")
	if err := os.Symlink(folder, filepath.Join(root, "link")); err != nil {
		t.Fatal(err)
	}
	const io = `import { readText, writeText } from "kiln/io";`
	inside := []string{`import "./in.js"`, `gpu.load("in.cl")`, io + `writeText("new.txt", readText("in.js"))`}
	outside := []string{
		`import "../out.js"`, `import "` + folder + `/out.js"`, `import "./link/out.js"`, `import "p"`,
		`const name = "out"; await import("../" + name + ".js")`, `gpu.load("../out.cl")`, `gpu.load("includes.cl")`,
		io + `readText("link/out.js")`, io + `writeText("../made.txt", "")`, io + `writeText("link/made.txt", "")`,
	}
	confined, _ := newVM(t, runtime.Options{Root: root})
	off, _ := newVM(t, runtime.Options{Root: root, NoFiles: true})
	for _, code := range inside {
		if err := confined.Run(t.Context(), "test", code); err != nil {
			t.Errorf("%s: %v", code, err)
		}
		if err := off.Run(t.Context(), "test", code); !errors.Is(err, files.ErrDenied) {
			t.Errorf("%s with NoFiles: got %v", code, err)
		}
	}
	for _, code := range outside {
		if confined.Run(t.Context(), "test", code) == nil {
			t.Errorf("%s was allowed", code)
		}
	}
	if _, err := os.Stat(filepath.Join(root, "new.txt")); err != nil {
		t.Error(err)
	}
	if _, err := os.Stat(filepath.Join(folder, "made.txt")); err == nil {
		t.Error("a file was written outside the root")
	}
}

func TestEmbeddedScripts(t *testing.T) {
	vm, out := newVM(t, runtime.Options{NoFiles: true, Scripts: fstest.MapFS{
		"app/main.js":    {Data: []byte(`import { put } from "../lib/put.ts"; const b = gpu.buffer("int", 1); put(1, b); console.log(b.read()[0]);`)},
		"lib/put.ts":     {Data: []byte(`export const { put } = gpu.load("cl/put.cl");`)},
		"lib/cl/put.cl":  {Data: []byte("#include \"value.h\"\nkernel void put(global int *a) { a[0] = VALUE; }")},
		"lib/cl/value.h": {Data: []byte("#define VALUE 42")},
	}})
	if err := vm.RunFile(t.Context(), runtime.ScriptsDir+"/app/main.js"); err != nil || out.String() != "42\n" {
		t.Errorf("printed %q with error %v", out, err)
	}
}

func TestStandardInput(t *testing.T) {
	const input = "\uFEFFone\r\n\ntwo\nrest"
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM).NewEncoder().String(input)
	for _, encoded := range []string{input, wide} {
		vm, _ := newVM(t, runtime.Options{Stdin: strings.NewReader(encoded)})
		got := eval(t, vm, "const { line, text } = kiln.stdin; [line(), line(), text(), line(), kiln.stdin.bytes().length]").String()
		if want := `[ 'one', '', 'two\nrest', null, 0 ]`; got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
