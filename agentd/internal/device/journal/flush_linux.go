package journal

import (
	"os"
	"syscall"
)

// flushData leaves out the file's times, which would cost a second write.
func flushData(file *os.File) error { return syscall.Fdatasync(int(file.Fd())) }
