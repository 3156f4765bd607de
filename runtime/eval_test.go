package runtime_test

import (
	"slices"
	"testing"

	"kiln/runtime"
)

func TestEvalKeepsDeclarations(t *testing.T) {
	root := writeFiles(t,
		"lib.js", "const hidden = 2; export const twice = (x) => x * hidden; export default 9; export { twice as 'a b' };",
		"data.json", `{"n": 3}`,
		"sub/load.ts", "#!/usr/bin/env kiln\nimport { one } from './one.js';\nexport const loaded: number = one + 1;\nexport default 4;",
		"sub/one.js", "export const one = 1;")
	vm, _ := newVM(t, runtime.Options{Root: root})
	for _, step := range [][2]string{
		{"const a = 1; let b = 2", "undefined"},
		{"function sum() { return a + b; } sum()", "3"},
		{"const a = 10; sum()", "12"},
		{"let b; b", "undefined"},
		{"early(); function early() { return 1; }", "undefined"},
		{"function early() { return 2; }", "undefined"},
		{"early()", "2"},
		{"class P { x = 1; }", "undefined"},
		{"class P { #y = 2; get y() { return this.#y; } } new P().y", "2"},
		{"const { c, d: [e] } = await { c: 1, d: [2] }; c + e", "3"},
		{"for (var i = 0; i < 3; i++); for (let j = 0; j < 3; j++); [i, typeof j]", "[ 3, 'undefined' ]"},
		{"{ a: 1, b: 2 }", "{ a: 1, b: 2 }"},
		{"{ const a = 3; }", "undefined"},
		{"a // comment", "10"},
		{`"text"`, "'text'"},
		{"Promise.resolve(1)", "Promise { 1 }"},
		{"const typed: number = 4; typed as number", "4"},
		{"import nine, {\n twice as double,\n 'a b' as ab } from './lib.js'\ndouble(nine) + ab(1)", "20"},
		{"typeof hidden", "'undefined'"},
		{`import * as lib from "./lib.js"; import data from "./data.json" with { type: "json" }; import "./lib.js"`, "undefined"},
		{"lib.twice(data.n)", "6"},
		{`import { assert } from "kiln/test"; assert === (await import("kiln/test")).assert`, "true"},
		{`(await import("./lib.js")).twice(4)`, "8"},
		{"`\nimport x from \"y\";\n`.length", "20"},
		{"/[/]/.test('/')", "true"},
	} {
		if got := eval(t, vm, step[0]).String(); got != step[1] {
			t.Errorf("%s\ngot %s, want %s", step[0], got, step[1])
		}
	}
	if _, err := vm.EvalFile(t.Context(), "sub/load.ts"); err != nil || eval(t, vm, "loaded").String() != "2" {
		t.Errorf("EvalFile: %v", err)
	}
	_, err := vm.Eval(t.Context(), "import { twice } from './lib.js';\n\nnull.x")
	wantError(t, err, "3 | null.x")
	_, err = vm.Eval(t.Context(), "import { thrice } from './lib.js'")
	wantError(t, err, `for import "thrice"`)
}

func TestClassify(t *testing.T) {
	for want, codes := range map[runtime.Completeness][]string{
		runtime.Complete:   {"", "1", "a b", "f())", "'open", "// {", "`${1}`", "{ a: 1 }", "{ a: 1, b: 2 }.a", "/`/", "if (a) b"},
		runtime.Unfinished: {"f(", "{", "{ a: 1,", "{ a: 1,\n b: {}", "1 +", "const a =", "if (a)", "x.", "[1,\n2", "`${", "x =>", "import {"},
		runtime.InText:     {"`", "f(`kernel {\n}", "/* a"},
	} {
		for _, code := range codes {
			if got := runtime.Classify(code); got != want {
				t.Errorf("%q is %d, want %d", code, got, want)
			}
		}
	}
}

func TestMembersRunsNoScriptCode(t *testing.T) {
	vm, out := newVM(t, runtime.Options{})
	eval(t, vm, `
		const ran = () => { console.log("ran"); return { inner: 1 }; };
		const o = { plain: { inner: 1 }, get trap() { return ran(); }, proxy: new Proxy({ inner: 1 }, { ownKeys: ran, get: ran, getPrototypeOf: ran }) };
		Object.defineProperty(o, "bound", { get: ran.bind() });
		o.text = "abc"; o.big = new Float32Array(1e7);`)
	for member, want := range map[string]string{"plain": "inner", "proxy": "inner", "text": "toUpperCase", "big": "subarray", "trap": "", "bound": "", "none": ""} {
		got := vm.Members(t.Context(), []string{"o", member})
		if want == "" && got != nil || want != "" && !slices.Contains(got, want) {
			t.Errorf("o.%s has %v, want %q", member, got, want)
		}
	}
	if out.Len() > 0 {
		t.Error("script code ran")
	}
}
