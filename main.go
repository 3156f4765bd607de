// Kiln is a scripting host for GPU kernels.
package main

import (
	"os"

	"kiln/internal/cli"
)

func main() { os.Exit(cli.Main(os.Args[1:])) }
