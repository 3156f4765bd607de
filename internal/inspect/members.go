package inspect

import (
	"slices"
	"strings"

	"github.com/dop251/goja"
)

// Peek is Data that also calls getters written in Go. It returns nil where a script's code would have to run.
func (in *Inspector) Peek(object *goja.Object, name string) goja.Value {
	found := in.find(object, name)
	getter, ok := found.getter.(*goja.Object)
	if !ok {
		return found.value
	}
	// A bound function or a proxy is native itself, but leads to other code.
	if target(getter) != getter || strings.HasPrefix(in.text(getter, "name"), "bound ") ||
		!strings.HasSuffix(call(in.functionSource, getter).String(), "{ [native code] }") {
		return nil
	}
	get, _ := goja.AssertFunction(getter)
	value, err := get(object)
	if err != nil {
		return nil
	}
	return value
}

// Members lists, in order, the names that can follow a dot after an object.
func (in *Inspector) Members(object *goja.Object) []string {
	var names []string
	for _, holder := range chain(object) {
		if length, isList := in.length(holder); isList && length > usualItems {
			continue // listing its names would make a string of every index
		}
		names = append(names, holder.GetOwnPropertyNames()...)
	}
	names = slices.DeleteFunc(names, func(name string) bool { return !IsIdentifier(name) })
	slices.Sort(names)
	return slices.Compact(names)
}

// Source returns the first lines of a script's function, and "" for any other object.
func (in *Inspector) Source(object *goja.Object) string {
	const mostLines = 20
	if _, callable := goja.AssertFunction(object); !callable || target(object) != object {
		return ""
	}
	lines := strings.Split(call(in.functionSource, object).String(), "\n")
	if len(lines) > mostLines {
		lines = append(lines[:mostLines], ellipsis)
	}
	return strings.Join(lines, "\n")
}
