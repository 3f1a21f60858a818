//go:build !linux

package journal

import "os"

func flushData(file *os.File) error { return file.Sync() }
