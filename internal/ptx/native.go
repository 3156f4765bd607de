package ptx

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"kiln/internal/driver"
)

// NVRTC's PTX is in the driver's own dialect. Its text is kept, with a few insertions,
// so that a kernel runs whether or not the passes know all that it holds.

// Native is a CUDA C program that is ready for the driver.
type Native struct {
	// Assembly is the compiler's PTX with its pointer parameters marked. Text is what to load.
	Assembly, Text string
	Kernels        []NativeKernel
	Variables      []NativeVariable
}

// NativeKernel is a kernel's description, without what only the driver can say, and how to launch it.
type NativeKernel struct {
	Info   driver.KernelInfo
	Launch Kernel
}

// NativeVariable is a variable that scripts may reach.
type NativeVariable struct {
	Symbol, Name string
	Type         *driver.Type
}

// edit replaces the bytes of a text from start up to end.
type edit struct {
	start, end int32
	with       string
}

func (t token) end() int32 { return t.at + int32(len(t.text)) }

func insertion(at int32, format string, values ...any) edit {
	return edit{at, at, fmt.Sprintf(format, values...)}
}

func applyEdits(text string, edits []edit) string {
	slices.SortStableFunc(edits, func(a, b edit) int { return cmp.Compare(a.start, b.start) })
	var out strings.Builder
	last := int32(0)
	for _, e := range edits {
		out.WriteString(text[last:e.start] + e.with)
		last = e.end
	}
	return out.String() + text[last:]
}

// ReadNative prepares NVRTC's PTX. instances holds the names that were asked for, by their symbols.
func ReadNative(text string, declared *Declarations, instances map[string]string) (*Native, error) {
	assembly, err := markPointers(text, declared)
	if err != nil {
		return nil, err
	}
	m, err := Parse(assembly)
	if err != nil {
		return nil, err
	}
	native := &Native{Assembly: assembly}
	var edits []edit
	for _, s := range m.symbols {
		if v, found := declared.Variables[s.name]; found && v.Type.Size > 0 {
			native.Variables = append(native.Variables, NativeVariable{s.name, v.Name, v.Type})
		}
		if s.kind != ".entry" || s.body == nil {
			continue
		}
		k := m.nativeKernel(s, declared.Functions[s.name])
		k.Info.Declared = cmp.Or(instances[s.name], k.Info.Declared)
		native.Kernels, edits = append(native.Kernels, k), append(edits, m.launchEdits(s, k.Launch, assembly)...)
	}
	tellOverloadsApart(native.Kernels)
	native.Text = applyEdits(assembly, edits)
	return native, nil
}

// markPointers declares the parameters that point to buffers as OpenCL's compiler does.
func markPointers(text string, declared *Declarations) (string, error) {
	m, err := Parse(text)
	if err != nil {
		return "", err
	}
	var edits []edit
	for _, s := range m.symbols {
		if s.kind != ".entry" || s.body == nil {
			continue
		}
		function, found := declared.Functions[s.name]
		if !found || len(function.Params) != len(s.params) {
			return "", fmt.Errorf("the compiler did not describe the parameters of kernel %s", s.name)
		}
		for i, words := range s.params {
			if function.Params[i].Class == driver.GlobalPointer {
				edits = append(edits, edit{words[0].at, words[len(words)-1].at, ".param .u64 .ptr .global .align 1 "})
			}
		}
	}
	return applyEdits(text, edits), nil
}

func (m *Module) nativeKernel(entry *symbol, declared Function) NativeKernel {
	all, use := m.effectsOf(entry), m.groupUseOf(entry)
	k := NativeKernel{Info: driver.KernelInfo{
		Name: entry.name, Declared: declared.Name, Params: slices.Clone(declared.Params),
		RequiredSize: m.RequiredSize(entry.name), ViewAlignment: 1, Analysis: m.Analyse(entry.name),
	}}
	k.Info.Analysis.Traits = &driver.Traits{
		SeesGroups: use.reason, Splittable: m.isMovable(entry, use), TakesShared: use.shared,
		SideEffects: all.any(prints|strayWrite|writesVariable) || m.foreign != nil,
	}
	k.Launch = Kernel{
		TakesEnvironment: k.Info.Analysis.Traits.Splittable && len(use.starts) > 0,
		Waits:            m.architecture() >= 90 && !all.any(movableLoads|prints|strays) && m.foreign == nil,
		Variables:        all.any(usesVariable) || m.foreign != nil,
		Bounded:          strings.Contains(join(entry.directives), "ntid"),
		SyncsGrid:        all.any(readsEnvironment),
	}
	for i, p := range m.about(entry).params {
		k.Launch.Params = append(k.Launch.Params, p.Param)
		k.Info.Params[i].ReadOnly = k.Info.Analysis.ReadOnly[i]
	}
	return k
}

// isMovable reports whether a global offset can be added to all the ids that a kernel works out.
func (m *Module) isMovable(entry *symbol, use groupUse) bool {
	return use.reason == "" && !use.seesRange && len(entry.params) > 0 && m.about(entry).refusal == "" && m.foreign == nil &&
		!strings.Contains(join(entry.directives), "cluster")
}

// firstItemWord is where the Environment has the global id of a grid's first thread.
const firstItemWord = 3

// moved returns what adds a grid's first id, given as an operand, to the result of an instruction.
func (start blockStart) moved(line *statement, first string) string {
	form := "{ .reg .b32 %[1]s; %[2]s; mad.lo.s32 %[3]s, %[1]s, %[4]d, %[3]s; }"
	if start.wide {
		form = "{ .reg .b32 %[1]s; %[2]s; mad.wide.s32 %[3]s, %[1]s, %[4]d, %[3]s; }"
	}
	const register = "%first_id"
	return fmt.Sprintf(form, register, strings.Replace(first, "#", register, 1), join(line.operands[0]), start.times)
}

// launchEdits makes a kernel wait for the grid before it, and take a global offset, as its Kernel says.
func (m *Module) launchEdits(entry *symbol, k Kernel, text string) (edits []edit) {
	if k.Waits {
		edits = append(edits, insertion(entry.body[0].verbatim[0].end(), "\n\tgriddepcontrol.wait;"))
	}
	if !k.TakesEnvironment {
		return edits
	}
	endOf := func(list [][]token) int32 { return list[len(list)-1][len(list[len(list)-1])-1].end() }
	edits = append(edits, insertion(endOf(entry.params), ",\n\t.param .align 4 .b8 %s[%d]", environmentParam, 4*environmentWords))
	for _, start := range m.groupUseOf(entry).starts {
		line := &entry.body[start.at]
		at := endOf(line.operands)
		first := fmt.Sprintf("ld.param.u32 #, [%s+%d]", environmentParam, 4*(firstItemWord+start.axis))
		edits = append(edits, insertion(at+int32(strings.IndexByte(text[at:], ';'))+1, "\n\t%s", start.moved(line, first)))
	}
	return edits
}

// bodyWithOffset returns a kernel's statements as OpenCL's compiler would have it read a global offset.
func (m *Module) bodyWithOffset(entry *symbol) (body []statement) {
	use, last := m.groupUseOf(entry), 0
	if !m.isMovable(entry, use) {
		return entry.body
	}
	for _, start := range use.starts {
		first := fmt.Sprintf("mov.u32 #, %%envreg%d", firstItemWord+start.axis)
		body = append(append(body, entry.body[last:start.at+1]...), statementsOf("%s", start.moved(&entry.body[start.at], first))...)
		last = start.at + 1
	}
	return append(body, entry.body[last:]...)
}

// tellOverloadsApart adds their parameters' types to the names that several kernels have.
func tellOverloadsApart(kernels []NativeKernel) {
	counts := map[string]int{}
	for _, k := range kernels {
		counts[k.Info.Declared]++
	}
	for i := range kernels {
		info := &kernels[i].Info
		if counts[info.Declared] == 1 {
			continue
		}
		var types []string
		for _, p := range info.Params {
			if types = append(types, p.Type); p.Const {
				types[len(types)-1] = "const " + p.Type
			}
		}
		info.Declared += "(" + strings.Join(types, ", ") + ")"
	}
}
