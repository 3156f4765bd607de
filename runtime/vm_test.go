package runtime_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"kiln/runtime"
)

// newVM returns a VM and all that it prints.
func newVM(t testing.TB, options runtime.Options) (*runtime.VM, *strings.Builder) {
	t.Helper()
	var out strings.Builder
	options.Stdout, options.Stderr, options.Device = &out, &out, os.Getenv("KILN_DEVICE")
	vm, err := runtime.New(options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(vm.Close)
	return vm, &out
}

// writeFiles returns a new folder that holds files, given as names and contents in turn.
func writeFiles(t *testing.T, files ...string) string {
	t.Helper()
	folder := t.TempDir()
	for i := 0; i < len(files); i += 2 {
		path := filepath.Join(folder, files[i])
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(files[i+1]), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	return folder
}

func eval(t testing.TB, vm *runtime.VM, code string) runtime.Value {
	t.Helper()
	value, err := vm.Eval(t.Context(), code)
	if err != nil {
		t.Fatalf("%s\n%v", code, err)
	}
	return value
}

func wantError(t *testing.T, err error, part string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), part) {
		t.Errorf("got error %v, want one with %q", err, part)
	}
}

func TestScriptsPrint(t *testing.T) {
	for name, c := range map[string]struct{ code, want string }{
		"order of tasks": {`
			setTimeout(() => console.log("late"), 20);
			setTimeout((a, b) => console.log(a, b), 0, "early", 1);
			clearTimeout(setTimeout(() => console.log("never")));
			queueMicrotask(() => console.log("micro"));
			console.log("first");`, "first\nmicro\nearly 1\nlate\n"},
		"interval":        {`let n = 0; const t = setInterval(() => { console.log(++n); if (n === 2) clearInterval(t); });`, "1\n2\n"},
		"top-level await": {`console.log(await new Promise((done) => setTimeout(done, 1, 7)))`, "7\n"},
		"using": {`
			{ using a = { [Symbol.dispose]: () => console.log("a") }; console.log("body"); }
			await using b = { [Symbol.asyncDispose]: async () => console.log("b") };`, "body\na\nb\n"},
		"async generator":   {`async function* g() { yield 1; yield 2; } for await (const x of g()) console.log(x);`, "1\n2\n"},
		"TypeScript":        {`enum E { A = 4 } const x: number = E.A; console.log(x)`, "4\n"},
		"tagged template":   {"const strings = (s) => s, site = () => strings`a${1}\\n`; console.log(site() === site(), site().raw)", "true [ 'a', '\\\\n' ]\n"},
		"strict mode":       {`try { undeclared = 1; } catch (e) { console.log(e.name); }`, "ReferenceError\n"},
		"handled rejection": {`const p = Promise.reject(1); await null; p.catch(console.log);`, "1\n"},
		"exit 0":            {`setTimeout(() => console.log("no")); try { kiln.exit(); } finally { console.log("no"); }`, ""},
		"missing import":    {`await import("./none.js").catch((e) => console.log(e.message))`, `cannot import "./none.js": there is no file none.js` + "\n"},
		"groups and counts": {`console.group("g"); console.count(); console.count(); console.groupEnd(); console.assert(0, "%d", 1); console.assert(1);`,
			"g\n  default: 1\n  default: 2\nAssertion failed: 1\n"},
		"text codecs": {`
			const bytes = new TextEncoder().encode("\uFEFFé😀"), decoder = new TextDecoder();
			console.log(bytes.length, decoder.decode(bytes.subarray(0, 7), { stream: true }), decoder.decode(bytes.subarray(7)));
			console.log(decoder.decode(new Uint8Array([97, 255]).buffer));
			try { new TextDecoder("utf-8", { fatal: true }).decode(new Uint8Array([255])); } catch (e) { console.log(e.name); }`,
			"9 é 😀\na\uFFFD\nTypeError\n"},
		"guarded built-ins": {`
			class Mine extends Uint8Array {}
			const a = new Float32Array(2);
			console.log(a instanceof Float32Array, a instanceof Int8Array, a.constructor === Float32Array, a.map((x) => x + 1));
			console.log(new Mine(1) instanceof Uint8Array, new Uint8Array(1) instanceof Mine, [[1, [2]]].flat(Infinity), "a".repeat(2), JSON.parse('["[["]'));`,
			"true false true Float32Array(2) [ 1, 1 ]\ntrue false [ 1, 2 ] aa [ '[[' ]\n"},
	} {
		t.Run(name, func(t *testing.T) {
			vm, out := newVM(t, runtime.Options{})
			if err := vm.Run(t.Context(), "test", c.code); err != nil || out.String() != c.want {
				t.Errorf("printed %q with error %v, want %q", out, err, c.want)
			}
		})
	}
}

func TestFailuresLeaveTheVMUsable(t *testing.T) {
	for code, want := range map[string]string{
		`throw { code: 3 }`:                                         "Uncaught { code: 3 }",
		`Promise.reject(new RangeError("r")); 1`:                    "Unhandled rejection: RangeError: r",
		`setTimeout(() => { throw new Error("late"); })`:            "Error: late",
		`await new Promise(() => {})`:                               "nothing is left to settle",
		`throw new Error("a", { cause: new Error("b") })`:           "Caused by Error: b",
		`const e = new Error("a"); e.cause = e; throw e`:            "Caused by Error: a",
		`class Mine extends Error {}; throw new Mine("m")`:          "Mine: m",
		`import { sun } from "kiln/test"`:                           `No matching export in "kiln/test" for import "sun"`,
		`import "kiln/nope"`:                                        "the built-in ones are kiln/array",
		`import fs from "node:fs"; fs`:                              "none of Node's modules",
		`console.log(/[z-a]/)`:                                      "SyntaxError",
		`const area = side * side; const side = 2; kiln.exit(area)`: "before initialization",
		`console.log(side); export let side = 2`:                    "before initialization",
		`kiln.exit(256)`:                                            "integer from 0 to 255",
		`setTimeout("code")`:                                        "expected a function",
		`function f() { f(); } f()`:                                 "nested more than",
		`async function f() { await f(); } await f()`:               "nested more than",
		`const o = { get x() { return o.x; } }; o.x`:                "nested more than",
		`const a = []; a.push(a); a.flat(Infinity)`:                 "nested more than",
		`const e = new Error(); e.name = e; String(e)`:              "nested more than",
		`JSON.parse("[".repeat(1e7))`:                               "nested more than",
		`new Float64Array(2 ** 45)`:                                 "cannot allocate",
		`new ArrayBuffer(2 ** 48)`:                                  "cannot allocate",
		`"x".repeat(2 ** 40)`:                                       "over the limit",
		`"x".padEnd(2 ** 40)`:                                       "over the limit",
		`throw new Proxy({}, { get() { throw 1; } })`:               "Uncaught {}",
		`const e = new Error(); e.__defineGetter__("message", () => { for (;;); }); throw e`: "Error",
	} {
		t.Run(code, func(t *testing.T) {
			vm, _ := newVM(t, runtime.Options{})
			wantError(t, vm.Run(t.Context(), "test", code), want)
			if got := eval(t, vm, "await Promise.resolve(1) + 1").String(); got != "2" {
				t.Errorf("afterwards 1 + 1 is %s", got)
			}
		})
	}
}

func TestRunFileRefusesWhatIsNoScript(t *testing.T) {
	vm, _ := newVM(t, runtime.Options{Root: writeFiles(t, "k.cl", "not a kernel", "data.json", "7")})
	for name, want := range map[string]string{"k.cl": "k.cl is OpenCL C, not a script", "data.json": "data.json is data, not a script"} {
		err := vm.RunFile(t.Context(), name)
		wantError(t, err, want)
		if code := runtime.ExitCode(err); code != runtime.ExitUsage {
			t.Errorf("%s gave exit code %d", name, code)
		}
		if _, err := vm.Import(t.Context(), name); err != nil {
			t.Errorf("%s cannot be imported: %v", name, err)
		}
	}
}

func TestDeeplyNestedSourceIsRefused(t *testing.T) {
	deep := strings.Repeat("([", 2_000_000)
	vm, _ := newVM(t, runtime.Options{Root: writeFiles(t, "deep.js", deep)})
	_, err := vm.Eval(t.Context(), deep)
	wantError(t, err, "nesting depth")
	wantError(t, vm.RunFile(t.Context(), "deep.js"), "nesting depth")
	wantError(t, vm.Run(t.Context(), "test", `import "./deep.js"`), "nesting depth")
}

func TestErrorsShowTheUsersPlace(t *testing.T) {
	const folder = "a b%20é#?"
	root := writeFiles(t,
		folder+"/main.ts", "import { check } from \"./lib.js\";\ninterface Unused { a: 1 }\n\nawait null;\ncheck(-1);\n",
		folder+"/lib.ts", "export function check(n: number): void {\n\tif (n < 0) throw new RangeError(`bad ${n}`);\n}",
		"syntax.js", "const é = 1;\nconst ü = é +* 2;\n")
	vm, _ := newVM(t, runtime.Options{Root: root})
	for path, want := range map[string]string{
		folder + "/main.ts": `RangeError: bad -1
    at check (a b%20é#?/lib.ts:2:19)
      2 |  if (n < 0) throw new RangeError(` + "`bad ${n}`" + `);
        |                   ^
    at a b%20é#?/main.ts:5:6`,
		"syntax.js": `SyntaxError: Unexpected "*"
    at syntax.js:2:14
      2 | const ü = é +* 2;
        |              ^`,
	} {
		if err := vm.RunFile(t.Context(), path); err == nil || err.Error() != want {
			t.Errorf("got\n%v\nwant\n%s", err, want)
		}
	}
}

func TestContextStopsScripts(t *testing.T) {
	vm, _ := newVM(t, runtime.Options{})
	eval(t, vm, "let kept = 5")
	for _, code := range []string{
		`for (;;) try { for (;;); } catch {}`,
		`await null; [1].forEach(() => { for (;;); })`,
		`for (;;) await null`,
		`function* g() { for (;;); } g().next()`,
		`await new Promise((done) => setTimeout(done, 1e9))`,
	} {
		ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
		_, err := vm.Eval(ctx, code)
		cancel()
		if !errors.Is(err, context.DeadlineExceeded) || runtime.ExitCode(err) != runtime.ExitTimeLimit {
			t.Errorf("%s: got %v", code, err)
		}
		if got := eval(t, vm, "await kept").String(); got != "5" {
			t.Errorf("after %s, kept is %s", code, got)
		}
	}
}

func TestExitIsAnErrorNotAnExit(t *testing.T) {
	vm, _ := newVM(t, runtime.Options{})
	for _, code := range []string{`kiln.exit(7)`, `setTimeout(kiln.exit, 0, 7)`, `Promise.resolve(7).then(kiln.exit)`} {
		err := vm.Run(t.Context(), "test", code)
		if exit, ok := errors.AsType[*runtime.ExitError](err); !ok || exit.Code != 7 {
			t.Errorf("%s: got %v", code, err)
		}
	}
	vm.Close()
	if err := vm.Run(t.Context(), "test", "1"); !errors.Is(err, runtime.ErrClosed) {
		t.Errorf("after Close: got %v", err)
	}
}
