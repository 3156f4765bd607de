package bindings

import (
	"errors"
	"fmt"
	"io"
	"io/fs"

	"github.com/dop251/goja"

	"kiln/internal/cltype"
	"kiln/internal/compute"
	"kiln/internal/files"
	"kiln/internal/queue"
)

// maxWholeFile bounds a file that is read into host memory in one piece.
const maxWholeFile = 2 << 30

func (h *Host) ioModule() *goja.Object {
	return h.define(h.rt.NewObject(), functions{
		"loadNpy": loadNpy, "saveNpy": saveNpy, "loadNpz": loadNpz, "saveNpz": saveNpz,
		"loadImage": loadImage, "saveImage": saveImage,
		"readText": readText, "writeText": writeText, "readBytes": readBytes, "writeBytes": writeBytes,
	})
}

func readText(c call) goja.Value {
	c.atMost(1, "path")
	text, err := files.Text(c.readWhole(c.path()))
	c.check(err)
	return c.host.rt.ToValue(text)
}

func readBytes(c call) goja.Value {
	c.atMost(1, "path")
	return c.host.newTypedArray(cltype.UChar, c.readWhole(c.path()))
}

func writeText(c call) goja.Value {
	c.atMost(2, "path, text")
	return c.saveBytes(c.path(), []byte(c.text("the text", c.Argument(1))))
}

func writeBytes(c call) goja.Value {
	c.atMost(2, "path, data")
	path := c.path()
	if b, isBuffer := as[*compute.Buffer](c.Argument(1)); isBuffer {
		return c.saveBytes(path, c.bufferBytes(b))
	}
	data, _, isMemory, err := c.host.memoryOf(c.Argument(1))
	c.check(err)
	c.expect(isMemory, "the data", "a typed array, an ArrayBuffer or a buffer", c.Argument(1))
	return c.saveBytes(path, data)
}

// path reads the first argument as a file's absolute path.
func (c call) path() string {
	path := c.text("the path", c.Argument(0))
	c.expect(path != "", "the path", "the name of a file", c.Argument(0))
	return c.host.resolvePath(path)
}

// checkFile is check for an error about a file, which it names.
func (c call) checkFile(path string, err error) {
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		err = failure.Err
	}
	if _, faulted := errors.AsType[*queue.FaultError](err); err != nil && !faulted && !errors.Is(err, files.ErrDenied) {
		err = fmt.Errorf("%s: %w", path, err)
	}
	c.check(err)
}

func (c call) readWhole(path string) []byte {
	data, err := c.host.config.Files.ReadFile(path, maxWholeFile)
	c.checkFile(path, err)
	return data
}

// save replaces a file with what write produces, or leaves it as it was.
func (c call) save(path string, write func(io.Writer) error) goja.Value {
	c.checkFile(path, c.host.config.Files.WriteAtomic(path, write))
	return goja.Undefined()
}

func (c call) saveBytes(path string, data []byte) goja.Value {
	return c.save(path, func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	})
}

func (c call) bufferBytes(b *compute.Buffer) []byte {
	c.check(b.UsableOn(b.Device()))
	data := c.hostMemory(b.Bytes())
	c.check(b.ReadValues(data, 0))
	return data
}

func (c call) imageBytes(m *compute.Image) []byte {
	data := c.hostMemory(m.Bytes())
	c.check(m.Read(data))
	return data
}
