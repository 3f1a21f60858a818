//go:build linux && peers

package peers

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/spf13/cobra"

	"github.com/axcrew/axcrew/agentd/agentcli"
)

// TestMain runs the tests in a network that has only loopback, with none of the user's variables.
func TestMain(m *testing.M) {
	switch os.Getenv("PEERS_ROLE") {
	case "client":
		conformanceClient(os.Args[len(os.Args)-1])
	case "ax":
		ax := &cobra.Command{}
		ax.AddCommand(agentcli.Commands()...)
		exitIf(ax.Execute())
	case "tests":
		exitIf(exec.Command("ip", "link", "set", "lo", "up").Run())
		m.Run()
	default:
		modules, err := filepath.Abs("node_modules")
		exitIf(err)
		cmd := exec.Command("/proc/self/exe", os.Args[1:]...)
		cmd.Env = []string{"PEERS_ROLE=tests", "AWS_EC2_METADATA_DISABLED=true", "PATH=" + modules + "/.bin:" + modules + "/.node/bin:" + os.Getenv("PATH")}
		cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
		cmd.SysProcAttr = &syscall.SysProcAttr{
			Cloneflags:  syscall.CLONE_NEWUSER | syscall.CLONE_NEWNET,
			UidMappings: []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}},
			GidMappings: []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}},
		}
		exitIf(cmd.Run())
	}
}

func exitIf(err error) {
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// serve runs a program until the test ends, and waits until it listens on a port.
func serve(t *testing.T, port string, argv ...string) {
	cmd := exec.CommandContext(t.Context(), argv[0], argv[1:]...)
	cmd.Env = append(os.Environ(), "PORT="+port)
	must(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Wait() })
	for range 1200 {
		if conn, err := net.Dial("tcp", "127.0.0.1:"+port); err == nil {
			_ = conn.Close()
			return
		}
		time.Sleep(50 * time.Millisecond)
	}
	t.Fatalf("%s does not listen", argv)
}
