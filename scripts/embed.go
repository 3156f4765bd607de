// Package scripts embeds the examples and the built-in benchmarks, so that they
// run wherever the binary is installed.
package scripts

import "embed"

// Files holds this folder. The built-in benchmarks are under bench/.
//
//go:embed *
var Files embed.FS
