//go:build unix

package shell

import (
	"os/exec"
	"syscall"
)

// StopWithChildren has cancelling a command of the host end all that it started.
// It also keeps the command from the terminal, which the UI is reading.
func StopWithChildren(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
}
