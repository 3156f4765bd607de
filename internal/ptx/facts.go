package ptx

import (
	"fmt"
	"slices"
	"strings"

	"kiln/internal/driver"
)

const (
	printFunction = "vprintf"
	usesImages    = "it uses images or samplers"
)

// operations are those that mean the same in both dialects, given that constant memory becomes global.
const operations = " abs activemask add addc and atom bar barrier bfe bfi bfind bmsk bra brev brx call clz cnot copysign" +
	" cos cp cvt cvta div dp2a dp4a elect ex2 exit fence fma fns isspacep ld ldmatrix ldu lg2 lop3 mad mad24 madc" +
	" match max mbarrier membar min mma mov movmatrix mul mul24 nanosleep neg not or popc prefetch prefetchu prmt" +
	" rcp red redux rem ret rsqrt sad selp set setp shf shfl shl shr sin slct sqrt st stmatrix sub subc szext" +
	" tanh testp trap vabsdiff vabsdiff2 vabsdiff4 vadd vadd2 vadd4 vmad vmax vmin vote vshl vshr vsub wmma xor "

var (
	imageOperations = []string{"tex", "tld4", "txq", "suld", "sust", "sured", "suq", "istypep"}
	declarations    = []string{"reg", "param", "local", "shared", "pragma"}
	// The compiler keeps string literals and its maths library's tables in global memory.
	compilerConstants = []string{"_$_str", "__cudart_", "__internal_", "$str", "__unnamed_", "__const_"}
)

// facts is what one symbol's own text says, without the symbols that it uses.
type facts struct {
	refusal string // why it cannot be translated
	uses    []*symbol
	params  []param // of a kernel
	// exposed holds the names whose value may become part of an address that is
	// written, or may leave for memory or another function.
	exposed map[string]bool
	effects effects
	all     effects // with those of callees, once summed
	summed  bool
}

func (f *facts) note(effect effects, happens bool) {
	if happens {
		f.effects |= effect
	}
}

func (f *facts) refuse(format string, values ...any) {
	if f.refusal == "" {
		f.refusal = fmt.Sprintf(format, values...)
	}
}

// giveUp is for what the analysis cannot follow either.
func (f *facts) giveUp(format string, values ...any) {
	f.effects |= strayWrite
	f.refuse(format, values...)
}

func (m *Module) about(s *symbol) *facts {
	if s.facts != nil {
		return s.facts
	}
	f := &facts{}
	s.facts = f
	switch {
	case !s.isFunction():
		m.readVariable(f, s)
	case s.body != nil:
		m.readFunction(f, s)
	case s.name == printFunction:
		f.effects = prints
	case s.name == "__assertfail" && m.native:
		f.refuse("it has an assert")
	default:
		f.giveUp("it calls %s, which only %s provides", s.name, map[bool]string{false: "OpenCL", true: "the driver"}[m.native])
	}
	return f
}

func (m *Module) readVariable(f *facts, s *symbol) {
	isCompilers := func(prefix string) bool { return strings.HasPrefix(s.name, prefix) }
	switch {
	case slices.ContainsFunc(s.head, isOpaqueType):
		f.refuse(usesImages)
	case (s.kind == ".global" || s.kind == ".const" && m.native) && !slices.ContainsFunc(compilerConstants, isCompilers):
		// Kernels on the OpenCL side would see another copy, and so would variants.
		f.refuse("it uses the program-scope variable %s", s.name)
		f.effects |= usesVariable
	}
	m.noteUses(f, names(s.head), "")
}

func isOpaqueType(t token) bool {
	return t.text == ".texref" || t.text == ".surfref" || t.text == ".samplerref"
}

func (m *Module) noteUses(f *facts, mentioned []string, callee string) {
	for _, name := range mentioned {
		if used := m.byName[name]; used != nil {
			if used.isFunction() && name != callee {
				f.giveUp("it takes the address of %s", name)
			}
			f.uses = append(f.uses, used)
		}
	}
}

func (m *Module) readFunction(f *facts, s *symbol) {
	if s.kind == ".entry" {
		m.readParams(f, s)
	}
	for i := range s.body {
		if line := &s.body[i]; line.opcode != "" {
			m.readInstruction(f, line)
		} else if kind, ok := strings.CutPrefix(join(line.verbatim), "."); ok {
			if !slices.ContainsFunc(declarations, func(known string) bool { return strings.HasPrefix(kind, known) }) {
				f.giveUp("it has the PTX directive %s", line.verbatim[0].text)
			}
		}
	}
	f.findGlobalSizes(s.body)
	m.findAccess(f, s.body)
}

func (m *Module) readInstruction(f *facts, line *statement) {
	operation, callee := line.operation(), line.callee()
	f.note(movableLoads, line.has("nc") || line.has("const") || operation == "ldu")
	switch {
	case slices.Contains(imageOperations, operation):
		f.refuse(usesImages)
	case !strings.Contains(operations, " "+operation+" "),
		line.has("const") && operation != "ld" && operation != "cvta":
		f.giveUp("it has the PTX instruction %s", line.opcode)
	case operation == "call" && (m.byName[callee] == nil || m.byName[callee].kind != ".func"):
		f.giveUp("it makes an indirect call")
	}
	for _, operand := range line.operands {
		mentioned := names(operand)
		// A branch names a label, which may hide a symbol.
		if operation != "bra" {
			m.noteUses(f, mentioned, callee)
		}
		for _, name := range mentioned {
			if word, ok := environmentWord(name); ok {
				f.effects |= readsWord << word
			} else if strings.HasPrefix(name, "%envreg") {
				f.refuse("it reads %s", name)
			}
			if f.isLocalPointer(name) && loadedParam(line) != name {
				f.refuse("it reads a local pointer with %s", line.opcode)
			}
		}
	}
}

func (f *facts) isLocalPointer(name string) bool {
	return slices.ContainsFunc(f.params, func(p param) bool { return p.Class == driver.LocalPointer && p.name == name })
}

// loadedParam returns the parameter that an instruction loads whole or by its lower half, or "".
func loadedParam(line *statement) string {
	switch line.opcode {
	case "ld.param.u64", "ld.param.b64", "ld.param.u32", "ld.param.b32":
		if len(line.operands) == 2 && len(line.operands[1]) == 3 && isAddress(line.operands[1]) {
			return line.operands[1][1].text
		}
	}
	return ""
}

func environmentWord(name string) (int, bool) {
	digits, ok := strings.CutPrefix(name, "%envreg")
	return number(digits), ok && len(digits) == 1 && digits[0] >= '0' && digits[0] <= '9'
}

// findGlobalSizes looks for a number of groups in a 32-bit product.
func (f *facts) findGlobalSizes(body []statement) {
	counts := map[string]effects{} // by the register that holds one
	for _, line := range body {
		if line.operation() == "mov" && len(line.operands) == 2 {
			if word, ok := environmentWord(join(line.operands[1])); ok && word >= firstGroupsWord && word < firstGroupsWord+3 {
				counts[join(line.operands[0])] |= readsGlobalSize << (word - firstGroupsWord)
			}
		}
	}
	for _, line := range body {
		if line.opcode == "mul.lo.s32" || line.opcode == "mad.lo.s32" {
			for _, operand := range line.operands {
				f.effects |= counts[join(operand)]
			}
		}
	}
}
