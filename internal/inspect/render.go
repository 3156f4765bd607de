package inspect

import (
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dop251/goja"
)

// limits say how much of a value is shown.
type limits struct{ depth, items int }

const (
	usualDepth = 3
	usualItems = 100
	fullDepth  = 100
	fullItems  = 1 << 20
	// maxValues bounds the whole rendering, which shared objects can make exponential in its depth.
	maxValues = 1 << 21
)

type printer struct {
	*Inspector
	limits
	color   bool
	parents []*goja.Object
	values  int
}

// Inspect renders a value, cutting what is long or deep.
func (in *Inspector) Inspect(value goja.Value, color bool) string {
	return (&printer{Inspector: in, limits: limits{usualDepth, usualItems}, color: color}).render(value)
}

// InspectFully is Inspect with limits that only stop a runaway.
func (in *Inspector) InspectFully(value goja.Value, color bool) string {
	return (&printer{Inspector: in, limits: limits{fullDepth, fullItems}, color: color}).render(value)
}

func (p *printer) render(value goja.Value) string {
	p.values++
	switch value := value.(type) {
	case nil:
		return p.paint(grey, "undefined")
	case *goja.Object:
		return p.object(value)
	case *goja.Symbol:
		return p.paint(green, "Symbol("+value.String()+")")
	}
	switch {
	case goja.IsString(value):
		return p.paint(green, quote(value.String()))
	case goja.IsUndefined(value):
		return p.paint(grey, "undefined")
	case goja.IsNull(value):
		return p.paint(bold, "null")
	case goja.IsBigInt(value):
		return p.paint(yellow, value.String()+"n")
	case goja.IsNumber(value) && value.ToFloat() == 0 && math.Signbit(value.ToFloat()):
		return p.paint(yellow, "-0")
	}
	return p.paint(yellow, value.String())
}

func (p *printer) object(object *goja.Object) string {
	if slices.Contains(p.parents, object) {
		return p.paint(cyan, "[Circular]")
	}
	switch grid := p.gridOf(object); {
	case grid != nil && p.items == fullItems:
		return grid.render(fullGrid)
	case grid != nil && len(grid.Shape) > 1 && p.depth > 0:
		return grid.render(usualGrid)
	}
	if text, ok := p.describe(object); ok {
		return text
	}
	if behind := target(object); behind == nil {
		return p.paint(cyan, "[Revoked proxy]")
	} else if behind != object {
		return p.object(behind)
	}
	if text, ok := p.atom(object); ok {
		return text
	}
	class := p.className(object)
	if len(p.parents) > p.depth || p.values > maxValues {
		if class == "" {
			class = "Object"
		}
		return p.paint(cyan, "["+class+"]")
	}
	p.parents = append(p.parents, object)
	defer func() { p.parents = p.parents[:len(p.parents)-1] }()

	if length, ok := p.length(object); ok {
		return p.list(object, class, length)
	}
	if pairs, isMap, ok := p.entries(object); ok {
		return p.collection(class, pairs, isMap)
	}
	if object.ExportType() == reflect.TypeFor[*goja.Promise]() {
		return p.promise(object)
	}
	if class == "Object" {
		class = ""
	}
	return p.enclose(class, "{", p.properties(object, object.Keys()), "}")
}

// atom renders the objects whose members are not shown.
func (p *printer) atom(object *goja.Object) (string, bool) {
	if _, callable := goja.AssertFunction(object); callable {
		return p.paint(cyan, p.function(object)), true
	}
	switch class := object.ClassName(); class {
	case "Date":
		if date, ok := object.Export().(time.Time); ok {
			return p.paint(magenta, date.UTC().Format("2006-01-02T15:04:05.000Z")), true
		}
		return p.paint(magenta, "Invalid Date"), true
	case "RegExp":
		return p.paint(red, p.regexp(object)), true
	case "Number", "Boolean":
		return p.paint(yellow, fmt.Sprintf("[%s: %v]", class, object.Export())), true
	}
	if object.ExportType() == reflect.TypeFor[goja.ArrayBuffer]() {
		buffer, _ := object.Export().(goja.ArrayBuffer)
		return "ArrayBuffer { byteLength: " + p.paint(yellow, strconv.Itoa(len(buffer.Bytes()))) + " }", true
	}
	return "", false
}

func (p *printer) function(object *goja.Object) string {
	name := p.text(object, "name")
	if name == "" {
		return "[Function (anonymous)]"
	}
	return "[Function: " + name + "]"
}

func (p *printer) regexp(object *goja.Object) string {
	text := "/" + call(p.regexpSource, object).String() + "/"
	for _, flag := range [][2]string{{"global", "g"}, {"ignoreCase", "i"}, {"multiline", "m"}, {"dotAll", "s"}, {"unicode", "u"}, {"sticky", "y"}} {
		if set := p.Peek(object, flag[0]); set != nil && set.ToBoolean() {
			text += flag[1]
		}
	}
	return text
}

func (p *printer) list(object *goja.Object, class string, length int) string {
	var items []string
	for i := range min(length, p.items) {
		items = append(items, p.property(p.own(object, p.js.ToValue(i))))
	}
	if length > p.items {
		items = append(items, more(length-p.items))
	} else if keys := object.Keys(); len(keys) > 0 {
		named := slices.DeleteFunc(keys, func(key string) bool { _, err := strconv.ParseUint(key, 10, 32); return err == nil })
		items = append(items, p.properties(object, named)...)
	}
	prefix := ""
	if class != "Array" {
		prefix = fmt.Sprintf("%s(%d)", class, length)
	}
	return p.enclose(prefix, "[", items, "]")
}

func more(count int) string {
	if count == 1 {
		return "... 1 more item"
	}
	return fmt.Sprintf("... %d more items", count)
}

func (p *printer) collection(class string, pairs [][2]goja.Value, isMap bool) string {
	var items []string
	for _, pair := range pairs[:min(len(pairs), p.items)] {
		item := p.render(pair[0])
		if isMap {
			item += " => " + p.render(pair[1])
		}
		items = append(items, item)
	}
	if len(pairs) > p.items {
		items = append(items, more(len(pairs)-p.items))
	}
	return p.enclose(fmt.Sprintf("%s(%d)", class, len(pairs)), "{", items, "}")
}

func (p *printer) promise(object *goja.Object) string {
	promise, _ := object.Export().(*goja.Promise)
	state := p.paint(cyan, "<pending>")
	switch promise.State() {
	case goja.PromiseStateFulfilled:
		state = p.render(promise.Result())
	case goja.PromiseStateRejected:
		state = p.paint(cyan, "<rejected> ") + p.render(promise.Result())
	case goja.PromiseStatePending:
	}
	return p.enclose("Promise", "{", []string{state}, "}")
}

func (p *printer) properties(object *goja.Object, keys []string) []string {
	var items []string
	for _, key := range keys {
		shown := key
		if !IsIdentifier(key) {
			shown = p.paint(green, quote(key))
		}
		items = append(items, shown+": "+p.property(p.own(object, p.js.ToValue(key))))
	}
	for _, symbol := range object.Symbols() {
		items = append(items, "["+p.render(symbol)+"]: "+p.property(p.own(object, symbol)))
	}
	return items
}

func (p *printer) property(found property) string {
	if found.value != nil {
		return p.render(found.value)
	}
	if !found.exists() {
		return p.paint(grey, "<empty>")
	}
	var kinds []string
	if !goja.IsUndefined(found.getter) {
		kinds = append(kinds, "Getter")
	}
	if !goja.IsUndefined(found.setter) {
		kinds = append(kinds, "Setter")
	}
	return p.paint(cyan, "["+strings.Join(kinds, "/")+"]")
}
