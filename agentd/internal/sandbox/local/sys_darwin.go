package local

import (
	"fmt"
	"os"
	"os/exec"
	"syscall"

	"golang.org/x/sys/unix"
)

func launch(cmd *exec.Cmd) error { return cmd.Start() }

func executable() (string, error) { return os.Executable() }

func socketPair() ([2]int, error) {
	return uninherited(func() ([2]int, error) { return unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM, 0) })
}

func pipe() ([2]int, error) {
	return uninherited(func() (fds [2]int, err error) {
		err = unix.Pipe(fds[:])
		return fds, err
	})
}

// uninherited keeps a pair of new files from any process that starts meanwhile.
func uninherited(open func() ([2]int, error)) ([2]int, error) {
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	fds, err := open()
	if err == nil {
		unix.CloseOnExec(fds[0])
		unix.CloseOnExec(fds[1])
	}
	return fds, err
}

// pipeSize returns the most that a pipe or terminal can hold.
func pipeSize(uintptr) int { return 128 << 10 }

func terminalDevice(master int) (int, error) {
	for _, request := range []uint{unix.TIOCPTYGRANT, unix.TIOCPTYUNLK} {
		if err := unix.IoctlSetInt(master, request, 0); err != nil {
			return -1, err
		}
	}
	var stat unix.Stat_t
	if err := unix.Fstat(master, &stat); err != nil {
		return -1, err
	}
	return unix.Open(fmt.Sprintf("/dev/ttys%03d", unix.Minor(uint64(stat.Rdev))), unix.O_RDWR|unix.O_NOCTTY|unix.O_CLOEXEC, 0)
}
