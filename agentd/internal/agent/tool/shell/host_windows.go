package shell

import (
	"os/exec"
	"strconv"
)

// StopWithChildren has cancelling a command of the host end all that it started.
func StopWithChildren(cmd *exec.Cmd) {
	cmd.Cancel = func() error { return exec.Command("taskkill", "/T", "/F", "/PID", strconv.Itoa(cmd.Process.Pid)).Run() }
}
