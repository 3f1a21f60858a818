package layer

import "golang.org/x/sys/unix"

// opaque reports whether a folder was deleted and made again, and so hides those below it.
func opaque(dir string) bool {
	var value [1]byte
	n, err := unix.Lgetxattr(dir, "user.overlay.opaque", value[:])
	return err == nil && n == 1 && value[0] == 'y'
}
