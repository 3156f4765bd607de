package bindings

import (
	"fmt"
	"regexp"

	"github.com/dop251/goja"

	"kiln/internal/cltype"
	"kiln/internal/compute"
)

const maxStructFields = 4096

var identifier = regexp.MustCompile(`^[A-Za-z_]\w*$`)

// typeValue is a type as scripts see it: its name, or a struct's own object.
func typeValue(t *cltype.Type) any {
	if t.Handle != nil {
		return t.Handle
	}
	return t.Name
}

// elementType reads the type of a buffer's elements.
func (c call) elementType(what string, v goja.Value) *cltype.Type {
	t := c.namedType(what, v)
	if t.Elem != nil {
		c.fail("%s cannot be an array such as %s; give the buffer a shape instead", what, t.Name)
	}
	return t
}

func (c call) namedType(what string, v goja.Value) *cltype.Type {
	if t, isStruct := asCallable[*cltype.Type](c.engine, v); isStruct {
		return t
	}
	c.expect(goja.IsString(v), what, `an OpenCL C name such as "float", or a struct type`, v)
	t, err := cltype.Parse(v.String())
	c.check(err)
	return t
}

// fieldType also reads [type, length, ...] as an array.
func (c call) fieldType(what string, v goja.Value) *cltype.Type {
	if list, length := asList(v); list == nil || length < 2 {
		return c.namedType(what, v)
	}
	items := c.list(what, v, cltype.MaxDepth)
	t := c.namedType(what, items[0])
	for i := len(items) - 1; i > 0; i-- {
		var err error
		t, err = cltype.ArrayOf(t, c.count("the length of "+what, items[i]))
		c.check(err)
	}
	return t
}

func (api *deviceAPI) newStructType(_ *compute.Device, c call) goja.Value {
	if k, isKernel := asCallable[*compute.Kernel](c.engine, c.Argument(0)); isKernel {
		return api.structFromKernel(c, k)
	}
	c.atMost(2, "fields, options?")
	names, types := c.fields("the fields", c.Argument(0))
	if len(names) > maxStructFields {
		c.fail("a struct has at most %d fields, not %d", maxStructFields, len(names))
	}
	fields := make([]cltype.Field, len(names))
	for i, name := range names {
		// JavaScript would also have moved a numeric name to the front.
		if !identifier.MatchString(name) {
			c.fail("field name %q is not an OpenCL C identifier", name)
		}
		fields[i] = cltype.Field{Name: name, Type: c.fieldType("field "+name, types[i])}
	}
	t, err := cltype.Struct(fields, option(c.options(c.Argument(1), "packed"), "packed", c.boolean, false))
	c.check(err)
	return api.structHandle(t)
}

// structHandle gives a struct type its object.
func (api *deviceAPI) structHandle(t *cltype.Type) *goja.Object {
	object := api.wrapCallable(lazily(&api.classes.structType, api.structTypeClass), t, func(js goja.FunctionCall) goja.Value {
		value := compute.Struct{Type: t, Bytes: call{js, api.engine, t.Name}.element(t, js.Argument(0))}
		return api.wrap(lazily(&api.classes.structValue, api.structValueClass), value)
	})
	t.Handle = object
	return object
}

func (api *deviceAPI) structTypeClass() *class {
	return newClass(api.engine, classSpec[*cltype.Type]{
		name: "StructType", describe: describeStructType,
		properties: []property[*cltype.Type]{
			{"name", func(t *cltype.Type) any { return t.Name }},
			{"size", func(t *cltype.Type) any { return t.Size }},
			{"alignment", func(t *cltype.Type) any { return t.Align }},
			{"fields", func(t *cltype.Type) any {
				fields := make([]record, len(t.Fields))
				for i, field := range t.Fields {
					fields[i] = record{"name", field.Name, "type", typeValue(field.Type), "offset", field.Offset}
				}
				return fields
			}},
		},
	})
}

func (api *deviceAPI) structValueClass() *class {
	class := newClass(api.engine, classSpec[compute.Struct]{
		name:     "Struct",
		describe: func(s compute.Struct) string { return "Struct " + formatElement(s.Type, s.Bytes) },
	})
	class.keys = func(value any) []string { return fieldNames(value.(compute.Struct).Type) }
	class.get = func(value any, key string) goja.Value {
		s := value.(compute.Struct)
		for _, field := range s.Type.Fields {
			if field.Name == key {
				api.throw(checkDecodable(field.Type, 1))
				return api.decode(field.Type, s.Bytes[field.Offset:])
			}
		}
		return nil
	}
	return class
}

func (api *deviceAPI) newLocal(_ *compute.Device, c call) goja.Value {
	c.atMost(2, "type, length")
	local := compute.Local{Type: c.elementType("the type", c.Argument(0)), Length: c.count("the length", c.Argument(1))}
	return api.wrap(lazily(&api.classes.local, api.localClass), local)
}

func (api *deviceAPI) localClass() *class {
	return newClass(api.engine, classSpec[compute.Local]{
		name:     "Local",
		describe: func(l compute.Local) string { return fmt.Sprintf("Local %s[%d]", l.Type.Name, l.Length) },
		properties: []property[compute.Local]{
			{"type", func(l compute.Local) any { return typeValue(l.Type) }},
			{"length", func(l compute.Local) any { return l.Length }},
		},
	})
}
