package bindings

import (
	"math"
	"strings"

	"github.com/dop251/goja"

	"kiln/internal/clsource"
	"kiln/internal/compute"
	"kiln/internal/spell"
)

const maxIncludeFolders, maxInstances = 1024, 4096

// program is a script's program, which makes each kernel's function at first use.
type program struct {
	*compute.Program
	functions map[string]goja.Value
}

func (api *deviceAPI) compile(d *compute.Device, c call) goja.Value {
	c.atMost(2, "source, options?")
	request := api.buildRequest(c, c.options(c.Argument(1), buildOptions...))
	request.Text = c.text("the source", c.Argument(0))
	return api.build(c, d, request)
}

func (api *deviceAPI) load(d *compute.Device, c call) goja.Value {
	c.atMost(2, "path, options?")
	request := api.buildRequest(c, c.options(c.Argument(1), buildOptions...))
	request.Path = api.resolvePath(c.text("the path", c.Argument(0)))
	return api.build(c, d, request)
}

func (api *deviceAPI) build(c call, d *compute.Device, request clsource.Request) goja.Value {
	built, err := d.Compile(request)
	c.check(err)
	return api.wrap(lazily(&api.classes.program, api.programClass), &program{built, map[string]goja.Value{}})
}

var buildOptions = []string{"defines", "include", "options", "language", "instances"}

// buildRequest reads buildOptions. The caller adds Text or Path.
func (api *deviceAPI) buildRequest(c call, given options) clsource.Request {
	request := clsource.Request{Dir: api.resolvePath("."), Options: option(given, "options", c.text, "")}
	request.ReadFile = func(path string) ([]byte, error) { return api.Files.ReadFile(path, clsource.MaxBytes) }
	request.Script, request.Line = api.Caller()
	if folders := given["include"]; goja.IsString(folders) {
		request.Include = []string{api.resolvePath(folders.String())}
	} else if folders != nil {
		for _, folder := range c.list("include", folders, maxIncludeFolders) {
			request.Include = append(request.Include, api.resolvePath(c.text("each folder in include", folder)))
		}
	}
	request.Language = option(given, "language", c.text, "")
	if names := given["instances"]; goja.IsString(names) {
		request.Instances = []string{names.String()}
	} else if names != nil {
		for _, name := range c.list("instances", names, maxInstances) {
			request.Instances = append(request.Instances, c.text("each name in instances", name))
		}
	}
	if given["defines"] != nil {
		names, values := c.fields("defines", given["defines"])
		for i, name := range names {
			request.Defines = append(request.Defines, clsource.Define{Name: name, Value: c.defineText(name, values[i])})
		}
	}
	return request
}

// defineText spells a macro's value in OpenCL C.
func (c call) defineText(name string, v goja.Value) string {
	switch {
	case goja.IsString(v):
		return v.String()
	case goja.IsBigInt(v) && bigIntOf(v).IsInt64():
		return v.String() + "L"
	case goja.IsBigInt(v) && bigIntOf(v).IsUint64():
		return v.String() + "UL"
	case goja.IsNaN(v):
		return "NAN"
	case goja.IsInfinity(v):
		return strings.ToUpper(v.String())
	case goja.IsNumber(v) && math.Abs(v.ToFloat()) >= 1<<63 && !strings.Contains(v.String(), "e"):
		return v.String() + ".0"
	case goja.IsNumber(v):
		return v.String()
	}
	c.expect(isBoolean(v), "define "+name, "a number, a string, true or false", v)
	return v.ToNumber().String()
}

// variable returns a buffer over a program's variable, or nil.
func (api *deviceAPI) variable(p *program, name string) goja.Value {
	b, err := p.Variable(name)
	if api.throw(err); b == nil {
		return nil
	}
	ioModule{api}.adoptStructs(b.Type)
	return api.wrapBuffer(b)
}

func (api *deviceAPI) programClass() *class {
	class := newClass(api.engine, classSpec[*program]{
		name: "Program", describe: describeProgram,
		methods: map[string]func(*program, call) goja.Value{"variable": func(p *program, c call) goja.Value {
			c.atMost(1, "name")
			name := c.text("the name", c.Argument(0))
			variable := api.variable(p, name)
			if variable == nil {
				c.check(spell.Unknown("variable", name, p.VariableNames()))
			}
			return variable
		}},
	})
	class.keys = func(value any) []string { return value.(*program).KernelNames() }
	class.get = func(value any, name string) goja.Value {
		p := value.(*program)
		if function := p.functions[name]; function != nil {
			return function
		}
		if kernel := p.Kernel(name); kernel != nil {
			p.functions[name] = api.wrapKernel(kernel)
			return p.functions[name]
		}
		if variable := api.variable(p, name); variable != nil {
			return variable
		}
		// await and JSON.stringify look for these two on any object.
		if name != "then" && name != "toJSON" && class.prototype.Get(name) == nil {
			api.throw(p.Unknown(name))
		}
		return nil
	}
	return class
}
