package compile

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"kiln/internal/clsource"
)

const (
	// maxMacroRounds bounds how often an answer may uncover conditions on further macros.
	maxMacroRounds = 16
	// macroBytes has room for a mark that a macro is defined, and any number.
	macroBytes = 32
)

// unreadError says why Kiln's preprocessor gave up.
type unreadError struct{ error }

// preprocessAsCompiler guesses at nothing: it asks the compiler for each macro that a condition needs.
func (p *Program) preprocessAsCompiler() ([]clsource.Token, error) {
	known := map[string]*int64{}
	for range maxMacroRounds {
		var unknown []string
		code, err := p.unit.Preprocess(func(name string) (int64, bool) {
			value, seen := known[name]
			if !seen {
				known[name], unknown = nil, append(unknown, name)
			}
			if value == nil {
				return 0, false
			}
			return *value, true
		})
		defined, askErr := p.askMacros(unknown, known)
		switch {
		case askErr != nil:
			return nil, askErr
		case defined:
		case err != nil:
			return nil, unreadError{fmt.Errorf("the program's source could not be read: %w", err)}
		default:
			return code.Tokens, nil
		}
	}
	return nil, unreadError{errors.New("the program's conditions rest on too many of the compiler's macros")}
}

// askMacros notes the values of those names that the compiler defines, and reports whether there were any.
// What is defined as no plain number counts as 1.
func (p *Program) askMacros(names []string, values map[string]*int64) (defined bool, err error) {
	if len(names) == 0 {
		return false, nil
	}
	var source strings.Builder
	fmt.Fprintf(&source, `#define kiln_quote(x) #x
		#define kiln_spell(x) kiln_quote(x)
		void kiln_put(__global char *out, __constant char *text) { for (int i = 0; i < %d; i++) { out[i] = *text; text += *text != 0; } }
		__kernel void kiln_macros(__global char *kiln_out) {`, macroBytes)
	for i, name := range names {
		fmt.Fprintf(&source, "\nkiln_put(kiln_out + %d,\n#ifdef %s\n\"=\" kiln_spell(%[2]s)\n#endif\n\"\");", i*macroBytes, name)
	}
	unit, err := p.compiler.loadUnit(clsource.Request{Text: source.String() + "}", Options: strings.Join(p.unit.CompilerOptions(), " ")})
	if err != nil {
		return false, err
	}
	built, err := p.compiler.build(unit, "", true)
	if err != nil {
		return false, err
	}
	answers := make([]byte, len(names)*macroBytes)
	if err := p.compiler.Ask(built.Kernels()[0], answers); err != nil {
		return false, err // the kernel may still be queued
	}
	built.Release()
	for i, answer := range slices.Collect(slices.Chunk(answers, macroBytes)) {
		if text, found := bytes.CutPrefix(answer, []byte("=")); found {
			value, err := strconv.ParseInt(strings.Trim(string(text), "\x00()uUlL "), 0, 64)
			if err != nil {
				value = 1
			}
			values[names[i]], defined = &value, true
		}
	}
	return defined, nil
}
