package ptx

import (
	"fmt"
	"maps"
	"math/bits"
	"regexp"
	"slices"
	"strings"
	"sync"
)

var (
	// conversionParts has the flags with the width and precision, the lanes, the length and the letter.
	conversionParts = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^%([^vhl]*?)(?:v(2|3|4|8|16))?([hl]*)(.?)$`) })
	// wideStore is a store of 16 bytes as the compiler spells it: its start, its type, its base and offset, and each half of its values.
	wideStore = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?m)^(\s*(?:@\S+\s+)?st(?:\.local)?)\.(v4\.[a-z]32|v2\.[a-z]64)\s+\[([%\w$]+)(?:\+(0|-?[1-9]\d*))?\], ` +
			`\{([%\w]+(?:, [%\w]+)?), ([%\w]+(?:, [%\w]+)?)\};`)
	})
)

// printed is a number among the arguments of a printf.
type printed struct {
	// kind is its type there, such as "s8", and wide that in which it is passed by itself.
	kind, wide string
	offset     int
}

func alignUp(offset, size int) int { return (offset + size - 1) / size * size }

// spellOut returns a format that has a conversion for each lane of a vector, and where the values for it lie.
func spellOut(format string) (_ string, values []printed) {
	end := 0
	return anyConversion().ReplaceAllStringFunc(format, func(conversion string) string {
		parts := conversionParts().FindStringSubmatch(conversion)
		if parts == nil || conversion == "%%" {
			return conversion
		}
		style, lanes, length, letter := parts[1], max(number(parts[2]), 1), parts[3], parts[4]
		value := printedAs(length, letter, lanes > 1)
		room := widthOf(value.kind) << bits.Len(uint(lanes-1)) // three lanes take the room of four
		start := alignUp(end, room)
		for lane := range lanes {
			value.offset = start + lane*widthOf(value.kind)
			values = append(values, value)
		}
		if end = start + room; lanes == 1 {
			return conversion
		}
		if value.wide != "u64" {
			length = ""
		}
		return strings.Join(slices.Repeat([]string{"%" + style + length + letter}, lanes), ",")
	}), values
}

// printedAs gives a value its types. A vector's lanes keep their own, which are taken to have 32 bits if no length is given.
func printedAs(length, letter string, isLane bool) printed {
	width := 32
	if length == "l" || length == "ll" || letter == "s" || letter == "p" {
		width = 64
	} else if isLane && length == "h" {
		width = 16
	} else if isLane && length == "hh" {
		width = 8
	}
	switch isFloat := strings.ContainsAny(letter, "fFeEgGaA"); {
	case isFloat && isLane:
		return printed{kind: fmt.Sprint("f", max(width, 16)), wide: "f64"}
	case isFloat:
		return printed{kind: "f64", wide: "f64"}
	case width == 64:
		return printed{kind: "u64", wide: "u64"}
	case letter == "d" || letter == "i":
		return printed{kind: fmt.Sprint("s", width), wide: "u32"}
	}
	return printed{kind: fmt.Sprint("u", width), wide: "u32"}
}

const lanesHead = `
.func (.param .b32 kiln_lanes_result) kiln_lanes(.param .b64 kiln_lanes_format, .param .b64 kiln_lanes_values)`

const lanesBody = `
{
	.local .align 8 .b8 kiln_lanes_apart[%d];
	.reg .pred %%other;
	.reg .b16 %%f16;
	.reg .b32 %%result, %%u32, %%f32;
	.reg .b64 %%format, %%values, %%known, %%u64, %%f64;
	ld.param.b64 %%format, [kiln_lanes_format];
	ld.param.b64 %%values, [kiln_lanes_values];
%s
kiln_lanes_print:` + callPrint + `
	st.param.b32 [kiln_lanes_result], %%result;
	ret;
}
`

// PrintLanes has a module in OpenCL's dialect print its vectors lane by lane.
// The driver drops the text before a vector, and looks for the lanes in the wrong place.
func PrintLanes(text string) string {
	code := strings.TrimRight(text, "\x00")
	m, err := Parse(code)
	declared := printDeclaration().FindStringIndex(text)
	if err != nil || declared == nil {
		return text
	}
	var formats, cases strings.Builder
	for i, name := range slices.Sorted(maps.Keys(m.byName)) {
		variable := m.byName[name]
		format := characters(variable)
		spelt, values := spellOut(format)
		if spelt == format || len(values) > mostPrinted { // which no launch gets past
			continue
		}
		fmt.Fprintf(&formats, "\n.global .align 1 .b8 kiln_format%d[%d] = {%s};", i, len(spelt)+1, byteList(spelt+"\x00"))
		writeCase(&cases, i, variable, values)
	}
	if cases.Len() == 0 {
		return text
	}
	return code[:declared[1]] + lanesHead + ";" + splitWideStores(printThrough("kiln_lanes", code[declared[1]:])) +
		formats.String() + lanesHead + fmt.Sprintf(lanesBody, 8*mostPrinted, &cases) + text[len(code):]
}

func byteList(text string) string {
	return strings.ReplaceAll(strings.Trim(fmt.Sprintf("%d", []byte(text)), "[]"), " ", ", ")
}

// writeCase writes code that recognises a format, and passes its values one by one to that which replaces it.
func writeCase(out *strings.Builder, id int, format *symbol, values []printed) {
	line := func(text string, args ...any) { fmt.Fprintf(out, "\t"+text+"\n", args...) }
	line("cvta%s.u64 %%known, %s;", format.kind, format.name)
	line("setp.ne.u64 %%other, %%format, %%known;")
	line("@%%other bra kiln_not%d;", id)
	end := 0
	for _, v := range values {
		if v.wide == "f64" && v.kind != "f64" {
			line("ld.b%s %%%s, [%%values+%d];", v.kind[1:], v.kind, v.offset)
			line("cvt.f64.%s %%f64, %%%[1]s;", v.kind)
		} else {
			line("ld.%s %%%s, [%%values+%d];", v.kind, v.wide, v.offset)
		}
		start := alignUp(end, widthOf(v.wide))
		line("st.local.%s [kiln_lanes_apart+%d], %%%[1]s;", v.wide, start)
		end = start + widthOf(v.wide)
	}
	line("cvta.global.u64 %%format, kiln_format%d;", id)
	line("cvta.local.u64 %%values, kiln_lanes_apart;")
	line("bra kiln_lanes_print;")
	line("kiln_not%d:", id)
}

// splitWideStores writes each store of 16 bytes as two. The compiler aligns the arguments of a printf only to 8, so such a store may fault.
func splitWideStores(code string) string {
	return wideStore().ReplaceAllStringFunc(code, func(store string) string {
		parts := wideStore().FindStringSubmatch(store)
		start, base, offset := parts[1], parts[3], number(parts[4])
		kind, half := parts[2][len("v4"):], "%s"
		if strings.HasPrefix(parts[2], "v4") {
			kind, half = ".v2"+kind, "{%s}"
		}
		one := "%s%s [%s+%d], " + half + ";"
		return fmt.Sprintf(one, start, kind, base, offset, parts[5]) + fmt.Sprintf(one, start, kind, base, offset+8, parts[6])
	})
}
