package local

import (
	"os/exec"
	"runtime"

	"golang.org/x/sys/unix"

	"github.com/axcrew/axcrew/agentd/internal/sandbox/local/guest"
)

// launch starts a guest, and passes it [guest.TimerSlack].
func launch(cmd *exec.Cmd) error {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	_ = unix.Prctl(unix.PR_SET_TIMERSLACK, guest.TimerSlack, 0, 0, 0)
	err := cmd.Start()
	_ = unix.Prctl(unix.PR_SET_TIMERSLACK, 0, 0, 0, 0) // Zero restores it.
	return err
}

// executable names this program even after an upgrade has replaced its file.
func executable() (string, error) { return "/proc/self/exe", nil }

func socketPair() ([2]int, error) {
	return unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
}

func pipe() (fds [2]int, err error) {
	err = unix.Pipe2(fds[:], unix.O_CLOEXEC)
	return fds, err
}

// pipeSize returns the most that a pipe or terminal can hold.
func pipeSize(fd uintptr) int {
	size, _ := unix.FcntlInt(fd, unix.F_GETPIPE_SZ, 0)
	return max(size, 128<<10)
}

func terminalDevice(master int) (int, error) {
	if err := unix.IoctlSetPointerInt(master, unix.TIOCSPTLCK, 0); err != nil {
		return -1, err
	}
	fd, _, errno := unix.Syscall(unix.SYS_IOCTL, uintptr(master), unix.TIOCGPTPEER, unix.O_RDWR|unix.O_NOCTTY|unix.O_CLOEXEC)
	if errno != 0 {
		return -1, errno
	}
	return int(fd), nil
}
