package cli

import "github.com/spf13/cobra"

func (a *app) benchCommand() *cobra.Command {
	return &cobra.Command{Use: "bench FILE [ARGS]", Short: "Run the benchmarks that a script declares"}
}
