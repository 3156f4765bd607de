package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"syscall"

	"kiln/internal/check"
	"kiln/internal/driver/opencl"
	"kiln/internal/watch"
	"kiln/runtime"
)

// --watch and --check run the command again in a child process, so as to outlive whatever it does.
const (
	childVariable = "KILN_CHILD"
	// The child names each file that it uses on noticeFD: a mark, the path and a zero byte.
	noticeFD            = 3
	readMark, writeMark = 'r', 'w'
	// logPath is the pipe that takes Oclgrind's log. A file would be emptied for each new context.
	logPath = "/dev/fd/4"
)

const oclgrindAdvice = `--check runs scripts on Oclgrind, which was not found. Install it:
  Debian, Ubuntu   sudo apt install oclgrind
  conda            conda install -c conda-forge oclgrind
or put the folder of its oclgrind command on PATH`

func (a *app) becomeChild() {
	parent := os.NewFile(noticeFD, "parent")
	a.notice = func(mark byte, path string) { _, _ = fmt.Fprintf(parent, "%c%s\x00", mark, path) }
	go func() {
		// The parent sends nothing, so this returns once it has gone.
		if _, err := parent.Read(make([]byte, 1)); errors.Is(err, io.EOF) || errors.Is(err, syscall.ECONNRESET) {
			os.Exit(runtime.ExitFailure)
		}
	}()
	if a.check {
		a.device, a.replay, a.cacheDir = "", "", ""
	}
}

func (a *app) runChildren() error {
	ctx, cancel := signal.NotifyContext(context.Background(), os.Interrupt)
	defer cancel()
	env := append(os.Environ(), childVariable+"=1")
	if a.check {
		library, ok := opencl.FindOclgrind()
		if !ok {
			return &stopped{oclgrindAdvice, runtime.ExitNoDevice}
		}
		env = append(env, check.Environment(library, logPath)...)
	}
	var err error
	if a.watch {
		for err == nil {
			err = a.watchOnce(ctx, env)
		}
	} else {
		err = a.runChild(ctx, env, nil)
	}
	if ctx.Err() != nil {
		return &runtime.ExitError{Code: runtime.ExitInterrupt}
	}
	return err
}

// watchOnce runs the child, and returns when a file changes, stopping the child if need be.
func (a *app) watchOnce(ctx context.Context, env []string) error {
	watcher, err := watch.New()
	if err != nil {
		return err
	}
	defer func() { _ = watcher.Close() }()
	round, endRound := context.WithCancelCause(ctx)
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		err := a.runChild(round, env, watcher)
		switch code := runtime.ExitCode(err); {
		case round.Err() != nil:
		case code == 128+int(syscall.SIGPIPE):
			endRound(err) // no edit can cure a closed pipe
		default:
			report(os.Stderr, err)
			fmt.Fprintf(os.Stderr, "[watch] ended with code %d; waiting for changes\n", code)
		}
	}()
	path, err := watcher.Wait(round)
	endRound(nil)
	<-ended
	if err == nil {
		fmt.Fprintf(os.Stderr, "[watch] %s changed; running again\n", filepath.Base(path))
	}
	return err
}

// runChild runs this command line again, and passes the files that it uses to watcher, if there is one.
func (a *app) runChild(ctx context.Context, env []string, watcher *watch.Watcher) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	notices, childNotices, err := socketPair()
	if err != nil {
		return err
	}
	defer func() { _ = notices.Close() }()
	log, childLog, err := os.Pipe()
	if err != nil {
		return errors.Join(err, childNotices.Close())
	}
	defer func() { _ = log.Close() }()
	child := exec.CommandContext(ctx, self, a.args...)
	child.Env, child.Stdin, child.Stdout, child.Stderr = env, os.Stdin, os.Stdout, os.Stderr
	child.ExtraFiles = []*os.File{childNotices, childLog}
	if err := errors.Join(child.Start(), childNotices.Close(), childLog.Close()); err != nil {
		return err
	}
	relayed := make(chan struct{})
	go func() {
		relay(notices, watcher)
		close(relayed)
	}()
	findings, err := check.Read(log)
	outcome := childOutcome(child.Wait())
	<-relayed
	if err != nil || !a.check || outcome != nil && findings.Problems() == 0 {
		return errors.Join(err, outcome) // a run cut short has not been cleared
	}
	fmt.Fprintln(os.Stderr, findings)
	if outcome == nil && findings.Problems() > 0 {
		return &runtime.ExitError{Code: runtime.ExitFailure}
	}
	return outcome
}

func socketPair() (parent, child *os.File, err error) {
	ends, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM|syscall.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, nil, err
	}
	return os.NewFile(uintptr(ends[0]), "child"), os.NewFile(uintptr(ends[1]), "parent"), nil
}

func relay(notices io.Reader, watcher *watch.Watcher) {
	for reader := bufio.NewReader(notices); ; {
		notice, err := reader.ReadString(0)
		if err != nil {
			return
		}
		switch path := notice[1 : len(notice)-1]; {
		case watcher == nil:
		case notice[0] == writeMark:
			watcher.Wrote(path)
		default:
			watcher.Read(path)
		}
	}
}

// childOutcome passes on the exit code of a child, which has printed its own errors.
func childOutcome(err error) error {
	exit, ok := errors.AsType[*exec.ExitError](err)
	if !ok {
		return err
	}
	status, _ := exit.Sys().(syscall.WaitStatus)
	switch {
	case !status.Signaled():
		return &runtime.ExitError{Code: exit.ExitCode()}
	case status.Signal() == syscall.SIGPIPE:
		return &runtime.ExitError{Code: 128 + int(syscall.SIGPIPE)}
	}
	return &stopped{"the run ended with a signal: " + status.Signal().String(), runtime.ExitFault}
}
