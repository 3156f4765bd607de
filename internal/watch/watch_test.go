package watch

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"testing"
	"time"
)

func TestFileMovedIntoPlaceBeforeItIsFollowed(t *testing.T) {
	folder := t.TempDir()
	saved, path := filepath.Join(folder, "saved"), filepath.Join(folder, "value.h")
	if err := os.WriteFile(saved, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	w, err := New()
	if err != nil {
		t.Fatal(err)
	}
	defer w.Close()
	time.Sleep(20 * time.Millisecond) // file times come from a coarser clock
	if err := os.Rename(saved, path); err != nil {
		t.Fatal(err)
	}
	w.Read(path)
	ctx, cancel := context.WithTimeoutCause(t.Context(), time.Minute, errors.New("no change was seen"))
	defer cancel()
	if changed, err := w.Wait(ctx); changed != path {
		t.Errorf("got %q, %v", changed, err)
	}
}
