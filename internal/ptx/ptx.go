// Package ptx turns the output of NVIDIA's OpenCL compiler into PTX that the CUDA driver runs.
//
// The two dialects differ in how a kernel learns its launch (OpenCL reads %envreg registers),
// in local pointers (CUDA passes none) and in constant memory (CUDA's is a small bank).
// A kernel that uses anything else peculiar to OpenCL, or anything unknown, is refused with a reason.
package ptx

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Version changes whenever Translate's result for some input does.
const Version = "4"

// Module is a translated program.
type Module struct {
	// Text defines the kernels that were not refused. It is empty if there are none.
	Text    string
	Kernels []Kernel
}

// Kernel describes an entry point. If Refusal is set, nothing else but Name is.
type Kernel struct {
	Name    string
	Refusal string

	// Params are the kernel's own. A local pointer is passed as an offset into dynamic shared memory.
	Params []Param
	// TakesEnvironment says that an Environment follows them.
	TakesEnvironment bool
	// ReadsGlobalSize marks the dimensions whose get_global_size the kernel may compute, in 32 bits.
	ReadsGlobalSize [3]bool
	// SideEffects says that the kernel prints, or may reach memory by a pointer that is not an argument.
	SideEffects bool
	Prints      bool
	// Waits says that the kernel begins by waiting for the grid before it, so it can be started early.
	Waits bool
}

// Space says what a parameter points to.
type Space uint8

// The spaces. Value is for a parameter that is no pointer.
const (
	Value Space = iota
	Global
	Constant
	Local
)

// Param describes a kernel parameter.
type Param struct {
	Space Space
	Size  int
	Align int // of what a pointer points to
	// ReadOnly says that the kernel certainly never writes through this global or constant pointer.
	ReadOnly bool
}

// Environment is what NVIDIA's OpenCL puts in %envreg0 to %envreg9. A range that is
// too large for one grid runs as several, which differ in FirstGroup and FirstItem.
type Environment struct {
	FirstGroup [3]uint32
	FirstItem  [3]uint32 // the global offset plus the items before FirstGroup
	Groups     [3]uint32 // of the whole range
	Dims       uint32
}

const (
	environmentWords = 10
	firstGroupsWord  = 6

	// reserved starts every name that translation adds.
	reserved = "$kiln"
)

// Translate converts a program. An error means that none of its kernels can be translated.
func Translate(text string) (*Module, error) {
	if strings.Contains(text, reserved) {
		return nil, errors.New("its PTX uses the reserved name " + reserved)
	}
	source, err := parse(text)
	if err != nil {
		return nil, fmt.Errorf("its PTX is not understood: %w", err)
	}
	t := &translator{module: source, facts: map[*symbol]*facts{}, kept: map[string]bool{}, localAlign: MinLocalAlign}
	result := &Module{}
	for _, s := range source.symbols {
		if s.kind == ".entry" && s.body != nil {
			result.Kernels = append(result.Kernels, t.kernel(s))
		}
	}
	if len(t.kept) > 0 {
		result.Text = t.emit()
	}
	return result, nil
}

// MinLocalAlign is the least alignment of dynamic shared memory, which also suits every local Param.
const MinLocalAlign = 16

type translator struct {
	*module
	facts      map[*symbol]*facts
	kept       map[string]bool // what the accepted kernels need
	localAlign int
}

// reach returns a symbol and all that it refers to, directly or not.
func (t *translator) reach(from *symbol) []*symbol {
	reached, seen := []*symbol{from}, map[*symbol]bool{from: true}
	for i := 0; i < len(reached); i++ {
		for _, next := range t.about(reached[i]).uses {
			if !seen[next] {
				reached, seen[next] = append(reached, next), true
			}
		}
	}
	return reached
}

// environment returns the words of the Environment that a function and its callees read.
func (t *translator) environment(function *symbol) []int {
	own := t.about(function)
	if own.allWords == nil {
		own.allWords = []int{}
		for _, s := range t.reach(function) {
			own.allWords = append(own.allWords, t.about(s).words...)
		}
		slices.Sort(own.allWords)
		own.allWords = slices.Compact(own.allWords)
	}
	return own.allWords
}

func (t *translator) kernel(entry *symbol) Kernel {
	reached := t.reach(entry)
	prints := slices.Contains(reached, t.byName[printFunction])
	if refusal := t.refusal(reached, prints); refusal != "" {
		return Kernel{Name: entry.name, Refusal: refusal}
	}
	k := Kernel{Name: entry.name, Prints: prints, TakesEnvironment: len(t.environment(entry)) > 0}
	var strayWrite, strayRead, movableLoads bool
	for _, s := range reached {
		t.kept[s.name] = true
		about := t.about(s)
		strayWrite, strayRead = strayWrite || about.strayWrite, strayRead || about.strayRead
		movableLoads = movableLoads || about.movableLoads
		for axis, reads := range about.readsGlobalSize {
			k.ReadsGlobalSize[axis] = k.ReadsGlobalSize[axis] || reads
		}
	}
	k.SideEffects = prints || strayWrite || strayRead
	own := t.about(entry)
	for _, p := range own.params {
		p.ReadOnly = p.Space == Constant || p.Space == Global && !strayWrite && !own.exposed[p.name]
		if p.Space == Local {
			t.localAlign = max(t.localAlign, p.Align)
		}
		k.Params = append(k.Params, p.Param)
	}
	own.waits = t.architecture() >= 90 && !movableLoads && !k.SideEffects
	k.Waits = own.waits
	return k
}

// refusal says why a kernel, the first of the symbols that it reaches, cannot be translated.
func (t *translator) refusal(reached []*symbol, prints bool) string {
	for _, s := range reached {
		if reason := t.about(s).refusal; reason != "" {
			return reason
		}
		if prints && !s.isFunction() {
			if conversion := foreignConversion(s); conversion != "" {
				return fmt.Sprintf("it prints with %q, which CUDA's printf lacks", conversion)
			}
		}
	}
	return ""
}
