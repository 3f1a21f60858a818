//go:build linux

package e2e_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/axcrew/axcrew/e2e/internal/crewtest"
)

func TestDiffShowsAWholeRunAsGitCanApplyIt(t *testing.T) {
	t.Parallel()
	crew, repo := crewtest.Start(t), crewtest.NewRepo(t, "a", "old\n")
	in := crew.In(repo.Dir)
	in.Run("axcrew", "run", "--detach", "--repo", ".", crew.File("- {name: left, run: echo left >> a}\n- {name: right, run: echo right > b}"))
	in.Start("axcrew", "diff", "last").Expect(1, "is still running", "axcrew get approvals")
	crew.Join("laptop", "")
	crew.Axcrew("wait", "last")
	crewtest.Equal(t, sh(t, crew.Machine, repo, "axcrew diff last | git apply && cat a b"), "old\nleft\nright")
	in.Start("axcrew", "diff", "last", "--attempt", "1").Expect(2, "--attempt needs a task")

	in.Run("axcrew", "run", "--repo", ".", crew.File("- {name: idle, run: 'true'}"))
	crewtest.Equal(t, in.Run("axcrew", "diff", "last"), "")
}

func TestRunningARepositorysWorkflowSaysWhatWasLeftOut(t *testing.T) {
	t.Parallel()
	crew := crewtest.Start(t)
	repo := crewtest.NewRepo(t, ".ax/workflows/ci.yml", crewtest.Workflow("- {name: test, run: 'true'}"), ".ax/workflows/notes.txt", "")
	in := crew.In(repo.Dir)
	in.Start("axcrew", "run", "cj").Expect(2, "own workflows are: ci\n")
	in.Start("axcrew", "run", "--local", "cj").Expect(2, "own workflows are: ci\n")
	in.Start("axcrew", "run", "--detach", "ci").Expect(0, "add: --repo .")

	sh(t, crew.Machine, repo, "touch new")
	sent := in.Start("axcrew", "run", "--detach", "ci", "--repo", ".")
	sent.Expect(0, "stay behind: new", "--untracked")
	crewtest.Equal(t, strings.Contains(sent.Stderr.String(), "--repo"), false)
}

func TestInitWritesNothingOutsideARepository(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	crewtest.NewMachine(t).In(dir).Start("axcrew", "init").Expect(2, "`git init`")
	_, err := os.Stat(filepath.Join(dir, ".ax"))
	crewtest.Equal(t, os.IsNotExist(err), true)
}

func TestADeviceThatTakesNoAgentSaysWhy(t *testing.T) {
	t.Parallel()
	crew := crewtest.Start(t)
	laptop := crew.Pair("laptop", "")
	crewtest.Contains(t, crew.Axcrew("status"), "1 unreachable", "ax crew connect")
	daemon := laptop.Start("ax", "crew", "connect")
	daemon.AwaitSaid("msg=connected")
	crewtest.Contains(t, crew.Axcrew("describe", "device", "laptop"), "none. `ax doctor` there")
	diagnose(t, laptop.Machine, 0, "ok    gateway")

	laptop.Write(".ax/config.yaml", shellAgent(t).Config())
	laptop.Start("ax", "crew", "connect").Expect(1, "already running")
	diagnose(t, laptop.Machine, 0, "ok    model", "note  gateway", "Restart `ax crew connect`")
	crewtest.Contains(t, laptop.Run("ax", "crew", "status"), "config.yaml has changed")

	daemon.Signal(os.Interrupt)
	daemon.Wait()
	laptop.Start("ax", "crew", "connect").AwaitSaid("msg=connected")
	diagnose(t, laptop.Machine, 0, "ok    gateway")
}

func TestAMistakeInLoggingInNamesTheNextStep(t *testing.T) {
	t.Parallel()
	crew := crewtest.Start(t)
	crew.Start("ax", "auth", "login").Expect(2, "ax auth login anthropic", "ollama")
	crew.Start("ax", "auth", "login", "antropic").Expect(2, `Did you mean "anthropic"?`)
	crew.StartWithInput("", "ax", "auth", "login", "ollama").Expect(2, "model: {provider: ollama, name: MODEL}")
	crew.StartShell("", "AXCREW_TOKEN=wrong axcrew status").Expect(4, "AXCREW_TOKEN is set")
}
