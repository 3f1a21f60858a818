// Package privatefile writes files that only their owner can read, and that a crash leaves whole.
package privatefile

import (
	"errors"
	"os"
	"path/filepath"
)

// Write replaces the file at path, and creates its folder, so that only
// their owner can read them. After a crash the file has its old or its new content.
func Write(path string, data []byte) error {
	dir := filepath.Dir(path)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	f, err := os.CreateTemp(dir, "."+filepath.Base(path)+"-*")
	if err != nil {
		return err
	}
	defer os.Remove(f.Name())
	_, err = f.Write(data)
	if err := errors.Join(err, f.Sync(), f.Close()); err != nil {
		return err
	}
	if err := os.Rename(f.Name(), path); err != nil {
		return err
	}
	if d, err := os.Open(dir); err == nil {
		_ = d.Sync() // Windows cannot flush a folder.
		return d.Close()
	}
	return nil
}

// LoadOrCreate reads a private file, which create fills the first time.
func LoadOrCreate(path string, create func() ([]byte, error)) ([]byte, error) {
	data, err := os.ReadFile(path)
	if !errors.Is(err, os.ErrNotExist) {
		return data, err
	}
	if data, err = create(); err != nil {
		return nil, err
	}
	return data, Write(path, data)
}
