package clsource

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/mattn/go-runewidth"
)

const (
	// A longer source line is shown only around its column.
	maxShownWidth = 160
	maxShownLog   = 8 << 10
)

// Diagnostic is one message of a compiler.
type Diagnostic struct {
	File         string
	Line, Column int    // from 1; Column counts characters, and is 0 if unknown
	Severity     string // "error" or "note"
	Message      string
	Source       string // the line itself, if known
}

// CompileError is a build that failed.
type CompileError struct {
	Program     string
	Diagnostics []Diagnostic
	Omitted     int    // diagnostics past the limit
	Log         string // as the driver wrote it
	Hint        string // a likely cause that the log does not name
}

// Error shows the diagnostics, or the driver's log where it names no place, as after a failed link.
func (e *CompileError) Error() string {
	var out strings.Builder
	fmt.Fprintf(&out, "cannot compile %s", printable(shortPath(e.Program)))
	for _, d := range e.Diagnostics {
		out.WriteString("\n" + d.String())
	}
	if e.Omitted > 0 {
		fmt.Fprintf(&out, "\nand %d more", e.Omitted)
	}
	if len(e.Diagnostics) == 0 && e.Log != "" {
		// The cause comes last, after any warnings.
		out.WriteString("\n" + printable(e.Log[max(0, len(e.Log)-maxShownLog):]))
	}
	if e.Hint != "" {
		out.WriteString("\n" + e.Hint)
	}
	return out.String()
}

// String shows the place and message, then the source line with a caret under the column.
func (d Diagnostic) String() string {
	place := fmt.Sprintf("%s:%d", shortPath(d.File), d.Line)
	if d.Column > 0 {
		place += fmt.Sprintf(":%d", d.Column)
	}
	heading := printable(fmt.Sprintf("%s: %s: %s", place, d.Severity, d.Message))
	if d.Source == "" {
		return heading
	}
	line := []rune(printable(d.Source))
	caret := min(max(d.Column-1, 0), len(line))
	if len(line) > maxShownWidth {
		from := max(0, caret-maxShownWidth/2)
		line, caret = line[from:min(len(line), from+maxShownWidth)], caret-from
	}
	number := fmt.Sprintf("%5d", d.Line)
	shown := fmt.Sprintf("%s\n%s | %s", heading, number, expandTabs(line))
	if d.Column == 0 {
		return shown
	}
	return fmt.Sprintf("%s\n%*s | %*s^", shown, len(number), "", runewidth.StringWidth(expandTabs(line[:caret])), "")
}

func (d *Diagnostic) countColumnInCharacters() {
	if d.Column > 0 {
		d.Column = utf8.RuneCountInString(d.Source[:min(d.Column-1, len(d.Source))]) + 1
	}
}

func expandTabs(line []rune) string { return strings.ReplaceAll(string(line), "\t", "    ") }

// printable keeps control characters in source from acting on the terminal.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\t' && r != '\n' {
			return utf8.RuneError
		}
		return r
	}, text)
}

// shortPath names a file under the working folder from there.
func shortPath(path string) string {
	if dir, err := os.Getwd(); err == nil {
		if relative, err := filepath.Rel(dir, path); err == nil && filepath.IsLocal(relative) {
			return relative
		}
	}
	return path
}
