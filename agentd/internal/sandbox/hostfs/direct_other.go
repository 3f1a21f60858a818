//go:build !linux

package hostfs

import "os"

func (*FS) direct(string) *os.File { return nil }
