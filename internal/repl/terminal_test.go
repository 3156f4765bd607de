package repl_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/creack/pty"
	"golang.org/x/term"

	"kiln/internal/testenv"
)

const (
	patience = time.Minute
	enter    = "\r"
	ctrlC    = "\x03"
	ctrlD    = "\x04"
	ctrlR    = "\x12"
	ctrlU    = "\x15"
	up       = "\x1b[A"
	// ready is what Kiln writes as it starts to read an input.
	ready = "\x1b[?2004hkiln> "
)

var controls = regexp.MustCompile("\x1b\\[[0-9;?]*[A-Za-z]|\r")

// terminal is a pseudo-terminal with Kiln at its other end.
type terminal struct {
	t            *testing.T
	keys, screen *os.File
	process      *exec.Cmd
	original     term.State

	mutex  sync.Mutex
	unread string
}

// open starts Kiln in a folder that also holds its history and cache, and returns its banner.
func open(t *testing.T, folder string, env ...string) (*terminal, string) {
	t.Helper()
	keys, screen, err := pty.Open()
	check(t, err)
	check(t, pty.Setsize(keys, &pty.Winsize{Rows: 50, Cols: 200}))
	original, err := term.GetState(int(screen.Fd()))
	check(t, err)
	process := exec.CommandContext(t.Context(), testenv.Kiln(t))
	process.Dir, process.Stdin, process.Stdout, process.Stderr = folder, screen, screen, screen
	process.Env = append(append(os.Environ(), "TERM=xterm", "NO_COLOR=1",
		"KILN_HISTORY="+filepath.Join(folder, "state", "history"), "KILN_CACHE="+filepath.Join(folder, "cache")), env...)
	process.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: true}
	check(t, process.Start())
	tty := &terminal{t: t, keys: keys, screen: screen, process: process, original: *original}
	t.Cleanup(func() {
		_ = process.Wait() // the test's context has ended it
		_, _ = screen.Close(), keys.Close()
	})
	go tty.record()
	return tty, tty.expect(ready)
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (tty *terminal) record() {
	for buffer := make([]byte, 4096); ; {
		n, err := tty.keys.Read(buffer)
		if err != nil {
			return
		}
		tty.mutex.Lock()
		tty.unread += string(buffer[:n])
		tty.mutex.Unlock()
	}
}

func (tty *terminal) press(keys string) {
	tty.t.Helper()
	_, err := tty.keys.WriteString(keys)
	check(tty.t, err)
}

// expect waits for text, and returns what was written before it.
func (tty *terminal) expect(text string) string {
	tty.t.Helper()
	for deadline := time.Now().Add(patience); ; time.Sleep(2 * time.Millisecond) {
		tty.mutex.Lock()
		before, after, found := strings.Cut(tty.unread, text)
		if found {
			tty.unread = after
		}
		tty.mutex.Unlock()
		if found {
			return before
		}
		if time.Now().After(deadline) {
			tty.t.Fatalf("waited for %q, got %q", text, before)
		}
	}
}

// submit presses keys and Enter, and returns once the input is running.
func (tty *terminal) submit(keys string) {
	tty.t.Helper()
	tty.press(keys + enter)
	tty.expect("\x1b[?2004l")
}

// answer returns what the running input prints.
func (tty *terminal) answer() string {
	tty.t.Helper()
	return strings.TrimSpace(controls.ReplaceAllString(tty.expect(ready), ""))
}

// says checks the whole answer to an input.
func (tty *terminal) says(keys, want string) {
	tty.t.Helper()
	tty.submit(keys)
	if got := tty.answer(); got != want {
		tty.t.Errorf("%q gave %q, want %q", keys, got, want)
	}
}

// mentions checks parts of the answer to an input.
func (tty *terminal) mentions(keys string, parts ...string) {
	tty.t.Helper()
	tty.submit(keys)
	got := tty.answer()
	for _, part := range parts {
		if !strings.Contains(got, part) {
			tty.t.Errorf("%q gave %q, want %q in it", keys, got, part)
		}
	}
}

// ends checks Kiln's exit code, and that it has put the terminal back as it was.
func (tty *terminal) ends(code int) {
	tty.t.Helper()
	defer time.AfterFunc(patience, func() { _ = tty.process.Process.Kill() }).Stop()
	_ = tty.process.Wait()
	if got := tty.process.ProcessState.ExitCode(); got != code {
		tty.t.Errorf("the exit code is %d, want %d", got, code)
	}
	state, err := term.GetState(int(tty.screen.Fd()))
	check(tty.t, err)
	if *state != tty.original {
		tty.t.Error("the terminal was not restored")
	}
}
