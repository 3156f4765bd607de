// Package bindings turns JavaScript values into Go values and back.
package bindings

import (
	"context"
	"errors"
	"io"

	"github.com/dop251/goja"

	"kiln/internal/files"
)

// Config is what a VM lends to its bindings.
type Config struct {
	Device   string // selector of the default device
	Replay   string // default replay mode
	CacheDir string // empty turns the stores off
	Stdout   io.Writer
	Stderr   io.Writer
	Files    *files.Access
	// Caller returns the script and line now calling into Go. A relative path is
	// taken from that file's folder, or from the working folder if file is empty.
	Caller func() (file string, line int)
}

// Host holds one VM's devices and the JavaScript classes that expose them.
type Host struct{}

// New defines the global gpu, and adds devices and open to the kiln object. It loads no driver.
func New(rt *goja.Runtime, kiln *goja.Object, config Config) *Host { return &Host{} }

// SetContext makes waits on devices end when ctx does, which also drops replays not yet queued.
func (h *Host) SetContext(ctx context.Context) {}

// Sync waits for the work on every open device.
func (h *Host) Sync() error { return nil }

// Close releases every open device.
func (h *Host) Close() {}

// Module returns the Go half of the module kiln/name.
func (h *Host) Module(name string) (*goja.Object, error) { return nil, errors.New("no module " + name) }

// Describe renders a device, buffer, kernel or other object of Kiln's. It runs no script code.
func (h *Host) Describe(object *goja.Object) (string, bool) { return "", false }

// Cause returns the Go error behind a value that the bindings threw, or nil.
func (h *Host) Cause(thrown goja.Value) error { return nil }
