package formula

import (
	"fmt"
	"regexp"
	"strings"

	"kiln/internal/cltype"
)

// Lanes is the number of elements that DefineLanes works on at once.
const Lanes = 8

// statement gives a value a name. Values are tN, operands pN, and the index i.
type statement struct {
	t           cltype.Scalar
	name, value string
	// libraryCall marks a call that takes vectors as well, and that compilers do not vectorize themselves.
	libraryCall bool
}

// Elements returns the type of the formula's values.
func (f *Formula) Elements() *cltype.Type {
	return Type{Scalar: f.Result, Complex: f.Complex}.Elements()
}

func (f *Formula) resultName() string {
	return Type{Scalar: Computed(f.Result), Complex: f.Complex}.Elements().Name
}

func (f *Formula) paramName(operand int) string {
	return Type{Scalar: f.Params[operand], Complex: f.operands[operand].Complex}.Elements().Name
}

// Define returns the formula as a function of that name, which takes the index and the operands.
func (f *Formula) Define(name string) string {
	return fmt.Sprintf("INLINE %s %s%s", f.resultName(), name, f.Code)
}

func (f *Formula) scalarCode() string {
	var code strings.Builder
	code.WriteString("(long i")
	for i := range f.Params {
		fmt.Fprintf(&code, ", %s p%d", f.paramName(i), i)
	}
	code.WriteString(") {\n")
	for _, s := range f.statements {
		fmt.Fprintf(&code, "  const %s %s = (%[1]s)(%[3]s);\n", s.t, s.name, s.value)
	}
	fmt.Fprintf(&code, "  return %s;\n}\n", f.result)
	return code.String()
}

// DefineLanes is Define for Lanes elements, so that a CPU can use its math library's vector functions.
// The function takes the array for the results, and arrays of the indices and of each operand.
func (f *Formula) DefineLanes(name string) string {
	var code strings.Builder
	fmt.Fprintf(&code, "INLINE void %s(%s *result, const long *i", name, f.resultName())
	for i := range f.Params {
		fmt.Fprintf(&code, ", const %s *p%d", f.paramName(i), i)
	}
	code.WriteString(") {\n")
	variables, eachLane := regexp.MustCompile(`\b([tp]\d+|i)\b`), fmt.Sprintf("for (uint l = 0; l < %d; l++)", Lanes)
	for _, s := range f.statements {
		fmt.Fprintf(&code, "  %s %s[%d];\n", s.t, s.name, Lanes)
		if s.libraryCall {
			fmt.Fprintf(&code, "  vstore%d(%s, 0, %s);\n", Lanes, variables.ReplaceAllString(s.value, fmt.Sprintf("vload%d(0, $1)", Lanes)), s.name)
		} else {
			fmt.Fprintf(&code, "  %s %s[l] = (%s)(%s);\n", eachLane, s.name, s.t, variables.ReplaceAllString(s.value, "$1[l]"))
		}
	}
	fmt.Fprintf(&code, "  %s result[l] = %s;\n}\n", eachLane, variables.ReplaceAllString(f.result, "$1[l]"))
	return code.String()
}
