package cli

import (
	"errors"
	"fmt"
	"os"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"kiln/internal/compute"
	"kiln/internal/display"
	"kiln/internal/files"
	"kiln/lws"
	"kiln/runtime"
)

// maxImportBytes is room for about 200,000 entries.
const maxImportBytes = 64 << 20

func (a *app) tuningCommand() *cobra.Command {
	subcommand := func(use, short string, args cobra.PositionalArgs, run func(*lws.Store, []string) error) *cobra.Command {
		return &cobra.Command{Use: use, Short: short, Args: args, RunE: func(_ *cobra.Command, args []string) error {
			dir := runtime.DefaultCacheDir()
			if dir == "" {
				return errors.New("there is no cache folder; name one in KILN_CACHE")
			}
			return run(lws.OpenStore(dir), args)
		}}
	}
	command := subcommand("tuning", "List, clear, export or import the tuned local sizes", cobra.NoArgs, listTuning)
	command.AddCommand(
		subcommand("list", "Show the tuned sizes", cobra.NoArgs, listTuning),
		subcommand("clear [KERNEL]", "Forget the tuned sizes, or those of one kernel", cobra.MaximumNArgs(1), clearTuning),
		subcommand("export [FILE]", "Write the tuned sizes as JSON, by default to standard output", cobra.MaximumNArgs(1), exportTuning),
		subcommand("import FILE", "Add the sizes from an exported file, or from standard input for -", cobra.ExactArgs(1), importTuning),
	)
	return command
}

// readableEntries reports the files that cannot be read, and goes on with the rest.
func readableEntries(store *lws.Store) []lws.Entry {
	entries, err := store.Entries()
	if err != nil {
		report(os.Stderr, fmt.Errorf("left out: %w", err))
	}
	return entries
}

func listTuning(store *lws.Store, _ []string) error {
	entries := readableEntries(store)
	if len(entries) == 0 {
		fmt.Fprintln(os.Stderr, "No sizes have been tuned. kernel.tune() and record(fn, {tune: true}) add them.")
		return nil
	}
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	// The writer holds everything until Flush, which reports any failure.
	_, _ = fmt.Fprintln(table, "KERNEL\tPROGRAM\tGLOBAL\tLOCAL\tSPEEDUP\tDATE\tDEVICE")
	for _, e := range entries {
		dims := e.Range.Dims
		global := compute.FormatSize(e.Range.Global[:dims])
		if e.Range.Offset != [3]int{} {
			global += " at " + compute.FormatSize(e.Range.Offset[:dims])
		}
		// An imported file could hold control characters.
		_, _ = fmt.Fprintf(table, "%s\t%.8s\t%s\t%s\t%.2f\t%s\t%s\n",
			display.Printable(e.Kernel), display.Printable(e.Program), global, compute.FormatSize(e.Local[:dims]), e.Speedup,
			e.Date.Local().Format(time.DateOnly), display.Printable(fmt.Sprintf("%s (%s %s)", e.Device, e.Backend, e.Driver)))
	}
	return table.Flush()
}

func clearTuning(store *lws.Store, args []string) error {
	removed, err := store.Remove(func(e lws.Entry) bool { return len(args) == 0 || e.Kernel == args[0] })
	fmt.Fprintln(os.Stderr, "Removed", countSizes(removed)+".")
	return err
}

func exportTuning(store *lws.Store, args []string) error {
	data, err := lws.Encode(readableEntries(store))
	if err != nil {
		return err
	}
	write := files.Bytes(data)
	if len(args) == 0 || args[0] == "-" {
		return write(os.Stdout)
	}
	if err := checkNotSource("export", args[0]); err != nil {
		return err
	}
	return new(files.Access).WriteAtomic(args[0], write)
}

func importTuning(store *lws.Store, args []string) (err error) {
	input := os.Stdin
	if args[0] != "-" {
		if input, err = os.Open(args[0]); err != nil {
			return err
		}
		defer func() { _ = input.Close() }()
	}
	data, err := files.ReadAll(input, input.Name(), maxImportBytes)
	if err != nil {
		return err
	}
	entries, err := lws.Decode(data)
	if err != nil {
		return fmt.Errorf("%s: %w", input.Name(), err)
	}
	if err := store.Put(entries...); err != nil {
		return err
	}
	fmt.Fprintln(os.Stderr, "Imported", countSizes(len(entries))+".")
	return nil
}

func countSizes(count int) string {
	if count == 1 {
		return "1 tuned size"
	}
	return fmt.Sprintf("%d tuned sizes", count)
}
