package repl

import (
	"context"
	"errors"
	"fmt"
	"os"
	"reflect"
	"slices"

	"github.com/dop251/goja"

	"kiln/internal/files"
	"kiln/runtime"
)

// ownNames lists the globals that the user has made or taken over.
func (s *session) ownNames() []string {
	return slices.DeleteFunc(s.vm.Members(context.Background(), nil), func(name string) bool {
		_, known := slices.BinarySearch(s.givenNames, name)
		return known && !s.isReplaced(name)
	})
}

// defined counts the user's globals that have a value.
func (s *session) defined() (count int) {
	for _, name := range s.ownNames() {
		if s.vm.Defined(name) {
			count++
		}
	}
	return count
}

// remembered runs an input, and keeps it for .save if it succeeded, or may have done something before it failed.
func (s *session) remembered(input runtime.Input, run func() (runtime.Value, error)) (runtime.Value, error) {
	if s.promise != nil && s.promise.State() == goja.PromiseStateFulfilled {
		s.inputs[len(s.inputs)-1].Awaited = true
	}
	before := s.defined()
	value, err := run()
	if input.Failed = err != nil; err == nil || !errors.Is(err, context.Canceled) && (s.defined() > before || input.HasSteps()) {
		s.inputs, s.promise = append(s.inputs, input), nil
	}
	if err == nil && !value.IsUndefined() && value.Raw().ExportType() == reflect.TypeFor[*goja.Promise]() {
		s.promise, _ = value.Raw().Export().(*goja.Promise)
	}
	return value, err
}

func (s *session) save(argument string) error {
	path := filePath(argument)
	if info, err := os.Stat(path); err == nil && info.Size() > 0 && !s.saved[path] {
		s.saved[path] = true
		return fmt.Errorf("%s exists; repeat the command to replace it", path)
	}
	script, err := s.vm.Transcript(path, append(s.imports(), s.inputs...), s.ownNames())
	if err == nil {
		err = new(files.Access).WriteAtomic(path, files.Bytes([]byte(script)))
	}
	if err == nil {
		s.saved[path] = true
		say(os.Stdout, "Saved to "+path)
	}
	return err
}
