//go:build !windows

package awake

import (
	"bytes"
	"errors"
	"fmt"
	"os/exec"
	"runtime"
)

// hold runs cat under the system's inhibitor. That ends with its input, so a daemon that is killed leaves no hold behind.
func hold(released <-chan struct{}) error {
	cmd := exec.Command("systemd-inhibit", "--what=sleep", "--who=AXCrew", "--why=A task is running", "cat")
	if runtime.GOOS == "darwin" {
		cmd = exec.Command("caffeinate", "-i", "cat")
	}
	var said bytes.Buffer
	cmd.Stderr = &said
	input, err := cmd.StdinPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return err
	}
	<-released
	if err := errors.Join(input.Close(), cmd.Wait()); err != nil {
		return fmt.Errorf("%w: %s", err, bytes.TrimSpace(said.Bytes()))
	}
	return nil
}
