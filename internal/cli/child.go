package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"

	"golang.org/x/sys/unix"

	"kiln/internal/check"
	"kiln/internal/driver/opencl"
	"kiln/internal/watch"
	"kiln/runtime"
)

// --watch and --check run the command again in a child process, so as to outlive whatever it does.
const (
	// childVariable holds the child's descriptors for notices and for Oclgrind's log.
	childVariable = "KILN_CHILD"
	// A notice tells of a file that was used, or that kernels ran: a mark, any path and a zero byte.
	readMark, writeMark, launchMark = 'r', 'w', 'l'
)

const oclgrindAdvice = `--check runs scripts on Oclgrind, which was not found. Install it:
  Debian, Ubuntu   sudo apt install oclgrind
  conda            conda install -c conda-forge oclgrind
or put the folder of its oclgrind command on PATH`

var errNothingChecked = errors.New("check: no kernel was launched, so nothing was checked")

func (a *app) becomeChild() {
	var notices, log int
	_, _ = fmt.Sscan(os.Getenv(childVariable), &notices, &log) // the parent wrote it
	// This marks them as Kiln's own, which a script cannot save to.
	syscall.CloseOnExec(notices)
	syscall.CloseOnExec(log)
	parent := os.NewFile(uintptr(notices), "parent")
	a.notice = func(mark byte, path string) { _, _ = fmt.Fprintf(parent, "%c%s\x00", mark, path) }
	go func() {
		// The parent sends nothing, so this returns once it has gone or has no more use for this run.
		if _, err := parent.Read(make([]byte, 1)); errors.Is(err, io.EOF) || errors.Is(err, syscall.ECONNRESET) {
			exit(runtime.ExitFailure)
		}
	}()
	if a.check {
		a.device, a.replay, a.cacheDir = "", "", ""
	}
}

func (a *app) runChildren() error {
	ctx, cancel := context.WithCancelCause(context.Background())
	defer cancel(nil)
	notifyOfEnd(a.interrupts)
	go func() { cancel(stoppedBy(<-a.interrupts)) }()
	var oclgrind string
	if a.check {
		var found bool
		if oclgrind, found = opencl.FindOclgrind(); !found {
			return &stopped{oclgrindAdvice, runtime.ExitNoDevice}
		}
	}
	var err error
	if a.watch {
		for err == nil {
			err = a.watchOnce(ctx, oclgrind)
		}
	} else {
		err = a.runChild(ctx, oclgrind, nil)
	}
	if cause, signalled := errors.AsType[*stopped](context.Cause(ctx)); signalled {
		return &runtime.ExitError{Code: cause.code}
	}
	return err
}

// watchOnce runs the child, and returns when a file changes, stopping the child if need be.
func (a *app) watchOnce(ctx context.Context, oclgrind string) error {
	watcher, err := watch.New()
	if err != nil {
		return err
	}
	defer func() { _ = watcher.Close() }()
	round, endRound := context.WithCancelCause(ctx)
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		err := a.runChild(round, oclgrind, watcher)
		switch code := runtime.ExitCode(err); {
		case round.Err() != nil:
		case code == signalExitBase+int(syscall.SIGPIPE):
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
func (a *app) runChild(ctx context.Context, oclgrind string, watcher *watch.Watcher) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	notices, childNotices, err := socketPair()
	if err != nil {
		return err
	}
	defer func() { _ = notices.Close() }()
	// The log is a pipe, because a file would be emptied for each new context.
	log, childLog, err := os.Pipe()
	if err != nil {
		return errors.Join(err, childNotices.Close())
	}
	defer func() { _ = log.Close() }()
	child := exec.CommandContext(ctx, self, a.args...)
	child.Stdin, child.Stdout, child.Stderr = os.Stdin, os.Stdout, os.Stderr
	child.Env = append(os.Environ(), fmt.Sprintf("%s=%d %d", childVariable, handDown(childNotices), handDown(childLog)))
	if a.check {
		child.Env = append(child.Env, check.Environment(oclgrind, fmt.Sprint("/dev/fd/", childLog.Fd()))...)
	}
	// A child that is asked to end keeps its results and leaves no part of a file.
	child.WaitDelay = saveGrace
	child.Cancel = func() error {
		if cause, signalled := errors.AsType[*stopped](context.Cause(ctx)); signalled {
			return child.Process.Signal(syscall.Signal(cause.code - signalExitBase))
		}
		return syscall.Shutdown(int(notices.Fd()), syscall.SHUT_WR)
	}
	if err := errors.Join(child.Start(), childNotices.Close(), childLog.Close()); err != nil {
		return err
	}
	relayed := make(chan bool)
	go func() { relayed <- relay(notices, watcher) }()
	findings, err := check.Read(log)
	outcome := childOutcome(child.Wait())
	launched := <-relayed
	if err != nil || !a.check || outcome != nil && findings.Problems() == 0 {
		return errors.Join(err, outcome) // a run cut short has not been cleared
	}
	if !launched && findings.Problems() == 0 {
		return errNothingChecked
	}
	fmt.Fprintln(os.Stderr, findings)
	if outcome == nil && findings.Problems() > 0 {
		return &runtime.ExitError{Code: runtime.ExitFailure}
	}
	return outcome
}

// handDown lets a child inherit a file under its present number. ExtraFiles would take the numbers from 3 on,
// which the shell may have opened for the script.
func handDown(file *os.File) uintptr {
	_, _ = unix.FcntlInt(file.Fd(), unix.F_SETFD, 0) // it fails only for a closed file
	return file.Fd()
}

func socketPair() (parent, child *os.File, err error) {
	ends, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM|syscall.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, nil, err
	}
	return os.NewFile(uintptr(ends[0]), "child"), os.NewFile(uintptr(ends[1]), "parent"), nil
}

func relay(notices io.Reader, watcher *watch.Watcher) (launched bool) {
	for reader := bufio.NewReader(notices); ; {
		notice, err := reader.ReadString(0)
		if err != nil {
			return launched
		}
		switch path := notice[1 : len(notice)-1]; {
		case notice[0] == launchMark:
			launched = true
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
	ended, ok := errors.AsType[*exec.ExitError](err)
	if !ok {
		return err
	}
	status, _ := ended.Sys().(syscall.WaitStatus)
	switch {
	case !status.Signaled():
		return &runtime.ExitError{Code: ended.ExitCode()}
	case status.Signal() == syscall.SIGPIPE:
		return &runtime.ExitError{Code: signalExitBase + int(syscall.SIGPIPE)}
	}
	return &stopped{"the run ended with a signal: " + status.Signal().String(), runtime.ExitFault}
}
