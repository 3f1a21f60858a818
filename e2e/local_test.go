//go:build linux

package e2e_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/axcrew/axcrew/e2e/internal/crewtest"
)

// localRuns starts one-task runs with --local, on one machine and repository.
type localRuns struct {
	*crewtest.Machine
	t    *testing.T
	repo crewtest.Repo
	tmp  string
}

func newLocalRuns(t *testing.T, m *crewtest.Machine) localRuns {
	l := localRuns{m, t, crewtest.NewRepo(t, "a", "1\n"), t.TempDir()}
	m.Env = append(m.Env, "TMPDIR="+l.tmp)
	return l
}

func (l localRuns) start(script string) *crewtest.Process {
	workflow := crewtest.Workflow("- name: t\n  setup: {run: echo setting up}\n  run: " + script)
	return l.StartWithInput(workflow, "axcrew", "run", "--local", "--repo", l.repo.Dir, "-")
}

// build adds to the build cache and the checkout, and returns what it printed: "built" is in that if the cache was warm.
func (l localRuns) build(said ...string) string {
	l.t.Helper()
	p := l.start(`mkdir -p $GOCACHE; ls $GOCACHE; touch $GOCACHE/built; echo 2 > a; test ! -e ` + filepath.Join(l.Home, ".ax/local/cache"))
	p.Expect(0, append(said, "Pulled run_")...)
	return strings.TrimSpace(p.Stdout.String())
}

const coldBuild, warmBuild = "t | setting up", "t | built"

func TestLocalRunsKeepACache(t *testing.T) {
	t.Parallel()
	l := newLocalRuns(t, crewtest.NewMachine(t))
	crewtest.Equal(t, l.build(), coldBuild)
	crewtest.Equal(t, l.build(), warmBuild)

	status := l.Start("ax", "crew", "status")
	status.Expect(1, "not paired")
	crewtest.Contains(t, strings.Join(strings.Fields(status.Stdout.String()), " "), "--local runs", "repositories 1 ", "build caches 1 ", "setups 1 ")
	l.Start("ax", "crew", "clear").Expect(0, "left 0 B")
	crewtest.Equal(t, l.build(), coldBuild)
}

func TestLocalRunsShareAMachineWithEachOtherAndADevice(t *testing.T) {
	t.Parallel()
	laptop := crewtest.Start(t).Join("laptop", "")
	l := newLocalRuns(t, laptop.Machine)
	crewtest.Equal(t, l.build(), coldBuild)

	first := l.start("echo precious > a; echo working; sleep 600")
	first.AwaitSaid("t | working")
	crewtest.Equal(t, l.build("another run is using it"), coldBuild)

	first.Kill()
	crewtest.Equal(t, l.build("keeping a workspace"), warmBuild)
	kept, _ := filepath.Glob(filepath.Join(l.Home, ".ax/local/work/*/workspace"))
	crewtest.Equal(t, len(kept), 1)
	crewtest.Equal(t, read(t, kept[0], "a"), "precious\n")
	crewtest.Contains(t, l.Run("ax", "crew", "status"), "Daemon:   running", "--local runs")
}

func TestKilledLocalRunHandsOnItsWorkWhenItIsReopened(t *testing.T) {
	t.Parallel()
	l := newLocalRuns(t, crewtest.NewMachine(t))
	killed := l.start("echo precious > a; echo working; sleep 600")
	killed.AwaitSaid("t | working")
	killed.Kill()

	homes, err := os.ReadDir(l.tmp)
	crewtest.Must(t, err)
	l.Env = append(l.Env, "AXCREW_HOME="+filepath.Join(l.tmp, homes[0].Name()))
	l.Start("axcrew", "up", "--local", "--listen", "127.0.0.1:0").AwaitSaid("Give it a task")
	l.Start("axcrew", "wait", "last").Expect(1)
	crewtest.Equal(t, l.repo.Git("show", l.In(l.repo.Dir).Run("axcrew", "pull", "last/t")+":a"), "precious")
}
