package rewrite

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"kiln/internal/clc"
	"kiln/internal/variant"
)

// ownStep stands for a step's prefix until steps with the same code have been found. No source has this byte.
const ownStep = "\x00"

// The names of what every function is passed besides its own arguments.
const zero = own + "zero" // 0, which the compiler cannot know

var ids = [3]string{own + "x", own + "y", own + "z"}

// speller writes the code of one step: its tokens as they are, but for a few changes.
type speller struct {
	*Program
	*findings
	step *variant.Step
	// regrouped says that the variant's work-items are not the step's, so that ids are passed as arguments.
	regrouped     bool
	before, after map[int]string
	renamed       map[*clc.Symbol]string
	// settled holds, by the first token of its condition, each if that goes the same way for all active work-items.
	settled map[int]*clc.Stmt
}

func newSpeller(step *variant.Step, regrouped bool) *speller {
	k, ok := step.Kernel.(*kernel)
	if !ok {
		refuse("it was not read as OpenCL C")
	}
	analyse := func(box variant.Box) *findings {
		found, err := k.analyse(&step.Launch, box)
		if err != nil {
			refuse(err.Error())
		}
		return found
	}
	s := &speller{Program: k.Program, findings: analyse(step.Range.Box()), step: step, regrouped: regrouped}
	s.before, s.after, s.renamed, s.settled = map[int]string{}, map[int]string{}, map[*clc.Symbol]string{}, map[int]*clc.Stmt{}
	if !regrouped {
		return s
	}
	// Bounds guards become the limits of the variant's loops, which then need no masks.
	if active := s.active; active != step.Range.Box() {
		s.findings = analyse(active)
		s.active = active
	}
	for branch := range s.visited {
		if branch.Form == clc.If && s.skipped[branch] != s.visited[branch.Body] && isPure(branch.Expr) {
			s.settled[branch.Expr.From] = branch
		}
	}
	return s
}

// wrap puts text around the hidden integers, and around the accesses to shared arguments.
// Steps may see those as different types, which in one kernel C does not allow without may_alias.
func (s *speller) wrap(shared objects) {
	type wrapper struct {
		clc.Span
		open, close string
	}
	var all []wrapper
	for e, access := range s.accesses {
		if access.targets&shared != 0 && access.canAlias(e) {
			all = append(all, wrapper{e.Span, fmt.Sprintf("(*(%s %s%s *)&(", access.t.Space, own, access.t), "))"})
		}
	}
	for e, t := range s.hidden {
		all = append(all, wrapper{e.Span, fmt.Sprintf("((%s)%s ^ (", t, zero), "))"})
	}
	slices.SortStableFunc(all, func(a, b wrapper) int { return cmp.Compare(a.To-a.From, b.To-b.From) })
	for _, w := range all {
		s.before[w.From], s.after[w.To-1] = w.open+s.before[w.From], s.after[w.To-1]+w.close
	}
}

// canAlias reports whether e is an lvalue that can be given a may_alias type.
func (a access) canAlias(e *clc.Expr) bool {
	return e.Form != clc.Call && a.t.Kind != clc.Vector && a.t.String() != "" && !a.t.Realigned && !a.t.Volatile
}

// aliasTypes returns the definitions of the types that wrap uses.
func (s *speller) aliasTypes(shared objects) []string {
	lines := map[string]bool{}
	for e, access := range s.accesses {
		if access.targets&shared != 0 && access.canAlias(e) {
			lines[fmt.Sprintf("typedef %s __attribute__((may_alias)) %s%[1]s;\n", access.t, own)] = true
		}
	}
	return slices.Sorted(maps.Keys(lines))
}

// context lists what functions are passed before their own arguments, as parameters or as arguments.
func (s *speller) context(declared bool) string {
	names := []string{zero}
	if s.regrouped {
		names = append(names, ids[:]...)
	}
	if declared {
		return "int " + strings.Join(names, ", size_t ")
	}
	return strings.Join(names, ", ")
}

// spell writes tokens, leaving out the keywords in without.
func (s *speller) spell(span clc.Span, without ...string) string {
	var out strings.Builder
	for at := span.From; at < span.To; at++ {
		if branch := s.settled[at]; branch != nil {
			fmt.Fprint(&out, s.visited[branch.Body])
			at = branch.Expr.To - 1
			continue
		}
		text, symbol := s.Tokens[at].Text, s.Names[at]
		calls := at+1 < span.To && s.Tokens[at+1].Text == "("
		out.WriteString(s.before[at])
		switch {
		case slices.Contains(without, clc.Keyword(text)):
			continue
		case text[0] == '#':
			text = "\n" + text + "\n"
		case s.renamed[symbol] != "":
			text = s.renamed[symbol]
		case symbol != nil && len(symbol.Declarations) > 0:
			if text = ownStep + text; calls && symbol.Role == clc.Callable {
				if at, text = at+1, text+"("+s.context(false); s.Tokens[at+1].Text != ")" {
					text += ","
				}
			}
		case calls && symbol == nil && s.frozenCall(text) != "":
			at, text = at+1, s.frozenCall(text)
		}
		out.WriteString(text + s.after[at])
		if text == ";" || text == "{" || text == "}" {
			out.WriteByte('\n')
		} else {
			out.WriteByte(' ')
		}
	}
	return out.String()
}

// pick answers a question about one axis. Its last argument is the axis, so that it can replace the start of a call.
const pick = "static inline __attribute__((always_inline)) size_t " + own +
	"pick(size_t x, size_t y, size_t z, uint axis) { return axis == 0 ? x : axis == 1 ? y : z; }\n"

// frozenCall returns what replaces a work-item function's name and opening bracket, or "" if nothing does.
func (s *speller) frozenCall(name string) string {
	r := s.step.Range
	if !strings.HasPrefix(name, "get_") || !s.regrouped && !isWhole(r) {
		return ""
	}
	picked := func(each func(axis int) any) string {
		return fmt.Sprintf("%spick(%v, %v, %v,", own, each(0), each(1), each(2))
	}
	index := func(axis int) string { return fmt.Sprintf("(%s - %d)", ids[axis], r.Offset[axis]) }
	local := func(axis int) any { return fmt.Sprintf("%s %% %d", index(axis), r.Local[axis]) }
	switch answers, same := sizes(r)[name]; {
	case same:
		return picked(func(axis int) any { return answers[axis] })
	case name == "get_work_dim":
		return fmt.Sprintf("(%du", r.Dims)
	case !s.regrouped:
	case name == "get_global_id":
		return picked(func(axis int) any { return ids[axis] })
	case name == "get_local_id":
		return picked(local)
	case name == "get_group_id":
		return picked(func(axis int) any { return fmt.Sprintf("%s / %d", index(axis), r.Local[axis]) })
	case name == "get_global_linear_id":
		return fmt.Sprintf("((%s * %d + %s) * %d + %s", index(2), r.Global[1], index(1), r.Global[0], index(0))
	case name == "get_local_linear_id":
		return fmt.Sprintf("((%s * %d + %s) * %d + %s", local(2), r.Local[1], local(1), r.Local[0], local(0))
	}
	return ""
}

// isWhole reports whether a range is known, and is run as one launch.
func isWhole(r variant.Range) bool {
	return r.Dims > 0 && r.Global[0]%r.Local[0] == 0 && r.Global[1]%r.Local[1] == 0 && r.Global[2]%r.Local[2] == 0
}

const inlined = "static inline __attribute__((always_inline)) "

// declarations writes all that the kernel needs and, if it is regrouped, the kernel itself as a function.
func (s *speller) declarations() string {
	var out strings.Builder
	for _, d := range s.needs {
		switch f := d.Function; {
		case f == nil:
			out.WriteString(s.spell(d.Span))
		case f.Symbol == s.function.Symbol && !s.regrouped:
		case f.Body == nil:
			out.WriteString(s.head(f) + ";\n")
		default:
			fmt.Fprintf(&out, "%s {\n%s\n%s}\n", s.head(f), f.Contract, s.spell(f.Body.Span))
		}
	}
	return out.String()
}

func (s *speller) head(f *clc.Function) string {
	if f.Kernel {
		return inlined + "void " + ownStep + f.Symbol.Name + s.parameters(f)
	}
	return "static inline " + s.spell(f.Head, "static", "inline") + s.parameters(f)
}

// parameters leaves restrict out, since the variant's own parameters have it wherever it is true.
func (s *speller) parameters(f *clc.Function) string {
	if len(f.Params) == 0 {
		return "(" + s.context(true) + ")"
	}
	return "(" + s.context(true) + ", " + s.spell(clc.Span{From: f.Head.To + 1, To: f.Close}, "restrict") + ")"
}

// declaration writes a variable as it was declared, without its initialiser.
func (s *speller) declaration(v *clc.Symbol) string {
	declarator := s.spell(v.Declarator, "restrict")
	if name, rest, isArray := strings.Cut(declarator, "["); isArray && v.Type.Kind == clc.Pointer && !strings.Contains(name, "(") {
		_, rest, _ = strings.Cut(rest, "]") // a parameter such as x[] is a pointer
		declarator = "(*" + name + ")" + rest
	}
	return s.spell(v.Specifiers, "restrict") + declarator
}

// frozen writes an integer or a vector of them.
func frozen(t *clc.Type, bytes []byte) string {
	var lanes []string
	for lane := range slices.Chunk(bytes, t.Scalar().Size()) {
		lanes = append(lanes, fmt.Sprintf("(%s)%#xul", t.Scalar(), uint64(integerIn(lane, false))))
	}
	return fmt.Sprintf("(%s)(%s)", t, strings.Join(lanes[:max(t.Len, 1)], ", "))
}
