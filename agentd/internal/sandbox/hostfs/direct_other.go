//go:build !linux

package hostfs

import (
	"os"
	"path/filepath"
)

func (*FS) direct(string) *os.File { return nil }

// EvalSymlinks is [filepath.EvalSymlinks].
func EvalSymlinks(name string) (string, error) { return filepath.EvalSymlinks(name) }
