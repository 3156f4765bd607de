package ptx

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

var (
	anyConversion = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`%[-+ #*.\dvhl]*.?`) })
	// cudaConversion is what the CUDA programming guide lists.
	cudaConversion = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^%(%|[-+ #0]*\d*(\.\d*)?(h|l|ll)?[cdiouxXpeEfgGaAs])$`)
	})
)

// foreignConversion returns the first conversion in a character array that CUDA's printf
// does not document, or "". Any such array that a kernel uses might be its format.
func foreignConversion(variable *symbol) string {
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
	for _, conversion := range anyConversion().FindAll(text, -1) {
		if !cudaConversion().Match(conversion) {
			return string(conversion)
		}
	}
	return ""
}
