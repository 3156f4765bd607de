// Package ptx reads the output of NVIDIA's compilers for OpenCL C and CUDA C.
//
// Parse gives a Module, and all else works on that: Analyse says what a kernel does with memory,
// DeclaredParams reads the compiler's metadata, and Translate rewrites it for the CUDA driver.
// For CUDA C, ReadDeclarations and ReadNative take the place of the last two.
package ptx

import (
	"fmt"
	"strings"
)

// Version changes whenever an analysis or translation of some input does.
const Version = "10"

// Module is a PTX file. Passes leave it as it is, and return a new one.
type Module struct {
	version, target string
	// native says that it is in the CUDA driver's dialect, as NVRTC writes it.
	native bool
	// symbols holds declarations and definitions in their order; byName prefers the definition.
	symbols  []*symbol
	byName   map[string]*symbol
	metadata map[string][][]token // the items of each block, by its number
	// foreign is the first thing at program scope that the passes do not know.
	foreign error
}

// symbol is a program-scope variable, a function or a kernel.
type symbol struct {
	name string
	kind string // ".entry", ".func", or a variable's state space
	// head is a function's text up to its parameters, or all of a variable after its state space.
	head       []token
	params     [][]token
	directives []token     // between the parameters and the body, such as .reqntid
	body       []statement // with its braces; nil for a declaration
	facts      *facts      // see about; a pass that changes the symbol drops them
}

// externalShared is the kind of an array in dynamic shared memory.
const externalShared = ".extern .shared"

func (s *symbol) isFunction() bool { return s.kind == ".entry" || s.kind == ".func" }

// statement is an instruction or, with no opcode, a declaration, label or brace kept as it is.
type statement struct {
	guard    []token
	opcode   string // with its modifiers
	operands [][]token
	verbatim []token
}

func (s *statement) operation() string {
	operation, _, _ := strings.Cut(s.opcode, ".")
	return operation
}

// has reports whether the opcode has a modifier, with or without a ::qualifier.
func (s *statement) has(modifier string) bool {
	for part := range strings.SplitSeq(s.opcode, ".") {
		if name, _, _ := strings.Cut(part, "::"); name == modifier {
			return true
		}
	}
	return false
}

// calleeIndex says which operand of a call names the function; results come before it.
func (s *statement) calleeIndex() int {
	if len(s.operands) > 0 && len(s.operands[0]) > 0 && s.operands[0][0].text == "(" {
		return 1
	}
	return 0
}

// callee returns what an instruction calls, or "".
func (s *statement) callee() string {
	if at := s.calleeIndex(); s.operation() == "call" && at < len(s.operands) {
		return join(s.operands[at])
	}
	return ""
}

// reach returns a symbol and all that it refers to, directly or not.
func (m *Module) reach(from *symbol) []*symbol {
	reached, seen := []*symbol{from}, map[*symbol]bool{from: true}
	for i := 0; i < len(reached); i++ {
		for _, next := range m.about(reached[i]).uses {
			if !seen[next] {
				reached, seen[next] = append(reached, next), true
			}
		}
	}
	return reached
}

// String returns the module as text for CUDA's assembler.
func (m *Module) String() string {
	out := &strings.Builder{}
	fmt.Fprintf(out, ".version %s\n.target %s\n.address_size 64\n", m.version, m.target)
	for _, s := range m.symbols {
		switch {
		case !s.isFunction():
			fmt.Fprintf(out, "%s %s;\n", s.kind, join(s.head))
			continue
		case s.kind == ".entry":
			out.WriteString(".visible ")
		case m.byName[s.name].body == nil:
			out.WriteString(".extern ")
		}
		fmt.Fprintf(out, "%s %s %s(%s) %s\n", s.kind, join(s.head), s.name, joinList(s.params), join(s.directives))
		if s.body == nil {
			out.WriteString(";\n")
		}
		for _, line := range s.body {
			if line.opcode == "" {
				out.WriteString(join(line.verbatim) + "\n")
			} else {
				out.WriteString(strings.TrimSpace(join(line.guard)+" "+line.opcode+" "+joinList(line.operands)) + ";\n")
			}
		}
	}
	return out.String()
}
