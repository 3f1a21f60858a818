//go:build unix

package agentcli

import (
	"os/exec"
	"syscall"
)

// stopWithChildren also keeps the command from the terminal, which the UI is reading.
func stopWithChildren(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
}
