package runtime

import (
	"context"
	"fmt"
	"reflect"

	"github.com/dop251/goja"
)

// wrapFunction makes any Go function callable by scripts.
func (vm *VM) wrapFunction(function reflect.Value) goja.Value {
	signature := function.Type()
	return vm.js.ToValue(func(call goja.FunctionCall) goja.Value {
		results, err := callGo(function, vm.goArguments(signature, call.Arguments))
		vm.check(err)
		if last := len(results) - 1; last >= 0 && signature.Out(last) == reflect.TypeFor[error]() {
			err, _ := results[last].Interface().(error)
			vm.check(err)
			results = results[:last]
		}
		values := make([]any, len(results))
		for i, result := range results {
			values[i] = result.Interface()
		}
		switch len(values) {
		case 0:
			return goja.Undefined()
		case 1:
			return vm.toJS(values[0])
		}
		return vm.toJS(values)
	})
}

func (vm *VM) goArguments(signature reflect.Type, given []goja.Value) []reflect.Value {
	var args []reflect.Value
	fixed := signature.NumIn()
	if fixed > 0 && signature.In(0) == reflect.TypeFor[context.Context]() {
		args = append(args, reflect.ValueOf(vm.current))
	}
	if signature.IsVariadic() {
		fixed--
	}
	if wanted := fixed - len(args); len(given) < wanted || len(given) > wanted && !signature.IsVariadic() {
		panic(vm.js.NewTypeError("%s cannot take %d arguments", signature.String(), len(given)))
	}
	for i, value := range given {
		parameter := signature.In(min(len(args), signature.NumIn()-1))
		if len(args) >= fixed {
			parameter = parameter.Elem()
		}
		target := reflect.New(parameter)
		if err := vm.fromJS(value, target.Interface()); err != nil {
			panic(vm.js.NewTypeError("argument %d: %s", i+1, err.Error()))
		}
		args = append(args, target.Elem())
	}
	return args
}

// callGo turns a panic into an error, but for the engine's own ways of unwinding.
func callGo(function reflect.Value, args []reflect.Value) (results []reflect.Value, err error) {
	defer func() {
		switch failure := recover().(type) {
		case nil:
		case goja.Value, *goja.Exception, *goja.InterruptedError, *goja.StackOverflowError:
			panic(failure)
		default:
			err = fmt.Errorf("a Go function panicked: %v", failure)
		}
	}()
	return function.Call(args), nil
}
