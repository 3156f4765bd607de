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

// ioModule is kiln/io.
type ioModule struct{ *deviceAPI }

func (m ioModule) exports() *goja.Object {
	return m.define(m.rt.NewObject(), functions{
		"loadNpy": m.loadNpy, "saveNpy": m.saveNpy, "loadNpz": m.loadNpz, "saveNpz": m.saveNpz,
		"loadCsv": m.loadCsv, "saveCsv": m.saveCsv, "loadImage": m.loadImage, "saveImage": m.saveImage,
		"readText": m.readText, "writeText": m.writeText, "readBytes": m.readBytes, "writeBytes": m.writeBytes,
	})
}

func (m ioModule) readText(c call) goja.Value {
	c.atMost(1, "path")
	text, err := files.Text(m.readWhole(c, m.path(c)))
	c.check(err)
	return m.rt.ToValue(text)
}

func (m ioModule) readBytes(c call) goja.Value {
	c.atMost(1, "path")
	return m.newTypedArray(cltype.UChar, m.readWhole(c, m.path(c)))
}

func (m ioModule) writeText(c call) goja.Value {
	c.atMost(2, "path, text")
	return m.save(c, m.path(c), files.Bytes([]byte(c.text("the text", c.Argument(1)))))
}

func (m ioModule) writeBytes(c call) goja.Value {
	c.atMost(2, "path, data")
	path := m.path(c)
	if b, isBuffer := as[*compute.Buffer](c.Argument(1)); isBuffer {
		return m.save(c, path, files.Bytes(c.bufferBytes(b)))
	}
	data, _, isMemory, err := c.engine.memoryOf(c.Argument(1))
	c.check(err)
	c.expect(isMemory, "the data", "a typed array, an ArrayBuffer or a buffer", c.Argument(1))
	return m.save(c, path, files.Bytes(data))
}

// path reads the first argument as a file's absolute path.
func (m ioModule) path(c call) string {
	path := c.text("the path", c.Argument(0))
	c.expect(path != "", "the path", "the name of a file", c.Argument(0))
	return m.resolvePath(path)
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

func (m ioModule) readWhole(c call, path string) []byte {
	data, err := m.Files.ReadFile(path, maxWholeFile)
	c.checkFile(path, err)
	return data
}

// save replaces a file with what write produces, or leaves it as it was.
func (m ioModule) save(c call, path string, write func(io.Writer) error) goja.Value {
	c.checkFile(path, m.Files.WriteAtomic(path, write))
	return goja.Undefined()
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
