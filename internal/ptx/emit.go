package ptx

import (
	"fmt"
	"slices"
	"strings"
)

// The names that translation adds.
const (
	environmentParam    = reserved + "_environment"
	environmentRegister = "%" + reserved + "_word"
	localMemory         = reserved + "_local"
	localBase           = "%" + reserved + "_base"
	localRegister       = "%" + reserved + "_"
)

// emit writes the kept symbols in CUDA's dialect.
func (t *translator) emit() string {
	out := &strings.Builder{}
	fmt.Fprintf(out, ".version %s\n.target %s\n.address_size 64\n", t.version, t.target)
	fmt.Fprintf(out, ".extern .shared .align %d .b8 %s[];\n", t.localAlign, localMemory)
	for _, s := range t.symbols {
		switch {
		case !t.kept[s.name]:
		case s.isFunction():
			t.emitFunction(out, s)
		case s.kind == ".const":
			// OpenCL does the same, since its constant pointers may lead to any buffer.
			fmt.Fprintf(out, ".global %s;\n", join(s.head))
		default:
			fmt.Fprintf(out, "%s %s;\n", s.kind, join(s.head))
		}
	}
	return out.String()
}

func (t *translator) emitFunction(out *strings.Builder, s *symbol) {
	definition := t.byName[s.name]
	linkage := ""
	switch {
	case s.kind == ".entry":
		linkage = ".visible "
	case definition.body == nil:
		linkage = ".extern "
	}
	fmt.Fprintf(out, "\n%s%s %s %s(%s) %s\n",
		linkage, s.kind, join(s.head), s.name, strings.Join(t.paramList(s), ", "), join(s.directives))
	if s.body == nil {
		out.WriteString(";\n")
		return
	}
	for i := range s.body {
		out.WriteString(t.rewrite(t.about(s), &s.body[i]))
		out.WriteByte('\n')
		if i == 0 && s.kind == ".entry" {
			t.emitPrologue(out, s)
		}
	}
}

// paramList adds the Environment: a kernel takes all of it, a function the words that it needs.
func (t *translator) paramList(s *symbol) []string {
	spaces := strings.NewReplacer(".ptr .const", ".ptr .global")
	var list []string
	for _, declaration := range s.params {
		text := spaces.Replace(join(declaration))
		if p, ok := parseParam(text); ok && p.Space == Local {
			text = ".param .u64 " + p.name
		}
		list = append(list, text)
	}
	words := t.environment(t.byName[s.name])
	if s.kind == ".func" {
		return append(list, wordNames(".reg .b32 ", words)...)
	}
	if len(words) > 0 {
		list = append(list, fmt.Sprintf(".param .align 4 .b8 %s[%d]", environmentParam, 4*environmentWords))
	}
	return list
}

func wordNames(prefix string, words []int) []string {
	list := make([]string, len(words))
	for i, word := range words {
		list[i] = fmt.Sprint(prefix, environmentRegister, word)
	}
	return list
}

// emitPrologue loads the Environment and turns the offsets of local pointers into addresses.
func (t *translator) emitPrologue(out *strings.Builder, entry *symbol) {
	if t.about(entry).waits {
		out.WriteString("griddepcontrol.wait;\n")
	}
	for _, word := range t.environment(entry) {
		fmt.Fprintf(out, ".reg .b32 %[1]s%[2]d;\nld.param.u32 %[1]s%[2]d, [%[3]s+%[4]d];\n",
			environmentRegister, word, environmentParam, 4*word)
	}
	params := t.about(entry).params
	if slices.ContainsFunc(params, func(p param) bool { return p.Space == Local }) {
		fmt.Fprintf(out, ".reg .b64 %[1]s;\nmov.u64 %[1]s, %[2]s;\n", localBase, localMemory)
	}
	for _, p := range params {
		if p.Space == Local {
			fmt.Fprintf(out, ".reg .b64 %[1]s;\nld.param.u64 %[1]s, [%[2]s];\nadd.s64 %[1]s, %[1]s, %[3]s;\n",
				localRegister+p.name, p.name, localBase)
		}
	}
}

func (t *translator) rewrite(function *facts, line *statement) string {
	if line.opcode == "" {
		return join(line.verbatim)
	}
	opcode, operands := line.opcode, make([]string, len(line.operands))
	for i, operand := range line.operands {
		operands[i] = strings.ReplaceAll(join(operand), "%envreg", environmentRegister)
	}
	switch loaded := loadedParam(line); {
	case function.isLocalPointer(loaded):
		opcode, operands[1] = "mov.b64", localRegister+loaded
		if strings.HasSuffix(line.opcode, "32") {
			opcode = "cvt.u32.u64"
		}
	case line.has("const") && line.operation() == "ld" && !line.has("volatile"):
		opcode = strings.Replace(opcode, ".const", ".global.nc", 1)
	case line.has("const"):
		opcode = strings.Replace(opcode, ".const", ".global", 1)
	case line.operation() == "call":
		operands = t.passEnvironment(line, operands)
	}
	return strings.TrimSpace(join(line.guard)+" "+opcode+" "+strings.Join(operands, ", ")) + ";"
}

func (t *translator) passEnvironment(call *statement, operands []string) []string {
	arguments, at := wordNames("", t.environment(t.byName[call.callee()])), call.calleeIndex()+1
	if len(arguments) == 0 {
		return operands
	}
	if at < len(operands) {
		if own := strings.Trim(operands[at], "( )"); own != "" {
			arguments = slices.Insert(arguments, 0, own)
		}
	}
	return append(operands[:at], "("+strings.Join(arguments, ", ")+")")
}
