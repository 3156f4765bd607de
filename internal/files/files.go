// Package files is the one door through which scripts reach the file system.
package files

import (
	"io"
	"io/fs"
	"os"

	"github.com/google/renameio/v2"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Access is what one VM may read and write. A nil Access allows everything.
type Access struct{}

// Open opens a file for reading.
func (a *Access) Open(path string) (fs.File, error) { return os.Open(path) }

// ReadFile returns a file's bytes.
func (a *Access) ReadFile(path string) ([]byte, error) { return os.ReadFile(path) }

// WriteAtomic replaces a file with what write produces, or leaves it as it was.
func (a *Access) WriteAtomic(path string, write func(io.Writer) error) error {
	pending, err := renameio.NewPendingFile(path, renameio.WithPermissions(0o666), renameio.WithExistingPermissions())
	if err != nil {
		return err
	}
	defer func() { _ = pending.Cleanup() }()
	if err := write(pending); err != nil {
		return err
	}
	return pending.CloseAtomicallyReplace()
}

// Text decodes a file's bytes as UTF-8, or as its byte order mark says.
func Text(data []byte) (string, error) {
	text, _, err := transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), data)
	return string(text), err
}
