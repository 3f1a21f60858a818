//go:build linux

package e2e_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/axcrew/axcrew/e2e/internal/crewtest"
	"github.com/axcrew/axcrew/proto"
)

// The test plays systemd's part: it starts the daemon with only what the unit gives it.
func TestInstalledServiceFindsTheUsersToolsAndKey(t *testing.T) {
	t.Parallel()
	crew := crewtest.Start(t)
	laptop := crew.Pair("laptop", "")
	crewtest.Must(t, os.Chmod(laptop.Write("my 100% bin/systemctl", "#!/bin/sh\necho \"$@\" >> \"$HOME/calls\""), 0o755))
	crewtest.Must(t, os.Chmod(laptop.Write("my 100% bin/my-tool", "#!/bin/sh\necho found"), 0o755))
	laptop.Env = append(laptop.Env, "PATH="+filepath.Join(laptop.Home, "my 100% bin")+":"+os.Getenv("PATH"), "DEEPSEEK_API_KEY=made-up-key")
	laptop.StartWithInput("", "ax", "crew", "install").Expect(0, "Not stored")
	crewtest.Equal(t, len(crewtest.FilesWith(t, laptop.Home, "made-up-key")), 0)
	laptop.StartWithInput("y\n", "ax", "crew", "install").Expect(0, "Installed")
	crewtest.Equal(t, strings.Join(crewtest.FilesWith(t, laptop.Home, "made-up-key"), " "), filepath.Join(laptop.Home, ".ax/auth.json"))

	unit, err := os.ReadFile(filepath.Join(laptop.Home, ".config/systemd/user/ax-crew.service"))
	crewtest.Must(t, err)
	crewtest.Contains(t, string(unit), `ExecStart="`+crewtest.Program("ax")+`" crew connect`, "Delegate=yes", "my 100%% bin")
	laptop.Env = []string{"HOME=" + laptop.Home}
	for _, line := range regexp.MustCompile(`Environment="(.*)"`).FindAllStringSubmatch(string(unit), -1) {
		laptop.Env = append(laptop.Env, strings.ReplaceAll(line[1], "%%", "%"))
	}
	laptop.Connect()
	run := crew.Submit("- {name: a, run: my-tool}")
	run.Expect(proto.RunCompleted)
	crewtest.Contains(t, run.Logs("a")+crew.Axcrew("get", "devices", "-o", "json"), "found", "deepseek/")

	laptop.Run("ax", "crew", "uninstall")
	laptop.Start("ax", "crew", "uninstall").Expect(1, "no service is installed")
	calls, _ := os.ReadFile(filepath.Join(laptop.Home, "calls"))
	crewtest.Contains(t, string(calls), "--user enable ax-crew", "--user restart ax-crew", "--user disable --now ax-crew")
}
