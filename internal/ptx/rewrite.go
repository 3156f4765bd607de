package ptx

import (
	"fmt"
	"slices"
	"strings"

	"kiln/internal/driver"
)

// The names that translation adds.
const (
	reserved            = "$kiln"
	environmentParam    = reserved + "_environment"
	environmentRegister = "%" + reserved + "_word"
	localMemory         = reserved + "_local"
	localBase           = "%" + reserved + "_base"
	localRegister       = "%" + reserved + "_"
)

// rewriteModule returns the kept symbols in CUDA's dialect.
func (t *translator) rewriteModule() *Module {
	local := &symbol{name: localMemory, kind: externalShared, head: tokensOf(".align %d .b8 %s[]", t.localAlign, localMemory)}
	result := &Module{version: t.version, target: t.target, symbols: []*symbol{local}, byName: map[string]*symbol{localMemory: local}}
	for _, s := range t.symbols {
		if !t.kept[s.name] {
			continue
		}
		changed := &symbol{name: s.name, kind: s.kind, head: s.head, directives: s.directives}
		if s.isFunction() {
			changed.params, changed.body = t.rewriteParams(s), t.rewriteBody(s)
		} else if s.kind == ".const" {
			// OpenCL does the same, since its constant pointers may lead to any buffer.
			changed.kind = ".global"
		}
		if result.symbols = append(result.symbols, changed); t.byName[s.name] == s {
			result.byName[s.name] = changed
		}
	}
	return result
}

// rewriteParams adds the Environment: a kernel takes all of it, a function the words that it needs.
func (t *translator) rewriteParams(s *symbol) (list [][]token) {
	for _, declaration := range s.params {
		if p, _ := parseParam(declaration); p.Class == driver.LocalPointer {
			declaration = tokensOf(".param .u64 %s", p.name)
		}
		list = append(list, replaceIn(declaration, ".const", ".global"))
	}
	words := t.environment(s.name)
	if s.kind == ".func" {
		return append(list, wordNames(".reg .b32 ", words)...)
	}
	if len(words) > 0 {
		list = append(list, tokensOf(".param .align 4 .b8 %s[%d]", environmentParam, 4*environmentWords))
	}
	return list
}

// replaceIn changes the start of each token that has it.
func replaceIn(tokens []token, start, with string) []token {
	tokens = slices.Clone(tokens)
	for i := range tokens {
		if rest, found := strings.CutPrefix(tokens[i].text, start); found {
			tokens[i].text = with + rest
		}
	}
	return tokens
}

func wordNames(prefix string, words []int) (list [][]token) {
	for _, word := range words {
		list = append(list, tokensOf("%s%s%d", prefix, environmentRegister, word))
	}
	return list
}

func (t *translator) rewriteBody(s *symbol) (body []statement) {
	for i, line := range s.body {
		if body = append(body, t.rewrite(s, line)); i == 0 && s.kind == ".entry" {
			body = append(body, t.prologue(s)...)
		}
	}
	return body
}

// prologue loads the Environment and turns the offsets of local pointers into addresses.
func (t *translator) prologue(entry *symbol) (body []statement) {
	add := func(format string, values ...any) { body = append(body, statementsOf(format, values...)...) }
	if t.kernels[entry.name].Waits {
		add("griddepcontrol.wait;")
	}
	for _, word := range t.environment(entry.name) {
		add(".reg .b32 %[1]s; ld.param.u32 %[1]s, [%[2]s+%[3]d];", fmt.Sprint(environmentRegister, word), environmentParam, 4*word)
	}
	locals := slices.DeleteFunc(slices.Clone(t.about(entry).params), func(p param) bool { return p.Class != driver.LocalPointer })
	if len(locals) > 0 {
		add(".reg .b64 %[1]s; mov.u64 %[1]s, %[2]s;", localBase, localMemory)
	}
	for _, p := range locals {
		add(".reg .b64 %[1]s; ld.param.u64 %[1]s, [%[2]s]; add.s64 %[1]s, %[1]s, %[3]s;", localRegister+p.name, p.name, localBase)
	}
	return body
}

func (t *translator) rewrite(function *symbol, line statement) statement {
	line.operands = slices.Clone(line.operands)
	for i, operand := range line.operands {
		line.operands[i] = replaceIn(operand, "%envreg", environmentRegister)
	}
	switch loaded := loadedParam(&line); {
	case t.about(function).isLocalPointer(loaded):
		line.operands[1] = tokensOf("%s", localRegister+loaded)
		if strings.HasSuffix(line.opcode, "32") {
			line.opcode = "cvt.u32.u64"
		} else {
			line.opcode = "mov.b64"
		}
	case line.has("const") && line.operation() == "ld" && !line.has("volatile") && !t.unsettled[function.name]:
		// Such a load may not see what its own launch has written.
		line.opcode = strings.Replace(line.opcode, ".const", ".global.nc", 1)
	case line.has("const"):
		line.opcode = strings.Replace(line.opcode, ".const", ".global", 1)
	case line.operation() == "call":
		t.passEnvironment(&line)
	}
	return line
}

func (t *translator) passEnvironment(call *statement) {
	arguments, at := wordNames("", t.environment(call.callee())), call.calleeIndex()+1
	if len(arguments) == 0 {
		return
	}
	if at < len(call.operands) {
		arguments = append((&parser{rest: call.operands[at]}).items(), arguments...)
	}
	call.operands = append(call.operands[:at], tokensOf("(%s)", joinList(arguments)))
}
