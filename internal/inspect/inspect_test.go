package inspect_test

import (
	"strings"
	"testing"

	"github.com/dop251/goja"
	"pgregory.net/rapid"

	"kiln/internal/inspect"
)

// world returns a runtime in which the function ran fails the test.
func world(t *testing.T) (*inspect.Inspector, func(code string) goja.Value) {
	t.Helper()
	js := goja.New()
	inspector := inspect.New(js, func(*goja.Object) (string, bool) { return "", false })
	if err := js.Set("ran", func() { t.Error("script code ran") }); err != nil {
		t.Fatal(err)
	}
	return inspector, func(code string) goja.Value {
		value, err := js.RunString("(" + code + ")")
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

func TestInspect(t *testing.T) {
	inspector, run := world(t)
	for code, want := range map[string]string{
		`[-0, 1n, NaN, null, undefined, true, Symbol("s")]`:                                                   "[ -0, 1n, NaN, null, undefined, true, Symbol(s) ]",
		`["it's", "a\n\x1b", '"\'']`:                                                                          `[ "it's", 'a\n\x1B', '"\'' ]`,
		`{ "a-b": 1, [Symbol("k")]: 2, f() {}, g: (0, () => 1) }`:                                             "{ 'a-b': 1, f: [Function: f], g: [Function (anonymous)], [Symbol(k)]: 2 }",
		`{ a: { b: { c: { d: { e: 1 } } } } }`:                                                                "{ a: { b: { c: { d: [Object] } } } }",
		`(() => { const a = { n: [] }; a.n.push(a); return a; })()`:                                           "{ n: [ [Circular] ] }",
		`new (class Point { x = 1; })()`:                                                                      "Point { x: 1 }",
		`[new Map([["k", new Set([1])]]), new Map(), Object.create(null)]`:                                    "[ Map(1) { 'k' => Set(1) { 1 } }, Map(0) {}, {} ]",
		`Object.assign([1, , 3], { extra: 4 })`:                                                               "[ 1, <empty>, 3, extra: 4 ]",
		`[new Date(0), new Date(NaN), /a\/b/gi, new Number(1)]`:                                               `[ 1970-01-01T00:00:00.000Z, Invalid Date, /a\/b/gi, [Number: 1] ]`,
		`[new Promise(() => {}), new ArrayBuffer(3)]`:                                                         "[ Promise { <pending> }, ArrayBuffer { byteLength: 3 } ]",
		`new BigInt64Array([5n])`:                                                                             "BigInt64Array(1) [ 5n ]",
		`new Float32Array([0.1, 1 / 3, 16777216])`:                                                            "Float32Array(3) [ 0.10000000149011612, 0.3333333432674408, 16777216 ]",
		`{ get a() { ran(); }, set b(x) {}, toString: 1 }`:                                                    "{ a: [Getter], b: [Setter], toString: 1 }",
		`new Proxy({ a: 1 }, { get: ran, ownKeys: ran, getPrototypeOf: ran, getOwnPropertyDescriptor: ran })`: "{ a: 1 }",
		`Object.create(new Proxy({}, { get: ran, getOwnPropertyDescriptor: ran, getPrototypeOf: ran }))`:      "{}",
		`(() => { const p = Proxy.revocable({}, {}); p.revoke(); return p.proxy; })()`:                        "[Revoked proxy]",
		`Object.defineProperty(new Int8Array(1), "length", { get: ran })`:                                     "Int8Array(1) [ 0 ]",
		`{ first: "x".repeat(40), second: ["y".repeat(40)] }`:                                                 "{\n  first: '" + strings.Repeat("x", 40) + "',\n  second: [ '" + strings.Repeat("y", 40) + "' ]\n}",
	} {
		if got := inspector.Inspect(run(code), false); got != want {
			t.Errorf("%s\n got %s\nwant %s", code, got, want)
		}
	}
}

func TestLongListsAreCut(t *testing.T) {
	inspector, run := world(t)
	for code, tail := range map[string]string{
		"new Uint8Array(1e8)":    "  ... 99999900 more items\n]",
		"new Array(2 ** 32 - 1)": "  ... 4294967195 more items\n]",
	} {
		if got := inspector.Inspect(run(code), false); !strings.HasSuffix(got, tail) || len(got) > 1500 {
			t.Errorf("%s is\n%s", code, got)
		}
	}
	if got := inspector.InspectFully(run("new Uint8Array(500).fill(7)"), false); strings.Count(got, "7") != 500 {
		t.Errorf("in full:\n%s", got)
	}
}

func TestColorDoesNotChangeTheLayout(t *testing.T) {
	inspector, run := world(t)
	value := run(`{ a: Array.from({ length: 40 }, (_, i) => i * i), b: ["x", null] }`)
	colored := inspector.Inspect(value, true)
	plain := strings.NewReplacer("\x1b[0m", "", "\x1b[1m", "", "\x1b[32m", "", "\x1b[33m", "").Replace(colored)
	if plain == colored || plain != inspector.Inspect(value, false) {
		t.Errorf("got %q", colored)
	}
}

func TestFormat(t *testing.T) {
	inspector, run := world(t)
	for code, want := range map[string]string{
		`"%s is %d, %i or %f", "x", "1.5", 2.9, 1e21`: "x is 1.5, 2 or 1e+21",
		`"%j %o%c!", { a: [1] }, "s", "color: red"`:   `{"a":[1]} 's'!`,
		`"100%% %z %s %s %", 1`:                       "100% %z 1 %s %",
		`"100%%"`:                                     "100%%",
		`1, "a", ["b"]`:                               "1 a [ 'b' ]",
		`"%d", { valueOf: ran }, "more"`:              "NaN more",
	} {
		list := run("[" + code + "]").(*goja.Object)
		var args []goja.Value
		for i := range list.Get("length").ToInteger() {
			args = append(args, list.GetIdx(i))
		}
		if got := inspector.Format(args, false); got != want {
			t.Errorf("%s: got %q, want %q", code, got, want)
		}
	}
}

func TestTable(t *testing.T) {
	inspector, run := world(t)
	rows := run(`[{ a: 1, b: "日本" }, { b: [1, { c: 2 }] }, 7]`)
	want := `┌─────────┬───┬─────────────────┬────────┐
│ (index) │ a │ b               │ Values │
├─────────┼───┼─────────────────┼────────┤
│ 0       │ 1 │ '日本'          │        │
│ 1       │   │ [ 1, [Object] ] │        │
│ 2       │   │                 │ 7      │
└─────────┴───┴─────────────────┴────────┘`
	if got := inspector.Table(rows, nil); got != want {
		t.Errorf("got\n%s", got)
	}
	if got := inspector.Table(rows, []string{"a"}); strings.Contains(got, "b") || !strings.Contains(got, "│ 0       │ 1 │") {
		t.Errorf("with one column:\n%s", got)
	}
}

func TestStringsPrintAsTheirSource(t *testing.T) {
	inspector, run := world(t)
	js := goja.New()
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.String().Draw(t, "text")
		if printed := inspector.Inspect(js.ToValue(text), false); run(printed).String() != text {
			t.Fatalf("%q printed as %s", text, printed)
		}
	})
}
