//go:build linux && long

package agents

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/axcrew/axcrew/e2e/internal/crewtest"
)

// TestMain runs the tests in a network that has only loopback, which takes root.
func TestMain(m *testing.M) {
	if os.Getenv("AGENTS_NETWORK") != "" {
		exitIf(exec.Command("ip", "link", "set", "lo", "up").Run())
		crewtest.Main(m)
		return
	}
	here, err := os.Getwd()
	exitIf(err)
	// A sandbox shows the folders on the PATH, and the programs are links into the second.
	path := []string{here + "/node_modules/.bin", here + "/node_modules", filepath.Join(here, "../../agentd/internal/peers/node_modules/.node/bin"), os.Getenv("PATH")}
	cmd := exec.Command("/proc/self/exe", os.Args[1:]...)
	cmd.Env = append(os.Environ(), "AGENTS_NETWORK=own", "PATH="+strings.Join(path, ":"))
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	cmd.SysProcAttr = &syscall.SysProcAttr{Cloneflags: syscall.CLONE_NEWNET}
	exitIf(cmd.Run())
}

func exitIf(err error) {
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}
