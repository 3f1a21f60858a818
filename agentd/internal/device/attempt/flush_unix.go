//go:build unix

package attempt

import "golang.org/x/sys/unix"

func flushDisks() { unix.Sync() }
