package runtime

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/dop251/goja"
	"github.com/dop251/goja/ast"
	"github.com/dop251/goja/parser"
	"github.com/evanw/esbuild/pkg/api"
)

// Eval runs code as the REPL does. Its declarations and imports become globals,
// which later code may declare again, and the result is the value of its last
// statement if that is an expression. It leaves timers and device work pending.
func (vm *VM) Eval(ctx context.Context, code string) (Value, error) {
	return vm.produce(ctx, func() (goja.Value, error) {
		vm.inputs++
		return vm.evaluate(ctx, vm.virtualPath("input "+strconv.Itoa(vm.inputs)), code)
	})
}

// Completeness says whether more text could make code a program.
type Completeness int

// The states of a piece of code.
const (
	Complete   Completeness = iota // or wrong, whatever follows
	Unfinished                     // such as in a block
	InText                         // in a template string or a comment
)

// Classify tells a prompt whether to read another line before it calls Eval.
func Classify(code string) Completeness {
	state := Complete
	for _, reading := range readings(code + "\n") {
		failures := transformAs("", reading).Errors
		if len(failures) == 0 {
			return Complete
		}
		first := failures[0]
		if first.Location == nil || first.Location.Line <= strings.Count(code, "\n")+1 {
			continue // the mistake is before the end
		}
		state = max(state, Unfinished)
		if strings.HasPrefix(first.Text, "Unterminated") || strings.Contains(first.Text, "multi-line comment") {
			state = InText
		}
	}
	return state
}

// EvalFile is Eval for a file, from whose folder its relative paths start.
func (vm *VM) EvalFile(ctx context.Context, path string) (Value, error) {
	return vm.produce(ctx, func() (goja.Value, error) {
		code, err := vm.readSource(vm.absolute(path))
		if err != nil {
			return nil, err
		}
		return vm.evaluate(ctx, vm.absolute(path), code)
	})
}

func (vm *VM) evaluate(ctx context.Context, path, code string) (goja.Value, error) {
	if err := checkDepth(code); err != nil {
		return nil, err
	}
	vm.sources.add(path, code)
	result := transform(path, code)
	if len(result.Errors) > 0 {
		return nil, vm.buildError(result.Errors)
	}
	tree, _, err := parseModule(string(result.Code), result.Map, linkImport)
	if err != nil {
		return nil, vm.engineSyntaxError(err)
	}
	makeGlobal(tree)
	promise, err := vm.start(tree, false)
	if err != nil {
		return nil, err
	}
	boxed, err := vm.await(ctx, promise)
	return unbox(boxed), err
}

// readings lists the ways to take an input, likeliest first.
func readings(code string) []string {
	if strings.HasPrefix(strings.TrimSpace(code), "{") {
		return []string{"(" + code + "\n)", code} // an object or a block
	}
	return []string{code}
}

// transform lowers code under the first reading that has no syntax error.
func transform(path, code string) (result api.TransformResult) {
	for _, reading := range readings(code) {
		if result = transformAs(path, reading); len(result.Errors) == 0 {
			break
		}
	}
	return result
}

// typeArguments matches a call such as f<number>(1), which JavaScript would take for two comparisons.
var typeArguments = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[\w$]<[^()]+>\(`) })

// transformAs lowers code as its file's language, or failing that as TypeScript.
func transformAs(path, code string) (result api.TransformResult) {
	first := loaderFor(path)
	if filepath.Ext(path) == "" && typeArguments().MatchString(code) {
		first = api.LoaderTS
	}
	for _, loader := range []api.Loader{first, api.LoaderTS} {
		result = api.Transform(prepare(code, loader), api.TransformOptions{
			Loader:         loader,
			Format:         api.FormatESModule,
			Target:         api.ES2022,
			Supported:      syntaxSupport(),
			Define:         substitutions(),
			TreeShaking:    api.TreeShakingFalse,
			LegalComments:  api.LegalCommentsNone,
			TsconfigRaw:    `{"compilerOptions": {"verbatimModuleSyntax": true}}`, // keeps imports not yet used
			Sourcefile:     scriptNamespace + ":" + escapePath(path),
			Sourcemap:      api.SourceMapExternal,
			SourcesContent: api.SourcesContentExclude,
			Banner:         wrapperStart,
		})
		if len(result.Errors) == 0 {
			break
		}
	}
	return result
}

// moduleStatement matches an import or export statement as esbuild prints it.
var moduleStatement = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(import|export) ((?s:.*?));\n`)
})

// localName matches a name that an import clause declares.
var localName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`([^\s{},]+)\s*(?:[,}]|$)`) })

// parseModule drops each export statement, and puts what replace returns in the place of each import, on
// the same lines. Where goja's parser stops is where the next one starts. It also returns the new code.
func parseModule(code string, sourceMap []byte, replace func(statement, clause string) string) (*ast.Program, string, error) {
	for {
		tree, err := parse(code, sourceMap)
		refusals, ok := errors.AsType[parser.ErrorList](err)
		if !ok {
			return tree, code, err
		}
		at := min(refusals[0].Offset, len(code))
		statement := moduleStatement().FindStringSubmatch(code[at:])
		if statement == nil {
			return nil, "", err
		}
		replacement := ""
		if clause, _, found := strings.Cut(statement[2], ` from "`); statement[1] == "import" && found {
			replacement = replace(statement[0], clause)
		} else if statement[1] == "import" {
			replacement = replace(statement[0], "")
		}
		code = code[:at] + replacement + strings.Repeat("\n", strings.Count(statement[0], "\n")) + code[at+len(statement[0]):]
	}
}

// linkImport returns what does an import's work in goja. clause has the names that it declares.
func linkImport(statement, clause string) string {
	var names []string
	for _, match := range localName().FindAllStringSubmatch(clause, -1) {
		names = append(names, match[1])
	}
	list := strings.Join(names, ", ")
	return fmt.Sprintf("var { %s } = (await __kiln.link(%q))[0];", list, fmt.Sprintf("%sexport { %s };", statement, list))
}

// link starts a module whose text stands beside the calling script.
func (vm *VM) link(call goja.FunctionCall) goja.Value {
	text := call.Argument(0).String()
	path := filepath.Join(filepath.Dir(vm.callerPlace().File), "[import]")
	promise, err := vm.startModule(entry{path: path, text: &text, exports: true})
	vm.check(err)
	return promise
}

// makeGlobal changes a wrapped program so that its declarations are the global
// object's variables, and so that it returns its last expression in an array.
func makeGlobal(tree *ast.Program) {
	wrapper := wrapperOf(tree)
	tree.DeclarationList, wrapper.DeclarationList = wrapper.DeclarationList, nil
	declare := func(source ast.Node, bindings ...*ast.Binding) ast.Statement {
		tree.DeclarationList = append(tree.DeclarationList, &ast.VariableDeclaration{Var: source.Idx0(), List: bindings})
		return &ast.VariableStatement{Var: source.Idx0(), List: bindings}
	}
	var hoisted, body []ast.Statement
	for i, statement := range wrapper.Body.List {
		switch node := statement.(type) {
		case *ast.FunctionDeclaration:
			hoisted = append(hoisted, declare(node, &ast.Binding{Target: node.Function.Name, Initializer: node.Function}))
			continue
		case *ast.ClassDeclaration:
			statement = declare(node, &ast.Binding{Target: node.Class.Name, Initializer: node.Class})
		case *ast.LexicalDeclaration:
			for _, binding := range node.List {
				if binding.Initializer == nil {
					binding.Initializer = &ast.Identifier{Name: "undefined", Idx: node.Idx}
				}
			}
			statement = declare(node, node.List...)
		case *ast.ExpressionStatement:
			if i == len(wrapper.Body.List)-1 {
				box := &ast.ArrayLiteral{LeftBracket: node.Idx0(), RightBracket: node.Idx0(), Value: []ast.Expression{node.Expression}}
				statement = &ast.ReturnStatement{Return: node.Idx0(), Argument: box}
			}
		}
		body = append(body, statement)
	}
	wrapper.Body.List = slices.Concat(hoisted, body)
}
