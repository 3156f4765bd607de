package clsource

import (
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode"

	"kiln/internal/driver"
)

func languageOf(request *Request) (language driver.Language, err error) {
	switch extension := filepath.Ext(request.Path); {
	case request.Language == "cuda", request.Language == "" && (extension == ".cu" || extension == ".cuh"):
		language = driver.CUDAC
	case request.Language != "" && request.Language != "opencl":
		return "", fmt.Errorf(`the language is "opencl" or "cuda", not %q`, request.Language)
	case len(request.Instances) > 0:
		return "", errors.New(`instances names templates of CUDA C, but this is OpenCL C; pass language: "cuda"`)
	}
	for _, name := range request.Instances {
		if strings.TrimSpace(name) == "" || strings.ContainsFunc(name, unicode.IsControl) {
			return "", fmt.Errorf(`the instance %q is not a name such as "scale<float>"`, name)
		}
	}
	return language, nil
}

// Language is that of the program.
func (u *Unit) Language() driver.Language { return u.settings.language }

// Suits fails if a device does not take the program's language.
func (u *Unit) Suits(device *driver.Info) error {
	switch {
	case u.Language() == driver.OpenCLC || slices.Contains(device.Languages, u.Language()):
		return nil
	case device.Platform == driver.NVIDIA:
		return fmt.Errorf("CUDA C needs the CUDA back end, but %s was opened through OpenCL; choose it with --device gpu", device.Name)
	}
	return fmt.Errorf("CUDA C runs only on NVIDIA's GPUs, and %s is not one; choose one with --device, or write the kernel in OpenCL C", device.Name)
}

// hintAtLanguage tells of a program that seems to be in the other language.
func (u *Unit) hintAtLanguage() string {
	switch {
	case u.Language() == driver.OpenCLC && u.hasWord("__global__", "__device__", "__shared__", "threadIdx", "blockIdx"):
		return `this looks like CUDA C, but was compiled as OpenCL C; pass {language: "cuda"}, or load it from a file whose name ends in .cu`
	case u.Language() == driver.CUDAC && u.hasWord("__kernel", "get_global_id") && !u.hasWord("__global__"):
		return `this looks like OpenCL C, but was compiled as CUDA C; pass {language: "opencl"}`
	}
	return ""
}

// HintAtInstance tells how to get a kernel that the program may have as a template.
func (u *Unit) HintAtInstance(name string) string {
	base, _, hasArguments := strings.Cut(name, "<")
	if u.Language() != driver.CUDAC || !u.hasWord("template") || !u.hasWord(base[strings.LastIndex(base, ":")+1:]) {
		return ""
	}
	if !hasArguments {
		name += "<float>"
	}
	return fmt.Sprintf("a template becomes a kernel when it is named, as in {instances: [%q]}, and is found under that name", name)
}

// hasWord reports whether any of the identifiers is in the code, outside comments.
func (u *Unit) hasWord(words ...string) (found bool) {
	for _, f := range u.files {
		f.eachLine(func(line []token) {
			found = found || slices.ContainsFunc(line, func(t token) bool { return slices.Contains(words, t.text) })
		})
	}
	return found
}

// plainCUDAOption matches the options of NVRTC that bring in no source.
var plainCUDAOption = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^--?(std|arch|gpu-architecture|use_fast_math|ftz|prec-sqrt|prec-div|fmad|maxrregcount|restrict|lineinfo|` +
		`generate-line-info|extra-device-vectorization|w|disable-warnings|diag-\w+|device-int128|default-device|device-as-default-execution-space)(=[\w+,]+)?$`)
})

// leavesToCompiler reports whether a header that Kiln did not find may be one of the toolkit's.
func (u *Unit) leavesToCompiler(h header) bool {
	name := h.spelling[1 : len(h.spelling)-1]
	return u.Language() == driver.CUDAC && strings.HasPrefix(h.problem, "cannot find") && filepath.IsLocal(name)
}

// explainUnopened puts Kiln's account of a missing header in the place of NVRTC's.
func (u *Unit) explainUnopened(d *Diagnostic) bool {
	_, name, found := strings.Cut(d.Message, `open source file "`)
	if !found {
		return false
	}
	name, _, _ = strings.Cut(name, `"`)
	for _, f := range u.files {
		for _, ref := range f.references {
			for _, h := range ref.headers {
				if h.target == nil && h.spelling[1:len(h.spelling)-1] == name {
					d.Message = h.problem + ". Nor is it among the CUDA toolkit's headers, if those are installed"
				}
			}
		}
	}
	return true
}

// NVRTC writes "FILE(LINE): error: TEXT", then the source line and a caret, both indented.
var (
	nvrtcLine = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(\S.*?)\((\d{1,9})\): (?:catastrophic |internal )?(error|warning|note)(?: #\d+(?:-D)?)?: (.*)$`)
	})
	nvrtcInstance = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(instantiation of .*) at line (\d{1,9})(?: of (.*))?$`)
	})
)

// parseNVRTC reads the entry that starts at a line of a log, with a note for each template that led to it.
func parseNVRTC(line string, following []string) ([]Diagnostic, bool) {
	const indent = len("  ")
	m := nvrtcLine().FindStringSubmatch(line)
	if m == nil {
		return nil, false
	}
	found := []Diagnostic{{File: m[1], Severity: m[3], Message: m[4]}}
	found[0].Line, _ = strconv.Atoi(m[2])
	if m[1] == "__nv_name_map" && len(following) > 0 {
		name := strings.TrimPrefix(strings.TrimSpace(following[0]), "#pragma nv_mangled_name ")
		return []Diagnostic{{File: "<instances>", Line: 1, Severity: m[3], Message: fmt.Sprintf("in %q: %s", name, m[4])}}, true
	}
	for _, next := range following {
		if !strings.HasPrefix(next, " ") {
			break
		}
		if strings.TrimSpace(next) == "^" && found[0].Column == 0 {
			found[0].Column = max(len(next)-indent, 0)
		} else if at := nvrtcInstance().FindStringSubmatch(next); at != nil {
			note := Diagnostic{File: m[1], Severity: "note", Message: "in the " + at[1]}
			if note.Line, _ = strconv.Atoi(at[2]); at[3] != "" {
				note.File = at[3]
			}
			found = append(found, note)
		}
	}
	return found, true
}
