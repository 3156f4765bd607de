// Package bindings turns JavaScript values into Go values and back.
//
// A binding reports a failure by panicking with a JavaScript error, through
// call.check or call.fail, which is how goja lets Go code throw.
package bindings

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"slices"

	"github.com/dop251/goja"

	"kiln/internal/compute"
	"kiln/internal/devices"
	"kiln/internal/files"
	"kiln/internal/spell"
	"kiln/internal/trace"
	"kiln/lws"
)

// Config is what a VM lends to its bindings.
type Config struct {
	Device   string // selector of the default device
	Replay   string // default replay mode
	CacheDir string // empty turns the stores off
	Stdout   io.Writer
	Stderr   io.Writer
	Files    *files.Access
	Trace    *trace.Recorder
	// Caller returns the script and line now calling into Go. A relative path is
	// taken from that file's folder, or from the working folder if file is empty.
	Caller func() (file string, line int)
}

// Host holds one VM's devices and the JavaScript classes that expose them.
type Host struct {
	rt      *goja.Runtime
	config  Config
	session *compute.Session

	gpu    *device // the default device, which may not be open yet
	opened []*device

	// whenIdle is what kiln/test wants called if the script runs out of things to wait for.
	whenIdle goja.Callable

	classes  classes
	revealed *wrapper // see revealKey
	// hidden keys the Go value of an object that cannot be a wrapper: a function or an error.
	hidden *goja.Symbol
	// These are taken before a script can replace them.
	errorClass, parseJSON goja.Value
	dispose               *goja.Symbol
}

// New defines the global gpu, and adds devices and open to the kiln object. It loads no driver.
func New(rt *goja.Runtime, kiln *goja.Object, config Config) *Host {
	h := &Host{
		rt: rt, config: config, hidden: goja.NewSymbol("kiln"),
		errorClass: rt.Get("Error"), parseJSON: rt.Get("JSON").ToObject(rt).Get("parse"),
		session: &compute.Session{
			Cache: devices.ProgramCache(config.CacheDir), Tuned: lws.OpenStore(config.CacheDir),
			Trace: config.Trace, Context: context.Background(),
		},
	}
	h.dispose, _ = rt.Get("Symbol").ToObject(rt).Get("dispose").(*goja.Symbol)
	h.setDefault(h.newDevice(config.Device))
	h.define(kiln, functions{"devices": h.listDevices, "open": h.openDevice})
	return h
}

// SetContext makes waits on devices end when ctx does. A wait that ends so also drops the replays not yet queued.
func (h *Host) SetContext(ctx context.Context) { h.session.Context = ctx }

// Sync waits for the work on every open device.
func (h *Host) Sync() error {
	var failures error
	for _, d := range h.opened {
		if err := d.open.Sync(); failures == nil {
			failures = err
		} else if !errors.Is(failures, err) {
			failures = errors.Join(failures, err)
		}
	}
	return failures
}

// Close releases every open device.
func (h *Host) Close() {
	for _, d := range h.opened {
		d.open.Close()
	}
	h.opened = nil
}

// Module returns the Go half of the module kiln/name.
func (h *Host) Module(name string) (*goja.Object, error) {
	modules := map[string]func() *goja.Object{
		"array": h.arrayModule, "bench": h.benchModule, "io": h.ioModule, "test": h.testModule, "tune": h.tuneModule,
	}
	if modules[name] == nil {
		return nil, spell.Unknown("module", name, slices.Sorted(maps.Keys(modules)))
	}
	return modules[name](), nil
}

// Describe renders a device, buffer, kernel or other object of Kiln's. It runs no script code.
func (h *Host) Describe(object *goja.Object) (string, bool) {
	w := h.wrapperOf(object)
	if w == nil || w.class.describe == nil {
		return "", false
	}
	return w.class.describe(w.value), true
}

// Cause returns the Go error behind a value that the bindings threw, or nil.
func (h *Host) Cause(thrown goja.Value) error {
	object, isObject := thrown.(*goja.Object)
	if !isObject || isProxy(object) || object.ClassName() != "Error" {
		return nil
	}
	var err error
	// A script may have given the error a prototype that throws.
	_ = h.rt.Try(func() { err, _ = as[error](object.GetSymbol(h.hidden)) })
	return err
}

// resolvePath makes a script's path absolute.
func (h *Host) resolvePath(path string) string {
	if !filepath.IsAbs(path) {
		script, _ := h.config.Caller()
		path = filepath.Join(filepath.Dir(script), path)
	}
	if absolute, err := filepath.Abs(path); err == nil {
		return absolute
	}
	return path
}

// throw raises err in the script, unless it is nil.
func (h *Host) throw(err error) {
	switch err.(type) { //nolint:errorlint // the engine unwinds only on its own errors, unwrapped
	case nil:
		return
	case *goja.Exception, *goja.InterruptedError, *goja.StackOverflowError:
		panic(err)
	}
	var thrown *goja.Object
	if _, mistyped := errors.AsType[typeError](err); mistyped {
		thrown = h.rt.NewTypeError("%s", err.Error())
	} else if made, failure := h.rt.New(h.errorClass, h.rt.ToValue(err.Error())); failure == nil {
		thrown = made
	} else {
		panic(failure)
	}
	h.hide(thrown, h.rt.NewDynamicObject(&wrapper{host: h, class: &class{}, value: err}))
	panic(thrown)
}

// typeError marks an error that scripts see as a TypeError.
type typeError struct{ error }

func typeErrorf(format string, args ...any) error { return typeError{fmt.Errorf(format, args...)} }
