package bindings

import (
	"slices"

	"github.com/dop251/goja"

	"kiln/cmdbuf"
	"kiln/internal/compile"
	"kiln/internal/compute"
	"kiln/internal/spell"
)

// commandBuffer is a script's command buffer.
type commandBuffer struct {
	*cmdbuf.CommandBuffer
	commands goja.Value // made at first use
}

// command is an entry of a command buffer. It shows the entry as last updated.
type command struct {
	buffer *cmdbuf.CommandBuffer
	index  int
}

func (e command) recorded() *compute.Command { return e.buffer.Commands()[e.index] }

func (api *deviceAPI) record(d *compute.Device, c call) goja.Value {
	c.atMost(2, "fn, options?")
	issue, given := c.issuer(c.Argument(0)), c.options(c.Argument(1), "mode", "tune", "optimize")
	tune := option(given, "tune", c.boolean, false)
	var options cmdbuf.Options
	var err error
	options.Preferred, err = api.Workspace.ReplayMode()
	c.check(err)
	if given["optimize"] != nil {
		options.Optimize = new(c.boolean("optimize", given["optimize"]))
	}
	if given["mode"] != nil {
		options.Mode, err = cmdbuf.ParseMode(c.text("mode", given["mode"]))
		c.check(err)
	}
	recorded, err := cmdbuf.Record(d, options, issue)
	c.check(err)
	if tune {
		c.check(tuneModule{api}.tuneRecording(recorded))
	}
	return api.wrap(lazily(&api.classes.commandBuffer, api.commandBufferClass), &commandBuffer{CommandBuffer: recorded})
}

func (api *deviceAPI) commandBufferClass() *class {
	return newClass(api.engine, classSpec[*commandBuffer]{
		name: "CommandBuffer", describe: (*commandBuffer).String,
		properties: []property[*commandBuffer]{
			{"mode", func(b *commandBuffer) any { return string(b.Mode()) }},
			{"launches", func(b *commandBuffer) any { return b.Launches() }},
			{"commands", api.commandsOf},
		},
		methods: map[string]func(*commandBuffer, call) goja.Value{
			"run": func(b *commandBuffer, c call) goja.Value {
				c.atMost(1, "times?")
				times := 1
				if !goja.IsUndefined(c.Argument(0)) {
					times = c.count("times", c.Argument(0))
				}
				c.check(b.Run(times))
				return goja.Undefined()
			},
			"optimize": func(b *commandBuffer, c call) goja.Value {
				c.atMost(0, "")
				c.check(b.Optimize())
				return c.This
			},
			"toDot": func(b *commandBuffer, c call) goja.Value {
				graph, err := b.DOT()
				c.check(err)
				return api.rt.ToValue(graph)
			},
			"release": release[*commandBuffer],
		},
	})
}

func (api *deviceAPI) commandsOf(b *commandBuffer) any {
	if b.commands == nil {
		b.commands = api.listCommands(b.CommandBuffer, 0, len(b.Commands()))
	}
	return b.commands
}

// listCommands leaves out those within the loops and branches that it lists.
func (api *deviceAPI) listCommands(b *cmdbuf.CommandBuffer, first, end int) goja.Value {
	var entries []any
	for i := first; i < end; i++ {
		entries = append(entries, api.wrap(lazily(&api.classes.command, api.commandClass), command{b, i}))
		if c := b.Commands()[i].Node.Control; c != nil {
			i += c.Body + c.Otherwise
		}
	}
	return api.rt.NewArray(entries...)
}

// commandKeys lists the properties of each kind of command that is no launch. Any other has those of "".
var commandKeys = map[string][]string{
	"": {"kind", "bytes", "optimized"}, "while": {"kind", "max", "commands"}, "repeat": {"kind", "count", "commands"}, "if": {"kind", "commands", "otherwise"},
}

func (api *deviceAPI) otherProperty(e command, key string) goja.Value {
	switch recorded, c := e.recorded(), e.recorded().Node.Control; {
	case c == nil && key == "bytes":
		return api.rt.ToValue(recorded.Bytes)
	case !slices.Contains(commandKeys[recorded.Kind], key):
		return nil
	case key == "commands":
		return api.listCommands(e.buffer, e.index+1, e.index+1+c.Body)
	case key == "otherwise":
		return api.listCommands(e.buffer, e.index+1+c.Body, e.index+1+c.Body+c.Otherwise)
	case c.Most == compute.Endless:
		return goja.PositiveInf()
	default:
		return api.rt.ToValue(c.Most)
	}
}

func (api *deviceAPI) commandClass() *class {
	class := newClass(api.engine, classSpec[command]{
		name: "Command", describe: func(e command) string { return e.recorded().String() },
		properties: []property[command]{
			{"kind", func(e command) any { return e.recorded().Kind }},
			{"kernel", func(e command) any { return e.recorded().Call.Kernel.Name }},
			{"global", func(e command) any { return e.recorded().Call.Range.Globals() }},
			{"local", func(e command) any { return e.recorded().Local() }},
			{"offset", func(e command) any { return e.recorded().Call.Range.Offsets() }},
			{"localSource", func(e command) any { return string(e.recorded().Choice.Source) }},
			{"split", func(e command) any { return e.recorded().Choice.Split() }},
			{"optimized", func(e command) any { return e.buffer.Optimized(e.index) }},
		},
		methods: map[string]func(command, call) goja.Value{"update": api.update},
	})
	launchKeys, launchProperty := class.keys, class.get
	class.keys = func(value any) []string {
		switch recorded := value.(command).recorded(); {
		case recorded.Call != nil:
			return launchKeys(value)
		case recorded.Node.Control != nil:
			return commandKeys[recorded.Kind]
		}
		return commandKeys[""]
	}
	class.get = func(value any, key string) goja.Value {
		if e := value.(command); e.recorded().Call == nil && key != "kind" && key != "optimized" {
			return api.otherProperty(e, key)
		}
		return launchProperty(value, key)
	}
	return class
}

func (api *deviceAPI) update(e command, c call) goja.Value {
	c.atMost(1, "{args, global, local, offset, grid, block, shared}")
	c.expect(!absent(c.Argument(0)), "the change", "an object", c.Argument(0))
	given := c.options(c.Argument(0), append([]string{"args"}, rangeKeys...)...)
	launch, err := e.buffer.Edit(e.index)
	c.check(err)
	if given["args"] != nil {
		names, values := c.fields("args", given["args"])
		for i, name := range names {
			api.setArgument(launch, c.parameterIndex(launch.Kernel, name), values[i])
		}
	}
	// A null local asks Kiln to choose again; one left out stays as it was.
	newLocal := given["local"] != nil || goja.IsNull(c.Argument(0).ToObject(api.rt).Get("local"))
	r := &launch.Range
	if given["global"] != nil {
		dims := r.Dims
		r.Global, r.Dims = c.sizes("global", given["global"], 1)
		keepsLocal, keepsOffset := !newLocal && r.Local != [3]int{}, given["offset"] == nil && r.Offset != [3]int{}
		if r.Dims != dims && (keepsLocal || keepsOffset) {
			c.fail("global now has %d dimensions, not %d, so the local size and offset that the launch was given must change too", r.Dims, dims)
		}
	}
	if newLocal {
		c.setLocal(r, given["local"])
	}
	if given["offset"] != nil {
		c.setOffset(r, given["offset"])
	}
	c.updateGrid(r, given)
	c.check(e.buffer.Update(e.index, launch, newLocal))
	return goja.Undefined()
}

func (c call) parameterIndex(k *compute.Kernel, name string) int {
	index := slices.IndexFunc(k.Params, func(p compile.Param) bool { return p.Name == name })
	if index < 0 {
		var names []string
		for _, p := range k.Params {
			names = append(names, p.Name)
		}
		c.check(spell.Unknown("parameter of "+k.Name, name, names))
	}
	return index
}
