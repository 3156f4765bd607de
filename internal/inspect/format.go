package inspect

import (
	"math"
	"strings"

	"github.com/dop251/goja"
)

// Format renders the arguments of console.log. A first argument that is a string
// may hold the specifiers %s, %d, %i, %f, %j, %o, %O, %c and %%.
func (in *Inspector) Format(args []goja.Value, color bool) string {
	var parts []string
	if len(args) > 1 && goja.IsString(args[0]) {
		var first string
		first, args = in.substitute(args[0].String(), args[1:], color)
		parts = append(parts, first)
	}
	for _, arg := range args {
		parts = append(parts, in.plain(arg, color))
	}
	return strings.Join(parts, " ")
}

// plain is Inspect, but leaves a string as it is.
func (in *Inspector) plain(value goja.Value, color bool) string {
	if goja.IsString(value) {
		return value.String()
	}
	return in.Inspect(value, color)
}

func (in *Inspector) substitute(format string, args []goja.Value, color bool) (text string, unused []goja.Value) {
	var out strings.Builder
	for {
		before, after, found := strings.Cut(format, "%")
		out.WriteString(before)
		switch {
		case !found:
			return out.String(), args
		case strings.HasPrefix(after, "%"):
			out.WriteByte('%')
			format = after[1:]
		case after == "" || len(args) == 0 || strings.IndexByte("sdifjoOc", after[0]) < 0:
			out.WriteByte('%')
			format = after
		default:
			out.WriteString(in.convert(after[0], args[0], color))
			format, args = after[1:], args[1:]
		}
	}
}

func (in *Inspector) convert(specifier byte, value goja.Value, color bool) string {
	switch specifier {
	case 's':
		return in.plain(value, false)
	case 'd', 'i', 'f':
		return in.number(value, specifier == 'i')
	case 'j':
		stringify, ok := goja.AssertFunction(in.js.Get("JSON").ToObject(in.js).Get("stringify"))
		if ok {
			return call(stringify, goja.Undefined(), value).String()
		}
	case 'c':
		return "" // a browser's style
	}
	return in.Inspect(value, color)
}

func (in *Inspector) number(value goja.Value, whole bool) string {
	switch value.(type) {
	case *goja.Object, *goja.Symbol:
		return "NaN"
	}
	if goja.IsBigInt(value) {
		return in.Inspect(value, false)
	}
	number := value.ToFloat()
	if whole {
		number = math.Trunc(number)
	}
	return in.Inspect(in.js.ToValue(number), false)
}
