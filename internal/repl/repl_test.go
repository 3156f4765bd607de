package repl_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"kiln/internal/testenv"
)

const compile = "const program = gpu.compile(`kernel void twice(global float *a) { a[get_global_id(0)] *= 2; }" +
	" kernel void wild(global int *a) { a[1L << 44] = 1; } kernel void spin(global volatile int *a) { while (a[0] == 0) {} }`)"

func paste(text string) string { return "\x1b[200~" + text + "\x1b[201~" }

func TestValuesAndDeclarations(t *testing.T) {
	tty, banner := open(t, t.TempDir())
	tty.submit("console.log(gpu.info.name)")
	if name := tty.answer(); name == "" || !strings.Contains(banner, name) {
		t.Errorf("the banner %q does not name %q", banner, name)
	}
	tty.says("const a = 1", "")
	tty.says("const a = await new Promise((done) => setTimeout(done, 5, 2))", "")
	tty.says("a * 21", "42")
	tty.says("_ + 1", "43")
	tty.says("const _ = 'mine'; 1", "1")
	tty.says("_", "'mine'")
	tty.mentions("nope()", "ReferenceError: nope is not defined", "1 | nope()")
	tty.mentions("1 +* 2", "SyntaxError")
	tty.mentions("(function f() { f(); })()", "RangeError")
	tty.mentions("void Promise.reject(new Error('lost'))", "Unhandled rejection: Error: lost")
	tty.says("typeof assertClose", "'function'")
	tty.says("const readText = 5; readText", "5")

	tty.says(compile, "")
	tty.mentions("const b = gpu.buffer('float', [1000, 1000]).fill(3); b", "float[1000, 1000]", "3, 3, …, 3")
	tty.mentions("program.twice", "twice(global float *a)", "max work-group size")
	tty.mentions("gpu.record(() => program.twice({ global: 64, local: 8 }, b))", "twice", "explicit")
	tty.press(ctrlD)
	tty.ends(0)
}

func TestMultiLineInput(t *testing.T) {
	tty, _ := open(t, t.TempDir())
	tty.says("const source = `kernel void k() {\r\t// a `+'}'+` here\r\r}`; source", `'kernel void k() {\n\t// a } here\n\n}'`)
	tty.says("{ a: 1,\rb: [\r2] }", "{ a: 1, b: [ 2 ] }")
	// A paste runs as a whole, and its tabs complete nothing.
	tty.says(paste("const n = [1, 2]\r\n\t.map((x) => x + 1);\r\n[n, 'Ma\t']\r\n"), `[ [ 2, 3 ], 'Ma\t' ]`)
	// Without brackets, each line runs in turn.
	tty.press("function f() {\r\treturn 6;\r}\rf() * 7\r")
	tty.expect("42\r\n")
	tty.answer()

	tty.press("f(\r")
	tty.expect("... ")
	tty.press(ctrlC)
	tty.answer()
	tty.says("f()", "6")
}

func TestCompletion(t *testing.T) {
	folder := t.TempDir()
	check(t, os.MkdirAll(filepath.Join(folder, "kernels"), 0o700))
	check(t, os.WriteFile(filepath.Join(folder, "kernels", "my first.js"), []byte("const loaded = 8"), 0o600))
	tty, _ := open(t, folder)
	tty.says(compile, "")
	tty.says("let runs = 0; const watched = { get deep() { runs++; return { inner: 1 }; } }", "")
	tty.says("typeof perfor\t.no\t", "'function'")
	tty.says("typeof gpu.subg\t + typeof gpu.info.computeU\t", "'functionnumber'")
	tty.says("program.tw\t.name", "'twice'")
	tty.says("typeof assertThr\t", "'function'")
	tty.says(`"ker`+"\t\t"+`"`, "'kernels/my first.js'")
	tty.says(".lo\t ker\t\t", "")
	tty.says("loaded", "8")
	tty.mentions(".help gpu.rec\t", "record(fn")
	tty.says("gpu.record(() => {}, { opti\tfalse, mo\t'loop' }).mode", "'loop'")
	tty.says("program.twice({ glo\t4, lo\t2 }, gpu.buffer('float', 4))", "")
	tty.says("sum(gpu.from([[1, 2]]), { ax\t1 }).read()[0]", "3")
	tty.says("watc\t.deep.in\t"+ctrlU+"runs", "0")
}

func TestHistory(t *testing.T) {
	folder := t.TempDir()
	tty, _ := open(t, folder)
	tty.says("'needle'.length", "6")
	tty.says("[1, // one\r2].length", "2")
	check(t, tty.process.Process.Kill())

	tty, _ = open(t, folder)
	tty.says(up, "2")
	tty.says(ctrlR+"need", "6")

	tty, _ = open(t, folder, "KILN_HISTORY="+filepath.Join(folder, "state", "history", "impossible"))
	tty.press("1" + enter)
	tty.expect("History will not be kept")
	tty.answer()
	tty.says("2", "2")
}

func TestCommands(t *testing.T) {
	folder := t.TempDir()
	tty, _ := open(t, folder)
	tty.mentions(".help", ".devices", ".save FILE")
	tty.mentions(".help gpu.buffer", "buffer<", "zero-filled")
	tty.mentions(".hlep", `did you mean "help"`)
	tty.mentions(".load", "usage: .load FILE")
	tty.mentions(".load none.js", "no such file")
	tty.mentions(".devices", "(default)")
	tty.mentions(".device nothing like it", "no device matches")
	tty.mentions(".device", "gpu is ")
	tty.says("const kept = gpu.buffer('float', 1 << 20)", "")
	tty.mentions(".mem", "4 MiB in use")
	tty.mentions(".time [\r1 + 1]", "[ 2 ]", " ms")
	tty.mentions("null.x", "TypeError")
	tty.says("assertEqual(kept.length, 1 << 20); console.log('checked')", "checked")

	check(t, os.WriteFile(filepath.Join(folder, "session.js"), []byte("precious"), 0o600))
	tty.mentions(".save session.js", "exists")
	tty.mentions(".save session.js", "Saved")
	if output, err := exec.Command(testenv.Kiln(t), filepath.Join(folder, "session.js")).CombinedOutput(); string(output) != "checked\n" {
		t.Errorf("the saved script printed %q with error %v", output, err)
	}
	tty.mentions(".device 0", "gpu is ")
	tty.press(".exit" + enter)
	tty.ends(0)
}

func TestHelpAndExitForNewcomers(t *testing.T) {
	tty, _ := open(t, t.TempDir())
	tty.says(compile+"; const x = gpu.from([1]), sort = (list) => list", "")
	tty.mentions("help", ".devices")
	tty.mentions("help(program.twice)", "Call it as program.twice(range, a)", `a: a buffer, from gpu.from(data, "float")`)
	tty.mentions(".help x", "Buffer float[1] [1]", "subarray(")
	tty.mentions("help x.fill", "Sets every element")
	tty.says(".help sort", "(list) => list")
	tty.mentions("help('argsort')", "argsort")
	tty.mentions("help(x.fill())", "Sets every element")
	tty.mentions(".help x.nope", "try .help x")
	tty.mentions(".help Math.PI", "3.14")
	tty.says("const quit = 7", "")
	tty.says("quit", "7")
	tty.press("exit(3)" + enter)
	tty.ends(3)
}

func TestSavedSessionsRun(t *testing.T) {
	for name, inputs := range map[string][]string{
		"as typed":        {"const a = 4 // kept", "[a].length", "const b = a * 10 + 2"},
		"no declaration":  {"a = 40", "max = 2", "for (i of [0]) b = a + max + i"},
		"declared twice":  {"const a = 1", "function f() { return 1; }", "const c = f()", "const { a = 39 } = {}", "async function f() { return 2; }", "class C {}", "class C {}", "let z = 5", "let z", "const b = z ?? a + c + await f()"},
		"assigned":        {"const a = 1, b = 42", "[a, b] = [b, a]", "b = a"},
		"declared late":   {"b = 1", "const b = 42"},
		"imports":         {"const a = sum(gpu.from([40]))", "const sum = 1", "import { one, one as two } from './lib.js'", "import first, * as lib from './lib.js'", "import { one } from './lib.js'", "const b = a + sum + one * two * first * lib.one"},
		"the last result": {"({ n: 20 }).n", "{ p: 1, q: _ + 1 }", "const b: number = _.q * 2"},
		"half failed":     {"const a = 42; nope()", "nope()", "const b = a"},
		"failed loop":     {"let b = 0", "for (;;) if (++b == 40) nope()", "b += 2; nope()", "import x from './none.js'; x()"},
		"used early":      {"const n = gpu.from([42]).read()[0], c = typeof one", "const gpu = 3", "import { one } from './lib.js'", "const b = c == 'undefined' && n"},
		"globalThis":      {"Object.assign(globalThis, { a: 40 }).a", "c = 2", "const b = a + c"},
		"after a comment": {"let b = 41", paste("// one more\r\n(b++)")},
		"type arguments":  {"const f = (x) => x", "const b = f<number>(42)"},
		"not awaited":     {"let b = 0", "async function main() { await 0; b = 42; }", "main()", "new Promise(() => {})"},
		"paths":           {".load inner/part.js", "const b = Number(readText('inner/n.txt')) + part"},
	} {
		t.Run(name, func(t *testing.T) {
			folder := t.TempDir()
			check(t, os.Mkdir(filepath.Join(folder, "inner"), 0o700))
			for file, text := range map[string]string{"lib.js": "export const one = 1; export default 1", "inner/n.txt": "21", "inner/part.js": "export const part = Number(readText('n.txt'))"} {
				check(t, os.WriteFile(filepath.Join(folder, file), []byte(text), 0o600))
			}
			tty, _ := open(t, folder)
			for _, input := range inputs {
				tty.mentions(input)
			}
			tty.says("console.log(b)", "42")
			for _, file := range []string{"saved.js", "inner/saved.ts"} {
				tty.mentions(".save "+file, "Saved")
				script, _ := os.ReadFile(filepath.Join(folder, file))
				if output, err := exec.Command(testenv.Kiln(t), filepath.Join(folder, file)).CombinedOutput(); string(output) != "42\n" {
					t.Errorf("%s printed %q with error %v:\n%s", file, output, err, script)
				}
				if name == "as typed" && !strings.HasPrefix(string(script), inputs[0]) {
					t.Errorf("the text was changed:\n%s", script)
				}
			}
		})
	}
}

func TestColor(t *testing.T) {
	for env, want := range map[string]string{"NO_COLOR=": "\x1b[33m7\x1b[0m\r\n", "NO_COLOR=1": "7\r\n"} {
		tty, _ := open(t, t.TempDir(), env)
		tty.submit("3 + 4")
		if got := tty.expect(ready); got != want {
			t.Errorf("with %s got %q", env, got)
		}
	}
}

func TestTimersRunAtThePrompt(t *testing.T) {
	tty, _ := open(t, t.TempDir())
	tty.press("setTimeout(() => { throw new Error('la' + 'te'); }, 50)" + enter)
	tty.expect("Error: late")
	tty.press("setTimeout(() => { console.log('spin' + 'ning'); for (;;); }, 50)" + enter)
	tty.expect("spinning")
	tty.press(ctrlC)
	tty.answer()
	tty.press("setTimeout(kiln.exit, 50, 9)" + enter)
	tty.ends(9)
}

func TestInterruptKeepsVariables(t *testing.T) {
	tty, _ := open(t, t.TempDir())
	tty.says(compile+"; const b = gpu.from([0]), step = gpu.record(() => program.twice(1, b)); step.run()", "")
	for _, endless := range []string{"for (;;);", "await new Promise((done) => setTimeout(done, 1e9))", "step.run(1e9)", "step.run(1e9); for (;;);"} {
		tty.submit("console.log('going'); " + endless)
		tty.expect("going")
		tty.press(ctrlC)
		if got := tty.answer(); !strings.HasSuffix(got, "Interrupted") {
			t.Errorf("%s: got %q", endless, got)
		}
		tty.says("b.fill(4); step.run(); b.read()[0]", "8")
	}

	tty.submit("program.spin(1, gpu.buffer('int', 1)); console.log('going')")
	tty.expect("going")
	tty.press(ctrlC)
	tty.expect("cannot be stopped")
	tty.answer()
	tty.says("b.length", "1")
	tty.press(ctrlD)
	tty.ends(0)
}

func TestFaultKeepsHistoryAndTerminal(t *testing.T) {
	folder := t.TempDir()
	tty, banner := open(t, folder)
	if strings.Contains(banner, "Oclgrind") {
		t.Skip("kernels cannot fault on Oclgrind")
	}
	tty.says(compile, "")
	const fatal = "program.wild(1, gpu.buffer('int', 1))"
	tty.submit(fatal)
	tty.expect("device fault in kernel wild")
	tty.ends(70)
	if history, err := os.ReadFile(filepath.Join(folder, "state", "history")); !strings.HasSuffix(string(history), fatal+"\n") {
		t.Errorf("the history is %q, with error %v", history, err)
	}
}

func TestSignalsRestoreTheTerminal(t *testing.T) {
	for _, signal := range []syscall.Signal{syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT} {
		tty, _ := open(t, t.TempDir())
		check(t, tty.process.Process.Signal(signal))
		tty.ends(128 + int(signal))
	}
}

func TestWithoutADevice(t *testing.T) {
	folder := t.TempDir()
	tty, banner := open(t, folder, "OCL_ICD_VENDORS="+folder)
	if !strings.Contains(banner, "on no device") || !strings.Contains(banner, "Install an OpenCL driver") {
		t.Errorf("the banner is %q", banner)
	}
	tty.mentions("gpu.sync()", "no OpenCL device")
	tty.says("1 + 1", "2")
}

func TestRememberedBannerIsCorrected(t *testing.T) {
	driver := testenv.Drivers()[len(testenv.Drivers())-1]
	if !driver.Present {
		testenv.Missing(t, driver.Name)
	}
	folder := t.TempDir()
	env := []string{"OCL_ICD_VENDORS=" + folder, "KILN_DEVICE="}
	open(t, folder, env...)
	check(t, os.WriteFile(filepath.Join(folder, "new.icd"), []byte(driver.Vendors+"\n"), 0o600))
	tty, _ := open(t, folder, env...)
	tty.expect("gpu is now Oclgrind")
}
