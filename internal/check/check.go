// Package check turns the log of Oclgrind, an OpenCL simulator that checks every
// memory access, into a short report.
package check

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"kiln/internal/files"
	"kiln/internal/platform"
)

// maxErrors is where Oclgrind stops logging. One bad line fails in every work-item.
const maxErrors = 200_000

// Environment returns the variables that send a process to Oclgrind alone,
// given its library and the file that it is to log to.
func Environment(library, log string) []string {
	return []string{
		"OCL_ICD_VENDORS=" + library,
		"OCLGRIND_LOG=" + log,
		"OCLGRIND_DATA_RACES=1",
		"OCLGRIND_MAX_ERRORS=" + strconv.Itoa(maxErrors),
		// Its defaults would refuse buffers and kernels that real devices take.
		"OCLGRIND_GLOBAL_MEM_SIZE=" + strconv.Itoa(1<<32-1),
		"OCLGRIND_LOCAL_MEM_SIZE=" + strconv.Itoa(256<<10),
		// Otherwise file names are relative to a folder that the log does not give, and Oclgrind refuses __builtin_assume.
		"OCLGRIND_BUILD_OPTIONS=-fdebug-compilation-dir=/ -D__builtin_assume(fact)=((void)0)",
	}
}

type place struct {
	file         string
	line, column int
}

// finding is one kind of error at one place, however many work-items met it.
type finding struct {
	what, kernel string
	places       []place  // two for a race
	items        []string // the work-items of the first occurrence
	count        int
}

// Report is all that Oclgrind found.
type Report struct {
	findings []*finding
	byKey    map[string]*finding
	cut      bool // whether Oclgrind stopped logging
}

// Problems returns the number of distinct findings.
func (r *Report) Problems() int { return len(r.findings) }

// Read reads a log to its end. Each message is a heading followed by indented lines.
func Read(log io.Reader) (*Report, error) {
	var (
		address  = regexp.MustCompile(` at (\w+) memory address 0x[0-9a-f]+`)
		location = regexp.MustCompile(`^\tAt line (\d+) \(column (\d+)\) of (.*):$`)
		item     = regexp.MustCompile(`^\t(?:First e|Second e|E)ntity: +(?:Global(\(\d+,\d+,\d+\))|(Group\(.*))`)
	)
	report := &Report{byKey: map[string]*finding{}}
	var current *finding
	for lines := bufio.NewReader(log); ; {
		line, err := lines.ReadString('\n')
		if err != nil {
			report.add(current)
			if err == io.EOF {
				err = nil
			}
			return report, err
		}
		switch line = strings.TrimSuffix(line, "\n"); {
		case strings.TrimSpace(line) == "":
		case strings.HasSuffix(line, "suppressing further errors"):
			report.cut = true
		case line[0] != '\t':
			report.add(current)
			current = &finding{what: address.ReplaceAllString(line, " in $1 memory"), count: 1}
		case current == nil:
		case strings.HasPrefix(line, "\tKernel:"):
			current.kernel = strings.TrimSpace(strings.TrimPrefix(line, "\tKernel:"))
		case strings.HasPrefix(line, "\tAt line"):
			if match := location.FindStringSubmatch(line); match != nil {
				number, _ := strconv.Atoi(match[1])
				column, _ := strconv.Atoi(match[2])
				current.places = append(current.places, place{match[3], number, column})
			}
		case strings.Contains(line, "ntity:"):
			if match := item.FindStringSubmatch(line); match != nil {
				current.items = append(current.items, match[1]+match[2])
			}
		}
	}
}

func (r *Report) add(found *finding) {
	if found == nil {
		return
	}
	// Numbers in a heading, such as an index, differ between work-items, and either side of a race may come first.
	parts := []string{found.kernel, strings.Map(dropDigit, found.what)}
	for _, at := range found.places {
		parts = append(parts, fmt.Sprint(at))
	}
	slices.Sort(parts)
	key := strings.Join(parts, "\n")
	if earlier := r.byKey[key]; earlier != nil {
		earlier.count++
		return
	}
	r.byKey[key] = found
	r.findings = append(r.findings, found)
}

func dropDigit(r rune) rune {
	if r == '-' || r >= '0' && r <= '9' {
		return -1
	}
	return r
}

// String renders each finding as a compiler would, and then a summary.
func (r *Report) String() string {
	var out strings.Builder
	for _, found := range r.findings {
		out.WriteString(found.render())
	}
	if r.cut {
		fmt.Fprintf(&out, "Oclgrind stopped reporting after %d errors. Fix these, or use a smaller range, to see any others.\n", maxErrors)
	}
	switch len(r.findings) {
	case 0:
		out.WriteString("check: no bad accesses or races found")
	case 1:
		out.WriteString("check: 1 problem found")
	default:
		fmt.Fprintf(&out, "check: %d problems found", len(r.findings))
	}
	return out.String()
}

func (f *finding) render() string {
	headline := strings.ToLower(f.what[:1]) + f.what[1:]
	if f.kernel != "" {
		headline += ", in kernel " + f.kernel
	}
	var details []string
	switch len(f.items) {
	case 0:
	case 1:
		details = append(details, "work-item "+f.items[0])
	default:
		details = append(details, "work-items "+strings.Join(f.items, " and "))
	}
	if f.count > 1 {
		details = append(details, fmt.Sprintf("%d times in all", f.count))
	}
	if len(details) > 0 {
		headline += " (" + strings.Join(details, "; ") + ")"
	}
	if len(f.places) == 0 {
		return headline + "\n"
	}
	text := f.places[0].render(headline)
	for _, other := range f.places[1:] {
		if other != f.places[0] {
			text += other.render("the other access")
		}
	}
	return text
}

// render quotes the line from the file itself: Oclgrind's own quotation ignores #line.
func (p place) render(message string) string {
	path, quoted := platform.Resolve("/", p.file), ""
	if data, err := os.ReadFile(path); err == nil {
		text, _ := files.Text(data) // the compiler was given the same
		if lines := strings.Split(text, "\n"); p.line >= 1 && p.line <= len(lines) {
			quoted = fmt.Sprintf("%7d | %s\n", p.line, strings.TrimRight(lines[p.line-1], "\r"))
		}
		if folder, err := os.Getwd(); err == nil {
			path = strings.TrimPrefix(path, folder+string(filepath.Separator))
		}
	} else {
		path = p.file
	}
	return fmt.Sprintf("%s:%d:%d: %s\n%s", path, p.line, p.column, message, quoted)
}
