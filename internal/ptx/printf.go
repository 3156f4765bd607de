package ptx

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"
)

var (
	anyConversion = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`%[-+ #*.\dvhl]*.?`) })
	// cudaConversion is what the CUDA programming guide lists.
	cudaConversion = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^%[-+ #0]*\d*(\.\d*)?(h|l|ll)?[cdiouxXpeEfgGaAs]$`)
	})
)

// mostPrinted is how many values one printf takes, through either driver. The rest come out as garbage.
const mostPrinted = 32

// characters returns the text in a character array. Any such array that a kernel uses might be its format.
func characters(variable *symbol) string {
	start := slices.IndexFunc(variable.head, func(t token) bool { return t.text == "{" })
	if start < 0 || !strings.HasPrefix(join(variable.head[:start]), ".align 1 ") {
		return ""
	}
	var text []byte
	for _, t := range variable.head[start:] {
		if isWordByte(t.text[0]) {
			text = append(text, byte(number(t.text)))
		}
	}
	return string(text)
}

// mayBeFormat tells text from a table of bytes, which may hold any number of % signs.
func mayBeFormat(variable *symbol) bool {
	text := strings.TrimRight(characters(variable), "\x00")
	return strings.HasPrefix(variable.name, "_$_str") || strings.HasPrefix(variable.name, "$str") ||
		utf8.ValidString(text) && !strings.Contains(text, "\x00")
}

// foreignConversion returns the first conversion that CUDA's printf does not document, or "".
func foreignConversion(variable *symbol) string {
	for _, conversion := range anyConversion().FindAllString(characters(variable), -1) {
		if conversion != "%%" && !cudaConversion().MatchString(conversion) {
			return conversion
		}
	}
	return ""
}

var printDeclaration = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\.func\s*\([^()]*\)\s*vprintf\s*\([^()]*\)\s*;`)
})

// callPrint is part of a format for Sprintf. It prints with the registers format and values, and sets result.
const callPrint = `
	{
	.param .b64 format;
	.param .b64 values;
	.param .b32 result;
	st.param.b64 [format], %%format;
	st.param.b64 [values], %%values;
	call (result), vprintf, (format, values);
	ld.param.b32 %%result, [result];
	}`

// printThrough has some code call another function in place of the driver's.
func printThrough(function, code string) string {
	return regexp.MustCompile(`([\s,])vprintf(\s*,)`).ReplaceAllString(code, "${1}"+function+"${2}")
}
