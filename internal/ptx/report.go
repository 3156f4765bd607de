package ptx

import (
	"crypto/rand"
	"regexp"
	"strings"
	"sync"

	"kiln/internal/driver"
)

// Excerpt returns PTX text as it was written, without the other kernels and the compiler's metadata.
func Excerpt(text, kernel string) string {
	var out strings.Builder
	// The text from start on may yet be dropped. Each item at file scope ends with a semicolon or a brace.
	start, depth, dropped, previous := 0, 0, false, ""
	for at := 0; at < len(text); {
		length, blank := measure(text[at:])
		if length < 0 {
			break
		}
		word := text[at : at+length]
		if at += length; blank {
			continue
		}
		switch {
		case word == "{":
			depth++
		case word == "}":
			depth--
		case depth == 0 && (previous == ".entry" && word != kernel || word == ".metadata_section"):
			dropped = true
		}
		// The directives at the top end with their value.
		if depth == 0 && (word == "}" || word == ";" || previous == ".address_size") {
			if !dropped {
				out.WriteString(text[start:at])
			}
			start, dropped = at, false
		}
		previous = word
	}
	return strings.TrimRight(out.String()+text[start:], "\x00\n") + "\n"
}

// Fresh returns text, which is PTX or C, in a form that the driver's cache lacks. The driver writes no log for what it has.
func Fresh(text string) string { return text + "\n// " + rand.Text() + "\n" }

var reportLine = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`Compiling entry function '([^']+)'|Function properties for (\S+)|` +
		`(\d+) bytes stack frame, (\d+) bytes spill stores|Used (\d+) registers(?:[^\n]*?(\d+) bytes cumulative stack size)?`)
})

// ReadReport returns what the assembler's verbose log says of a kernel.
func ReadReport(log, kernel string) driver.Resources {
	found := driver.UnknownResources
	// A kernel's lines come first, and then those of the functions that it calls.
	entry, function := "", ""
	for _, m := range reportLine().FindAllStringSubmatch(log, -1) {
		switch {
		case m[1] != "":
			entry = m[1]
		case m[2] != "":
			function = m[2]
		case entry != kernel && function != kernel:
		case m[3] != "":
			found.Spills = max(found.Spills, 0) + number(m[4])
			if function == kernel {
				found.PrivateMemory = number(m[3])
			}
		default:
			found.Registers, found.PrivateMemory = number(m[5]), max(found.PrivateMemory, number(m[6]))
		}
	}
	return found
}
