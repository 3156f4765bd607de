package cli

import "github.com/spf13/cobra"

func (a *app) tuningCommand() *cobra.Command {
	return &cobra.Command{Use: "tuning", Short: "Show or clear the stored local sizes"}
}
