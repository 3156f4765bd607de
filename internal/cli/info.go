package cli

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"kiln/internal/devices"
	"kiln/internal/files"
	"kiln/internal/repl"
	"kiln/stdlib"
)

func (a *app) devicesCommand() *cobra.Command {
	command := &cobra.Command{Use: "devices", Short: "List the devices, and show which is the default", Args: cobra.NoArgs}
	asJSON := command.Flags().Bool("json", false, "print every detail as JSON")
	command.RunE = func(*cobra.Command, []string) error {
		listings, err := devices.Listings(a.device, a.cacheDir)
		if err != nil {
			return err
		}
		if *asJSON {
			encoder := json.NewEncoder(os.Stdout)
			encoder.SetIndent("", "  ")
			return encoder.Encode(listings)
		}
		_, err = fmt.Println(repl.DeviceTable(listings))
		return err
	}
	return command
}

func typesCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "types [FILE]",
		Short: "Write kiln.d.ts, the declarations for editors",
		Long:  "Writes the TypeScript declarations of all that scripts can use to FILE: kiln.d.ts unless told, or - for standard output.",
		Args:  cobra.MaximumNArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			write := func(w io.Writer) error {
				_, err := io.WriteString(w, stdlib.Declarations())
				return err
			}
			path := append(args, "kiln.d.ts")[0]
			if path == "-" {
				return write(os.Stdout)
			}
			if err := checkNotSource("kiln types", path); err != nil && !strings.HasSuffix(path, ".d.ts") {
				return err
			}
			if err := new(files.Access).WriteAtomic(path, write); err != nil {
				return err
			}
			fmt.Fprintln(os.Stderr, "Wrote", path)
			return nil
		},
	}
}

// completeDevice offers the shell what --device takes.
func (a *app) completeDevice(*cobra.Command, []string, string) ([]cobra.Completion, cobra.ShellCompDirective) {
	choices := []cobra.Completion{"gpu", "cpu"}
	listings, _ := devices.Listings("", a.cacheDir) // with no driver there is nothing to add
	for _, listing := range listings {
		choices = append(choices, cobra.CompletionWithDesc(fmt.Sprint(listing.Index), listing.Name))
	}
	return choices, cobra.ShellCompDirectiveNoFileComp
}
