//go:build linux && peers

package peers

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/axcrew/axcrew/agentd/modeltest"
)

func TestAcpxCompletesATurnWithAPermissionRequest(t *testing.T) {
	t.Parallel()
	model := modeltest.Start(t, modeltest.Script(modeltest.Shell("echo hello > a"), modeltest.Say("It is written.")))
	home, dir := t.TempDir(), t.TempDir()
	must(t, os.WriteFile(filepath.Join(home, "config.yaml"), []byte(model.Config()), 0o600))
	self, err := os.Executable()
	must(t, err)
	cmd := exec.CommandContext(t.Context(), "acpx", "--agent", self+" acp", "--cwd", dir, "--approve-all", "--format", "json", "exec", "write a file")
	cmd.Env = append(os.Environ(), "PEERS_ROLE=ax", "HOME="+t.TempDir(), "AX_HOME="+home)
	out, err := cmd.CombinedOutput()
	written, _ := os.ReadFile(filepath.Join(dir, "a"))
	if err != nil || string(written) != "hello\n" || !strings.Contains(string(out), "session/request_permission") || !strings.Contains(string(out), "end_turn") {
		t.Errorf("%v, with the file %q:\n%s", err, written, out)
	}
}
