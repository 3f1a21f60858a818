package mcp

import (
	"os/exec"
	"strconv"
)

// killTogether has cancelling cmd end its children too: a package runner starts the server as one.
func killTogether(cmd *exec.Cmd) {
	cmd.Cancel = func() error { return exec.Command("taskkill", "/T", "/F", "/PID", strconv.Itoa(cmd.Process.Pid)).Run() }
}
