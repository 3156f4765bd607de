// Package usage marks the errors that are mistakes in a command line, an option or the environment.
package usage

import "fmt"

// ExitCode is what the kiln command ends with after one.
const ExitCode = 2

type mistake struct{ error }

func (mistake) ExitCode() int { return ExitCode }

// Errorf is fmt.Errorf for such a mistake.
func Errorf(format string, args ...any) error { return mistake{fmt.Errorf(format, args...)} }
