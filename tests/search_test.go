package tests

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"kiln/internal/testenv"
	"kiln/runtime"
)

func TestSearchSurvivesItsCandidates(t *testing.T) {
	t.Parallel()
	testenv.EachDriver(t, func(t *testing.T, driver testenv.Driver) {
		run(t, ".", append(scriptEnv(driver), "KILN_CACHE="+t.TempDir()), testenv.Kiln(t), "test", "testdata/search-faults.test.js")
	})
}

// countedSearch prints a line each time that a candidate starts. Its kernel counts down from a number that the local size picks.
const countedSearch = `
import { search } from "kiln/tune";
const source = 'kernel void k(global ulong *x) { if (get_global_id(0) > 0) return; printf("run %d\\n", (int)get_local_size(0));' +
	'for (volatile ulong i = x[get_local_size(0)]; i > 0; i--); }';
const counted = (passes) => search({ source, local: [1, 2, 3], global: 6, timeout: 1000,
	args: (_, [size]) => (console.log("starting", size), [gpu.from(BigUint64Array.from([0, ...passes], BigInt))]) });
`

// workersUnder counts the workers whose temporary folder is under a given one.
func workersUnder(t *testing.T, folder string) (count int) {
	environments, _ := filepath.Glob("/proc/[0-9]*/environ")
	if len(environments) == 0 {
		t.Fatal("no processes can be listed")
	}
	for _, path := range environments {
		if text, _ := os.ReadFile(path); strings.Contains(string(text), "TMPDIR="+folder+"/") {
			count++
		}
	}
	return count
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for start := time.Now(); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Since(start) > time.Minute {
			t.Fatal("it never came about that " + what)
		}
	}
}

func TestSearchRunsAHopelessCandidateTwiceAtMost(t *testing.T) {
	t.Parallel()
	output := run(t, ".", append(os.Environ(), "KILN_DEVICE=cpu", "KILN_CACHE="+t.TempDir()), testenv.Kiln(t), "-e", countedSearch+"counted([5e7, 1, 5e7])")
	if first, last := strings.Count(output, "run 1"), strings.Count(output, "run 3"); first != 2 || last < 1 || last > 2 {
		t.Errorf("the slow candidates ran %d and %d times:\n%s", first, last, output)
	}
}

func TestAKilledSearchLeavesNothingAndResumes(t *testing.T) {
	t.Parallel()
	temporary := t.TempDir()
	env := append(os.Environ(), "KILN_DEVICE=cpu", "TMPDIR="+temporary, "KILN_CACHE="+t.TempDir())
	command := exec.CommandContext(t.Context(), testenv.Kiln(t), "-e", countedSearch+"counted([1, 1, 2 ** 60])")
	command.Env = env
	output, err := command.StdoutPipe()
	if err = errors.Join(err, command.Start()); err != nil {
		t.Fatal(err)
	}
	for lines := bufio.NewScanner(output); lines.Text() != "starting 3"; {
		if !lines.Scan() {
			t.Fatal("the third candidate never started")
		}
	}
	time.Sleep(300 * time.Millisecond)
	if workersUnder(t, temporary) == 0 || command.Process.Kill() != nil || command.Wait() == nil {
		t.Fatal("there was no search to kill")
	}
	eventually(t, "the worker and its folder were gone", func() bool {
		left, _ := os.ReadDir(temporary)
		return len(left) == 0 && workersUnder(t, temporary) == 0
	})
	// The first candidate runs again, since it is the reference.
	again := strings.Replace(countedSearch, "timeout: 1000", "trials: 2", 1) + `console.log("resumed", counted([1, 1, 2 ** 60]).resumed)`
	if output := run(t, ".", env, testenv.Kiln(t), "-e", again); !strings.Contains(output, "resumed 1") {
		t.Error(output)
	}
}

// This test's own executable is the program that embeds Kiln. Eval is what the REPL calls.
func TestAnEmbeddedSearchCanBeInterrupted(t *testing.T) {
	temporary := t.TempDir()
	t.Setenv("TMPDIR", temporary)
	vm, err := runtime.New(runtime.Options{Device: "cpu"})
	if err != nil {
		t.Fatal(err)
	}
	defer vm.Close()
	ctx, cancel := context.WithCancel(t.Context())
	if err := vm.Set("interruptSoon", func() { time.AfterFunc(200*time.Millisecond, cancel) }); err != nil {
		t.Fatal(err)
	}
	const script = `import { search } from "kiln/tune";
		search({ source: "kernel void k(ulong n) { for (volatile ulong i = n; i > 0; i--); }", local: [1], global: 1, args: () => %s }).best.defines`
	if _, err := vm.Eval(ctx, fmt.Sprintf(script, "(interruptSoon(), [2 ** 52])")); !errors.Is(err, context.Canceled) {
		t.Errorf("the endless search ended with %v", err)
	}
	if _, err := vm.Eval(t.Context(), fmt.Sprintf(script, "[1]")); err != nil {
		t.Error(err)
	}
	if left, _ := os.ReadDir(temporary); len(left) > 0 || workersUnder(t, temporary) > 0 {
		t.Errorf("a worker or one of %v was left", left)
	}
}
