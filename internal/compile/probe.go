package compile

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"kiln/internal/clsource"
	"kiln/internal/cltype"
	"kiln/internal/driver"
)

// typeInfo is what the compiler says of a type that Kiln does not know by name.
type typeInfo struct {
	Spelling    string // by which the compiler knew it
	Builtin     string // the scalar or vector that it stands for, if any
	Size, Align int
	Offset      int  // of a member
	IsStruct    bool // or union
	isIndexed   bool // an array or a pointer
}

// question asks about a type, or about a member of it such as "inner.items[0]".
type question struct{ typeName, member string }

func aboutTypes(names ...string) []question {
	questions := make([]question, len(names))
	for i, name := range names {
		questions[i].typeName = name
	}
	return questions
}

// typeTable holds infos by type name. A name is missing if the compiler would not say.
type typeTable map[string]typeInfo

const (
	probeKernel = "kiln_type_probe"
	// The results of __builtin_classify_type for a pointer or array, a struct and a union.
	pointerClass, recordClass, unionClass = 5, 12, 13
)

var (
	typeDecoration = regexp.MustCompile(`\b(const|volatile|restrict|(__)?(global|local|constant|private))\b|\[\d*\]|\(\*\)|\*|^atomic_|_Atomic\(|\)$`)
	probeableName  = regexp.MustCompile(`^(\w+ )*\w+$`)
)

// elementName is the name of the type that a parameter holds or points to.
func elementName(p driver.Param) string {
	name := typeDecoration.ReplaceAllString(strings.TrimRight(p.Type, "* "), "")
	return strings.Join(strings.Fields(name), " ")
}

// resolveTypes asks the compiler about the typedefs, enums and structs in the kernels' parameters that types lacks.
func (c *Compiler) resolveTypes(unit *clsource.Unit, built driver.Program, types typeTable) error {
	var names []string
	for _, k := range built.Kernels() {
		for _, p := range k.Info().Params {
			if p.Class == driver.ImageParam || p.Class == driver.SamplerParam || cltype.Builtin(strings.TrimSuffix(p.Type, "*")) != nil {
				continue
			}
			if name := elementName(p); cltype.Builtin(name) == nil && name != "void" && probeableName.MatchString(name) {
				names = append(names, name)
			}
		}
	}
	slices.Sort(names)
	names = slices.DeleteFunc(slices.Compact(names), func(name string) bool { return types[name].Size > 0 })
	err := c.probeAll(unit, names, types)
	for _, name := range names {
		for err == nil && types[name].isIndexed {
			err = c.probeElement(unit, name, types)
		}
	}
	return err
}

// probeElement replaces the infos on a typedef of an array or pointer with those on what it holds.
func (c *Compiler) probeElement(unit *clsource.Unit, name string, types typeTable) error {
	infos, err := c.probe(unit, aboutTypes("__typeof__((*("+types[name].Spelling+" *)0)[0])"))
	delete(types, name)
	// What is none of these is void, which any buffer suits.
	if infos != nil && (infos[0].Builtin != "" || infos[0].IsStruct || infos[0].isIndexed) {
		types[name] = infos[0]
	}
	return err
}

// probeAll halves the list until the names that do not compile stand alone.
func (c *Compiler) probeAll(unit *clsource.Unit, names []string, types typeTable) error {
	if len(names) == 0 {
		return nil
	}
	infos, err := c.probe(unit, aboutTypes(names...))
	if infos == nil && err == nil && len(names) > 1 {
		half := len(names) / 2
		return errors.Join(c.probeAll(unit, names[:half], types), c.probeAll(unit, names[half:], types))
	}
	// Some drivers drop the keyword from a tag.
	for _, keyword := range []string{"struct ", "enum ", "union "} {
		if infos == nil && err == nil && !strings.Contains(names[0], " ") {
			infos, err = c.probe(unit, aboutTypes(keyword+names[0]))
		}
	}
	for i := range infos {
		types[names[i]] = infos[i]
	}
	return err
}

// probe builds the program with a kernel added that answers the questions, and runs it.
// It returns no infos if that does not compile.
func (c *Compiler) probe(unit *clsource.Unit, questions []question) ([]typeInfo, error) {
	built, err := c.build(unit, probeSource(questions), true) // only the probe will run
	var refused *driver.BuildError
	var noSource *spirvError
	if errors.As(err, &refused) || errors.As(err, &noSource) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	at := slices.IndexFunc(built.Kernels(), func(k driver.Kernel) bool { return k.Info().Name == probeKernel })
	if at < 0 {
		built.Release()
		return nil, nil
	}
	const numbersEach = 5
	answers := make([]byte, 4*numbersEach*len(questions))
	if err := c.Ask(built.Kernels()[at], answers); err != nil {
		return nil, err // the kernel may still be queued
	}
	built.Release()
	infos := make([]typeInfo, len(questions))
	for i := range infos {
		answer := func(n int) int { return int(cltype.UInt.Uint(answers[4*(numbersEach*i+n):])) }
		infos[i] = typeInfo{
			Spelling: questions[i].typeName, Size: answer(0), Align: answer(1), Offset: answer(4),
			IsStruct: answer(2) == recordClass || answer(2) == unionClass, isIndexed: answer(2) == pointerClass,
		}
		if index := answer(3); index > 0 && index <= len(cltype.Builtins()) {
			infos[i].Builtin = cltype.Builtins()[index-1].Name
		}
	}
	return infos, nil
}

func probeSource(questions []question) string {
	var source strings.Builder
	source.WriteString("\n#ifdef cl_khr_fp64\n#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n#endif\n")
	fmt.Fprintf(&source, "__kernel void %s(__global unsigned *kiln_out) {\n", probeKernel)
	for _, q := range questions {
		name, offset := q.typeName, "0"
		if probeableName.MatchString(name) {
			// A macro defined after the kernel must not change what the name meant there.
			fmt.Fprintf(&source, "#undef %s\n", name[strings.LastIndex(name, " ")+1:])
		}
		if q.member != "" {
			offset = fmt.Sprintf("__builtin_offsetof(%s, %s)", name, q.member)
			name = fmt.Sprintf("__typeof__(((%s *)0)->%s)", name, q.member)
		}
		fmt.Fprintf(&source, "kiln_out[0] = sizeof(%[1]s); kiln_out[1] = __alignof__(%[1]s); kiln_out[4] = %s;\n", name, offset)
		fmt.Fprintf(&source, "kiln_out[2] = __builtin_classify_type(*(%s *)0); kiln_out[3] = 0\n", name)
		for i, builtin := range cltype.Builtins() {
			test := fmt.Sprintf("+ %d * __builtin_types_compatible_p(%s, %s)\n", i+1, name, builtin.Name)
			switch {
			case builtin.Scalar == cltype.Double:
				test = "#ifdef cl_khr_fp64\n" + test + "#endif\n"
			case builtin.Scalar == cltype.Half && builtin.Lanes > 1:
				test = "#ifdef cl_khr_fp16\n" + test + "#endif\n"
			case builtin.Name == "char":
				test += fmt.Sprintf("+ %d * __builtin_types_compatible_p(%s, signed char)\n", i+1, name)
			}
			source.WriteString(test)
		}
		source.WriteString("; kiln_out += 5;\n")
	}
	source.WriteString("}\n")
	return source.String()
}
