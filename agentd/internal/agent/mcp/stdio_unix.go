//go:build unix

package mcp

import (
	"os/exec"
	"syscall"
)

// killTogether has cancelling cmd end its children too: a package runner starts the server as one.
func killTogether(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
}
