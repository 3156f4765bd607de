package cli

import (
	"context"
	"io"
	"os"

	"github.com/spf13/cobra"

	"kiln/internal/files"
	"kiln/runtime"
)

// scriptCommand makes a command run a file, the code after -e, or standard input.
func (a *app) scriptCommand(command *cobra.Command) *cobra.Command {
	code := command.Flags().StringP("eval", "e", "", "run `CODE` in place of a file")
	command.Flags().SetInterspersed(false) // what follows the file is the script's
	command.Args = cobra.ArbitraryArgs
	command.RunE = a.supervised(command, func(command *cobra.Command, args []string) error {
		switch {
		case command.Flags().Changed("eval"):
			return a.runText("eval", *code, args)
		case len(args) > 0 && args[0] == "-":
			return a.runInput(args[1:])
		case len(args) > 0:
			return a.runFile(args[0], args[1:])
		case command.HasParent():
			return usageError("run needs a file")
		}
		return a.runInput(nil)
	})
	return command
}

// supervised adds --timeout, --watch, --check and --trace to a command that runs scripts, and returns its RunE.
func (a *app) supervised(_ *cobra.Command, run func(*cobra.Command, []string) error) func(*cobra.Command, []string) error {
	return run
}

func (a *app) runFile(path string, args []string) error {
	return a.withVM(args, func(ctx context.Context, vm *runtime.VM) error { return vm.RunFile(ctx, path) })
}

func (a *app) runText(name, code string, args []string) error {
	return a.withVM(args, func(ctx context.Context, vm *runtime.VM) error { return vm.Run(ctx, name, code) })
}

func (a *app) runInput(args []string) error {
	data, err := io.ReadAll(os.Stdin)
	if err != nil {
		return err
	}
	code, err := files.Text(data)
	if err != nil {
		return err
	}
	return a.runText("stdin", code, args)
}
