//go:build unix

package hostfs

import "golang.org/x/sys/unix"

// Flush puts all that has been written on the disks, where the system can.
func Flush() { unix.Sync() }
