package ptx

import (
	"cmp"
	"fmt"
	"strings"
)

// Entry is a kernel's code, for passes in other packages.
type Entry struct {
	// Version and Target are the operands of the module's directives.
	Version, Target string
	// Refusal says why the kernel cannot be translated.
	Refusal    string
	Params     []Param
	ParamNames []string
	Directives string
	// Variables declares those at program scope that the kernel uses.
	Variables [][]string
	Body      []Statement
}

// Statement is an instruction or, with no Opcode, a declaration, label or brace. All is in tokens.
type Statement struct {
	Guard    []string
	Opcode   string
	Operands [][]string
	Verbatim []string
}

func texts(tokens []token) []string {
	list := make([]string, len(tokens))
	for i, t := range tokens {
		list[i] = t.text
	}
	return list
}

// Kernels returns the names of those that the module defines.
func (m *Module) Kernels() (names []string) {
	for _, s := range m.symbols {
		if s.kind == ".entry" && s.body != nil {
			names = append(names, s.name)
		}
	}
	return names
}

// RequiredSize returns the only size of group that a kernel takes, or zeros.
func (m *Module) RequiredSize(kernel string) (size [3]int) {
	if _, list, found := strings.Cut(join(m.byName[kernel].directives), ".reqntid"); found {
		size = [3]int{1, 1, 1}
		_, _ = fmt.Sscanf(list, "%d, %d, %d", &size[0], &size[1], &size[2]) // the last two may be left out
	}
	return size
}

// Entry returns nil if the module defines no such kernel.
func (m *Module) Entry(kernel string) *Entry {
	s := m.byName[kernel]
	if s == nil || s.kind != ".entry" || s.body == nil {
		return nil
	}
	reached := m.reach(s)
	e := &Entry{
		Version: m.version, Target: m.target, Directives: join(s.directives),
	}
	if m.foreign != nil {
		e.Refusal = notUnderstood(m.foreign).Error()
	}
	for _, p := range m.about(s).params {
		e.Params, e.ParamNames = append(e.Params, p.Param), append(e.ParamNames, p.name)
	}
	for _, used := range reached {
		e.Refusal = cmp.Or(e.Refusal, m.about(used).refusal)
		if !used.isFunction() {
			e.Variables = append(e.Variables, append([]string{used.kind}, texts(used.head)...))
		}
	}
	body := s.body
	if m.native {
		body = m.bodyWithOffset(s)
	}
	if strings.Contains(e.Directives, "cluster") || m.native && m.effectsOf(s).any(readsEnvironment) {
		e.Refusal = "its blocks work together"
	}
	for _, line := range body {
		plain := Statement{Guard: texts(line.guard), Opcode: line.opcode, Verbatim: texts(line.verbatim)}
		for _, operand := range line.operands {
			plain.Operands = append(plain.Operands, texts(operand))
		}
		e.Body = append(e.Body, plain)
	}
	return e
}
