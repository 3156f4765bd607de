package repl

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/dop251/goja"

	"kiln/internal/inspect"
	"kiln/runtime"
)

// export is a member of a kiln/* module that stands among the globals.
type export struct {
	module, name string
	value        goja.Value
}

// lendExports makes each export of the kiln/* modules a global that loads its module when first read.
func (s *session) lendExports() error {
	return s.vm.Do(context.Background(), func() error {
		for _, module := range s.reference.Members {
			if module.Kind != "module" || !strings.HasPrefix(module.Name, "kiln/") {
				continue
			}
			for _, member := range module.Members {
				if !member.IsValue() || member.Name == "" {
					continue
				}
				if err := s.lend(export{module: module.Name, name: member.Name}); err != nil {
					return err
				}
			}
		}
		return nil
	})
}

func (s *session) lend(lent export) error {
	js := s.vm.Runtime()
	settle := func(value goja.Value) goja.Value {
		// It fails only if a script has frozen the global object, and then the getter stays.
		_ = js.GlobalObject().DefineDataProperty(lent.name, value, goja.FLAG_TRUE, goja.FLAG_TRUE, goja.FLAG_TRUE)
		return value
	}
	get := func(goja.FunctionCall) goja.Value {
		member, err := s.vm.Import(context.Background(), lent.module)
		if err == nil {
			member, err = member.Get(lent.name)
		}
		if err != nil {
			panic(js.NewGoError(err))
		}
		lent.value = member.Raw()
		s.borrowed = append(s.borrowed, lent)
		return settle(lent.value)
	}
	set := func(call goja.FunctionCall) goja.Value {
		s.taken[lent.name] = true
		return settle(call.Argument(0))
	}
	return js.GlobalObject().DefineAccessorProperty(lent.name, js.ToValue(get), js.ToValue(set), goja.FLAG_TRUE, goja.FLAG_FALSE)
}

// imports returns the statements that a script needs in place of the borrowed exports.
func (s *session) imports() (inputs []runtime.Input) {
	for _, lent := range s.borrowed {
		inputs = append(inputs, runtime.Input{Code: fmt.Sprintf("import { %s } from %q;", lent.name, lent.module)})
	}
	return inputs
}

// isReplaced reports whether the user has given an export's name another value.
func (s *session) isReplaced(name string) bool {
	at := slices.IndexFunc(s.borrowed, func(lent export) bool { return lent.name == name })
	if at < 0 {
		return s.taken[name]
	}
	current, err := s.vm.Get(name)
	return err != nil || !current.Raw().SameAs(s.borrowed[at].value)
}

// hasImported reports whether the user has imported a name in so many words.
func (s *session) hasImported(name string) bool {
	return slices.ContainsFunc(s.inputs, func(input runtime.Input) bool {
		clause, _, _ := strings.Cut(input.Code, "}")
		words := strings.FieldsFunc(clause, func(r rune) bool { return !inspect.IsNamePart(r) })
		return slices.Index(words, "import") == 0 && slices.Contains(words, name)
	})
}
