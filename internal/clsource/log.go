package clsource

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"
)

// maxDiagnostics bounds what is shown of one log.
const maxDiagnostics = 20

// Clang writes "FILE:LINE:COLUMN: error: TEXT". PoCL puts the severity first,
// and follows a place inside a macro with the place where that was spelled.
var (
	clangLine = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(.+?):(\d{1,9}):(?:(\d{1,9}):)? (?:fatal )?(error|warning|note): (.*)$`)
	})
	poclLine = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(error|warning): (.+?):(\d{1,9}):(\d{1,9})(?: <Spelling=(.+?):(\d{1,9}):(\d{1,9})>)?: (.*)$`)
	})
)

// Explain turns the log of a failed build into a *CompileError that points at the user's own files.
func (u *Unit) Explain(log string) error {
	failure := &CompileError{Program: u.request.Path, Log: strings.TrimSpace(strings.ReplaceAll(log, "\x00", ""))}
	if failure.Program == "" {
		failure.Program = "the program"
	}
	all := parseLog(failure.Log)
	// Warnings seldom explain a failure, and would bury the errors that do.
	shown := false
	for _, d := range all {
		if d.Severity != "note" {
			shown = d.Severity == "error"
		}
		if !shown {
			continue
		}
		if len(failure.Diagnostics) == maxDiagnostics {
			failure.Omitted++
			continue
		}
		u.unmirror(&d)
		missing := u.explainMissing(&d) || u.explainUnopened(&d)
		if u.locate(&d) || d.Severity == "error" {
			failure.Diagnostics = append(failure.Diagnostics, d)
		}
		if missing {
			break // what follows comes from the lack of that header
		}
	}
	failure.Hint = u.hintAtLanguage()
	return failure
}

// parseLog returns the entries that have a place, with columns still in bytes.
func parseLog(log string) []Diagnostic {
	var found []Diagnostic
	add := func(severity, message string, place []string) {
		line, _ := strconv.Atoi(place[1])
		column, _ := strconv.Atoi(place[2])
		found = append(found, Diagnostic{File: place[0], Line: line, Column: column, Severity: severity, Message: message})
	}
	lines := strings.Split(log, "\n")
	for i, line := range lines {
		line = strings.TrimRight(line, "\r")
		if d, ok := parseNVRTC(line, lines[i+1:]); ok {
			found = append(found, d...)
		} else if m := poclLine().FindStringSubmatch(line); m != nil {
			add(m[1], m[8], m[2:5])
			if m[5] != "" && (m[5] != m[2] || m[6] != m[3]) {
				add("note", "expanded from here", m[5:8])
			}
		} else if m := clangLine().FindStringSubmatch(line); m != nil {
			add(m[4], m[5], m[1:4])
		}
	}
	return found
}

// mirroredPath matches the copy of a file, or what stands in for one of its computed includes.
var mirroredPath = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`/kiln-\d+/(\d{1,9})(?:\.h$|-(\d{1,9})/)`) })

// unmirror maps a place in what Mirror made back to its file, for compilers whose logs ignore #line.
func (u *Unit) unmirror(d *Diagnostic) {
	if u.main == nil {
		return
	}
	f, line := u.defines, d.Line-linesBefore
	if m := mirroredPath().FindStringSubmatch(d.File); m != nil {
		index, _ := strconv.Atoi(m[1])
		f = u.files[min(index, len(u.files)-1)]
		if ref, err := strconv.Atoi(m[2]); err == nil && ref < len(f.references) {
			line, d.Column = 1+strings.Count(f.text[:f.references[ref].start], "\n"), 0
		}
	} else if d.File != "input.cl" && d.File != "<kernel>" { // as Oclgrind and NVIDIA call the source
		return
	} else if taken := linesBefore + strings.Count(f.text, "\n") + linesAfter; d.Line > taken {
		f, line = u.main, line-taken
	}
	name, first := u.origin(f)
	d.File, d.Line = strings.ToValidUTF8(name, "\ufffd"), first+line-1
}

// explainMissing restores the message behind the #error that Mirror put in place of a missing header.
func (u *Unit) explainMissing(d *Diagnostic) bool {
	_, numbers, found := strings.Cut(d.Message, missingMark)
	var f, ref, h uint
	if _, err := fmt.Sscan(numbers, &f, &ref, &h); !found || err != nil {
		return false
	}
	if f >= uint(len(u.files)) || ref >= uint(len(u.files[f].references)) {
		return false
	}
	headers := u.files[f].references[ref].headers
	if h >= uint(len(headers)) {
		return false
	}
	d.Message, d.Column = headers[h].problem, max(0, d.Column-1) // from "error" back to the #
	return true
}

// locate fills in the source line, and moves a place in inline source into its script.
// It reports false for a place outside the program, such as the driver's own headers.
func (u *Unit) locate(d *Diagnostic) bool {
	for _, f := range u.files {
		name, first := u.origin(f)
		if strings.ToValidUTF8(name, "\ufffd") != d.File {
			continue
		}
		if f.renumbered {
			return true
		}
		// An error at the end of input is reported on the blank line that Mirror adds.
		index := d.Line - first
		if last := strings.Count(f.text, "\n") - 1; index > last {
			index, d.Line, d.Column = last, last+first, len(f.text)
		}
		d.Source = nthLine(f.text, index)
		d.Column = min(d.Column, len(d.Source)+1)
		if f == u.main {
			u.moveToScript(d, index)
		}
		d.countColumnInCharacters()
		return true
	}
	return false
}

func (u *Unit) moveToScript(d *Diagnostic, index int) {
	p := u.placement()
	if index < 0 || index >= len(p.spots) || p.spots[index].line == 0 {
		return
	}
	at := p.spots[index]
	d.File, d.Line = u.request.Script, at.line
	if at.verbatim && d.Column > 0 {
		d.Source, d.Column = p.script[at.line-1], d.Column+at.offset
	}
}

func nthLine(text string, index int) string {
	for line := range strings.Lines(text) {
		if index == 0 {
			return strings.TrimSuffix(line, "\n")
		}
		index--
	}
	return ""
}
