//go:build linux && wine

// Package systems runs the programs that are built for other systems. `task test:windows` and `task test:arm64` start it.
package systems

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/axcrew/axcrew/agentd/modeltest"
	"github.com/axcrew/axcrew/e2e/internal/crewtest"
)

// TestWindows has no Git for Windows, so it has no bash and no repository.
func TestWindows(t *testing.T) {
	crewtest.Timeout = 5 * time.Minute
	m := crewtest.NewMachine(t)
	build := exec.Command("go", "build", "-ldflags=-w", "-o", m.Home+"/", "../../agentd/cmd/ax", "../../crewd/cmd/axcrew")
	build.Env, build.Stderr = append(os.Environ(), "GOOS=windows"), t.Output()
	crewtest.Must(t, build.Run())
	m.Via = []string{"unshare", "--root", os.Getenv("WINE_ROOT"), "--wd", m.Home, "/usr/lib/wine/wine64"}
	m.Env = append(m.Env, "LANG=C.UTF-8", "WINEDEBUG=-all", "WINEDLLOVERRIDES=mscoree,mshtml=", "USER=tester")
	run := func(program string, args ...string) string {
		t.Helper()
		p := m.StartInstalled(program, args...)
		p.Expect(0)
		return strings.TrimSpace(p.Stdout.String())
	}
	submit := func(tasks string) *crewtest.Process {
		m.Write("flow.yaml", strings.ReplaceAll(crewtest.Workflow(tasks)+"  defaults: {sandbox: none}\n", "\n", "\r\n"))
		return m.StartInstalled("axcrew.exe", "run", "flow.yaml")
	}
	t.Cleanup(func() { // Wine's server writes to the home as it ends.
		wait := exec.Command("unshare", "--root", os.Getenv("WINE_ROOT"), "/usr/lib/wine/wineserver64", "--wait")
		wait.Env = m.Env
		crewtest.Must(t, wait.Run())
	})
	run("wineboot", "--init")
	model := modeltest.Start(t, modeltest.Script(
		modeltest.Write("dir/note.txt", "one\r\ntwo\r\n"), modeltest.Read("DIR/Note.txt"), modeltest.Read("../outside"), modeltest.Say("noted")))
	m.Write(".wine/drive_c/users/tester/.ax/config.yaml", model.Config()+crewtest.Unsandboxed)

	gateway := m.StartInstalled("axcrew.exe", "up", "--listen", "127.0.0.1:8765")
	gateway.AwaitSaid("The gateway is up")
	m.StartInstalled("ax.exe", "crew", "pair", run("axcrew.exe", "invite"), "--name", "laptop").Expect(0, "unconfined", "WSL 2")
	m.StartInstalled("ax.exe", "crew", "connect").AwaitSaid("msg=connected")
	crewtest.Contains(t, run("ax.exe", "doctor", "--report"), "windows/amd64", "none is offered", "Git for Windows")

	t.Log("a command's artifacts reach the next, and the gateway outlasts a crash")
	submit(`- {name: a, command: [cmd, /c, "mkdir out && echo made> out\\file.txt"], artifacts: [out/*]}
- {name: b, needs: a, command: [cmd, /c, "dir /s /b %AX_ARTIFACTS% | findstr file.txt"]}`).Expect(0)
	gateway.Kill()
	m.StartInstalled("axcrew.exe", "up", "--listen", "127.0.0.1:8765").AwaitSaid("The gateway is up")
	crewtest.Contains(t, run("axcrew.exe", "get", "runs"), "completed")

	t.Log("a script says what it lacks")
	submit(`- {name: a, run: "echo hello"}`).Expect(1, "Git for Windows")

	t.Log("a timeout ends what the task has started")
	held := submit(`- {name: a, timeout: 20s, command: [cmd, /c, "start /b ping -n 900 127.0.0.1 & ping -n 900 127.0.0.1"]}`)
	pings := func() int { return strings.Count(strings.ToLower(run("tasklist")), "ping.exe") }
	crewtest.Eventually(t, func() bool { return pings() == 2 })
	held.Expect(1)
	crewtest.Equal(t, pings(), 0)

	t.Log("the agent's file tools work in a task, and in a folder")
	check := func() {
		t.Helper()
		requests := model.Requests()
		crewtest.Contains(t, requests[len(requests)-2].Last(), "one", "two")
		crewtest.Contains(t, requests[len(requests)-1].Last(), "outside the workspace")
	}
	submit(`- {name: a, prompt: Take a note.}`).Expect(0)
	check()
	m.Via[4] = filepath.Dir(m.Write("project/README", ""))
	crewtest.Contains(t, run("../ax.exe", "run", "--no-sandbox", "--allow=write", "Take a note."), "noted")
	check()
	note, err := os.ReadFile(filepath.Join(m.Via[4], "dir/note.txt"))
	crewtest.Must(t, err)
	crewtest.Equal(t, string(note), "one\r\ntwo\r\n")
}
