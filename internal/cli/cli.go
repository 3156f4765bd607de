// Package cli is the kiln command.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"kiln/runtime"
	"kiln/scripts"
)

// app is one invocation: the flags that all commands share.
type app struct {
	args           []string
	device, replay string
	timeout        time.Duration
	trace          string
	check, watch   bool

	// started is set once the command line has been accepted. An error before that is one of usage.
	started bool
}

// Main runs a command line and returns its exit code.
func Main(args []string) int {
	a := &app{args: args}
	root := a.rootCommand()
	root.SetArgs(args)
	command, err := root.ExecuteC()
	if err == nil {
		return 0
	}
	if !a.started {
		err = usageError("%w\nRun '%s --help' for usage.", err, command.CommandPath())
	}
	report(os.Stderr, err)
	return runtime.ExitCode(err)
}

// report prints an error. A script's error speaks for itself, and a bare exit code is silent.
func report(to io.Writer, err error) {
	if _, quiet := errors.AsType[*runtime.ExitError](err); quiet {
		return
	}
	if _, fromScript := errors.AsType[*runtime.Error](err); fromScript {
		_, _ = fmt.Fprintln(to, err)
		return
	}
	_, _ = fmt.Fprintln(to, "kiln:", err)
}

// badUsage is a mistake on the command line.
type badUsage struct{ error }

func (badUsage) ExitCode() int { return runtime.ExitUsage }

func usageError(format string, args ...any) error { return badUsage{fmt.Errorf(format, args...)} }

func (a *app) rootCommand() *cobra.Command {
	root := a.scriptCommand(&cobra.Command{
		Use:   "kiln [FILE [ARGS]]",
		Short: "Script OpenCL kernels from JavaScript or TypeScript",
		Long: "Kiln scripts OpenCL kernels from JavaScript or TypeScript.\n\n" +
			"With no file it starts a REPL, or runs piped input as a script.",
		Version:       runtime.Version(),
		SilenceErrors: true,
		SilenceUsage:  true,
	})
	root.SetVersionTemplate("kiln {{.Version}}\n")
	root.PersistentPreRun = func(*cobra.Command, []string) { a.started = true }
	flags := root.PersistentFlags()
	flags.StringVar(&a.device, "device", os.Getenv("KILN_DEVICE"), "an index, gpu, cpu, or part of a device or platform name (KILN_DEVICE)")
	flags.StringVar(&a.replay, "replay", os.Getenv("KILN_REPLAY"), "replay mode: loop, native or graph (KILN_REPLAY)")
	root.AddCommand(
		a.scriptCommand(&cobra.Command{Use: "run FILE [ARGS]", Short: "Run a JavaScript or TypeScript file"}),
		a.testCommand(), a.benchCommand(), a.tuningCommand(),
	)
	return root
}

// options returns the VM options that the flags and the environment ask for.
func (a *app) options(args []string) runtime.Options {
	return runtime.Options{
		Device:   a.device,
		Replay:   a.replay,
		CacheDir: runtime.DefaultCacheDir(),
		Args:     args,
		Env:      os.Environ(),
		Stdin:    os.Stdin,
		Stdout:   os.Stdout,
		Stderr:   os.Stderr,
		Color:    colorful(os.Stdout),
		Scripts:  scripts.Files,
		Trace:    a.trace != "",
	}
}

func isTerminal(file *os.File) bool { return term.IsTerminal(int(file.Fd())) }

// colorful reports whether what is written to file may be styled.
func colorful(file *os.File) bool {
	return isTerminal(file) && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"
}

// withVM gives work a new VM whose scripts see args, then waits for the device
// work that is left. A built-in script's path is runtime.ScriptsDir + "/bench/NAME.js".
func (a *app) withVM(args []string, work func(context.Context, *runtime.VM) error) error {
	vm, err := runtime.New(a.options(args))
	if err != nil {
		return err
	}
	// A context that cannot end makes waits cheaper. Signals and --timeout end the process instead.
	ctx := context.Background()
	err = vm.Finish(ctx, work(ctx, vm))
	if runtime.ExitCode(err) != runtime.ExitFault {
		vm.Close()
	}
	return err
}
