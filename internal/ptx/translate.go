package ptx

import (
	"errors"
	"fmt"

	"kiln/internal/driver"
)

// Kernel says how to launch a translated kernel. If Refusal is set, nothing else is.
type Kernel struct {
	Refusal string
	// Params are the kernel's own. A local pointer is passed as an offset into dynamic shared memory.
	Params []Param
	// TakesEnvironment says that an Environment follows them.
	TakesEnvironment bool
	// Waits says that the kernel begins by waiting for the grid before it, so it can be started early.
	Waits bool
	// The rest is set only for CUDA C. Variables says that it uses the module's, of which another module has other copies.
	Variables bool
	// Bounded says that it declares its largest block, and SyncsGrid that it needs a cooperative launch.
	Bounded, SyncsGrid bool
}

// MinLocalAlign is the least alignment of dynamic shared memory, which also suits every local Param.
const MinLocalAlign = 16

type translator struct {
	*Module
	kernels map[string]Kernel
	kept    map[string]bool // what the accepted kernels need
	// unsettled holds what is reached by a kernel that may write its constant memory.
	unsettled  map[string]bool
	localAlign int
}

// Translate rewrites the module in CUDA's dialect. The two differ in how a kernel learns its launch
// (OpenCL reads %envreg registers), in local pointers (CUDA passes none) and in constant memory (CUDA's
// is a small bank). A kernel that uses anything else peculiar to OpenCL, or anything unknown, is refused
// with a reason and left out. The result is nil if all are. An error is a reason to refuse them all.
func (m *Module) Translate() (*Module, map[string]Kernel, error) {
	if m.foreign != nil {
		return nil, nil, notUnderstood(m.foreign)
	}
	if m.native {
		return nil, nil, notUnderstood(errors.New("its target is not OpenCL's"))
	}
	t := &translator{m, map[string]Kernel{}, map[string]bool{}, map[string]bool{}, MinLocalAlign}
	for _, s := range m.symbols {
		if s.kind == ".entry" && s.body != nil {
			t.kernels[s.name] = t.judge(s)
		}
	}
	if len(t.kept) == 0 {
		return nil, t.kernels, nil
	}
	return t.rewriteModule(), t.kernels, nil
}

// environment returns the words of the Environment that a function and its callees read.
func (t *translator) environment(name string) (words []int) {
	for word := range environmentWords {
		if t.effectsOf(t.byName[name]).any(readsWord << word) {
			words = append(words, word)
		}
	}
	return words
}

func (t *translator) judge(entry *symbol) Kernel {
	reached, all := t.reach(entry), t.effectsOf(entry)
	for _, s := range reached {
		if reason := t.about(s).refusal; reason != "" {
			return Kernel{Refusal: reason}
		}
		if all.any(prints) && !s.isFunction() && foreignConversion(s) != "" {
			return Kernel{Refusal: fmt.Sprintf("it prints with %q, which CUDA's printf lacks", foreignConversion(s))}
		}
	}
	for _, s := range reached {
		t.kept[s.name] = true
		t.unsettled[s.name] = t.unsettled[s.name] || all.any(writesConstants|strayWrite|usesVariable)
	}
	k := Kernel{
		TakesEnvironment: len(t.environment(entry.name)) > 0,
		Waits:            t.architecture() >= 90 && !all.any(movableLoads|prints|strays),
	}
	for _, p := range t.about(entry).params {
		if p.Class == driver.LocalPointer {
			t.localAlign = max(t.localAlign, p.Align)
		}
		k.Params = append(k.Params, p.Param)
	}
	return k
}
