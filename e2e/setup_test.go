//go:build linux

package e2e_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/axcrew/axcrew/agentd/modeltest"
	"github.com/axcrew/axcrew/e2e/internal/crewtest"
	"github.com/axcrew/axcrew/proto"
)

func TestSetupRunsOnceForAKeyAndDoesNotTravel(t *testing.T) {
	t.Parallel()
	var installs atomic.Int32
	mirror := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		installs.Add(1)
		fmt.Fprintf(w, "%040d\trefs/tags/v1\n", 1)
	}))
	defer mirror.Close()
	crew, address := crewtest.Start(t), mirror.Listener.Addr().String()
	crew.Join("laptop", fmt.Sprintf("crew: {egress: [%q], allowUnsandboxed: true}", address))
	repo := crewtest.NewRepo(t, "lock", "1\n", "src/main", "old\n")
	for _, box := range []string{"default", "none"} { // on an overlay, and on copies
		installs.Store(0)
		run := crew.Submit(fmt.Sprintf(`
- name: a
  matrix: {n: [1, 2, 3]}
  sandbox: %[1]s
  setup: &setup
    run: git ls-remote $MIRROR >/dev/null; git status -s; mkdir deps venv; echo '*' > venv/.gitignore; cp lock deps/lib; echo x > deps/gone; echo x > src/made; echo spoilt > src/main; [ %[1]s = none ] || cp lock ~/tool
    key: [lock]
    egress: [%[2]q]
    env: {MIRROR: %[3]s}
  run: |
    echo "seen=$(cat deps/lib deps/gone src/main | xargs) ${MIRROR:-unset}" >> $AX_OUTPUT
    [ %[1]s = none ] || { cmp lock ~/tool; echo 9 > ~/tool; if git ls-remote %[3]s; then exit 1; fi; }
    rm deps/gone; touch venv/junk; echo 2 > lock; echo mine > src/made
- name: b
  needs: [a]
  sandbox: %[1]s
  setup: *setup
  run: echo "seen=$(cat deps/lib src/made | xargs) $(git ls-files | xargs)" >> $AX_OUTPUT`, box, address, mirror.URL), "--repo", repo.Dir)
		run.Expect(proto.RunCompleted)
		for _, name := range []string{"a-1", "a-2", "a-3"} {
			crewtest.Equal(t, run.Task(name).Outputs["seen"], "1 x old unset")
		}
		crewtest.Equal(t, run.Task("b").Outputs["seen"], "2 mine lock src/made src/main")
		crewtest.Equal(t, installs.Load(), 2*2) // git asks for the refs, and for HEAD
	}
}

func TestSetupThatFailsOrLeavesASecretIsNotKept(t *testing.T) {
	t.Parallel()
	crew := crewtest.Start(t)
	laptop := crew.Pair("laptop", "")
	const token = "npm-4f9a0c7e21d8b356"
	laptop.StartWithInput(token, "ax", "secret", "set", "npm", "token").Expect(0)
	laptop.Connect()
	run := crew.Submit(`
- {name: fails, setup: "touch half; exit 3", run: echo started}
- name: leaks
  setup: {run: "echo token=$TOKEN > ~/.npmrc", env: &env [{name: TOKEN, valueFrom: {secretKeyRef: {name: npm, key: token}}}]}
  run: echo started
- name: tidy
  setup: {run: 'echo ${#TOKEN} > ~/length', env: *env}
  run: echo "seen=$(cat ~/length) ${TOKEN:-unset}" >> $AX_OUTPUT`)
	run.Expect(proto.RunFailed)
	crewtest.Contains(t, run.Task("fails").Reason, "its setup failed: exit code 3")
	crewtest.Contains(t, run.Task("leaks").Reason, "the secret npm/token in home/.npmrc")
	crewtest.Equal(t, strings.Contains(run.Logs("fails")+run.Logs("leaks"), "started"), false)
	crewtest.Equal(t, run.Task("tidy").Outputs["seen"], "20 unset")
	kept, err := filepath.Glob(filepath.Join(laptop.Home, ".ax/crew/cache/setup-*"))
	crewtest.Must(t, err)
	crewtest.Equal(t, len(kept), 1)
}

func TestInitWritesWorkflowsThatRunAndTheirCacheCanBeCleared(t *testing.T) {
	t.Parallel()
	crew := crewtest.Start(t)
	laptop := crew.Join("laptop", "crew: {cacheSize: 1GiB}")
	repo := crewtest.NewRepo(t, "go.mod", "module example.com/empty\n", ".ax/workflows/do.yml", "mine")
	crew.In(repo.Dir).Start("axcrew", "init").Expect(0, "do.yml as it is", "ci.yaml")
	ci := filepath.Join(repo.Dir, ".ax/workflows/ci.yaml")
	text, err := os.ReadFile(ci)
	crewtest.Must(t, err)
	quick := crew.Write("ci.yaml", strings.Replace(string(text), "go test ./...", "go list -m", 1)) // a test would build the standard library
	run := crew.SubmitFile(quick, "--repo", repo.Dir)
	run.Expect(proto.RunCompleted)
	crewtest.Contains(t, run.Logs("test"), "example.com/empty")

	held := func() string { return strings.Join(strings.Fields(laptop.Run("ax", "crew", "status")), " ") }
	crewtest.Contains(t, held(), "of 1.0 GiB", "repositories 1", "setups 1", "images 0")
	busy := crew.Submit(`- {name: a, setup: touch made, run: echo up; sleep 300}`)
	busy.AwaitOutput("a", "up")
	laptop.Start("ax", "crew", "clear").Expect(0, "Freed")
	crewtest.Contains(t, held(), "repositories 0", "setups 1")
}

func TestLeastRecentlyUsedSetupMakesRoom(t *testing.T) {
	t.Parallel()
	crew := crewtest.Start(t)
	laptop := crew.Join("laptop", "crew: {cacheSize: 3MiB}")
	for _, name := range []string{"old", "new"} {
		crew.Submit(`- {name: a, setup: head -c 2000000 /dev/urandom > ` + name + `, run: "true"}`).Expect(proto.RunCompleted)
	}
	crewtest.Eventually(t, func() bool {
		files, _ := filepath.Glob(filepath.Join(laptop.Home, ".ax/crew/cache/setup-*/workspace/*"))
		return len(files) == 1 && filepath.Base(files[0]) == "new"
	})
}

func TestSetupWithoutAKeyFollowsTheLockFile(t *testing.T) {
	t.Parallel()
	crew := crewtest.Start(t)
	crew.Join("laptop", "")
	repo := crewtest.NewRepo(t, "a", "1")
	for _, version := range []string{"old", "new"} {
		repo.Commit("package-lock.json", version)
		run := crew.Submit(`- {name: a, setup: cp package-lock.json installed, run: cat installed}`, "--repo", repo.Dir)
		run.Expect(proto.RunCompleted)
		crewtest.Equal(t, run.Logs("a"), version)
	}
}

func TestToolsDoNotNoticeWhereTheFilesComeFrom(t *testing.T) {
	t.Parallel()
	crew := crewtest.Start(t)
	crew.Join("laptop", "")
	repo := crewtest.NewRepo(t, ".gitignore", "deps\n", "src/a", "1\n")
	run := crew.Submit(fmt.Sprintf(`
- {name: first, run: "true"}
- name: tools
  needs: [first]
  setup: mkdir -p deps/lib; echo old | tee deps/watched > deps/lib/f
  run: |
    test -z "$(git status -s)"
    echo 2 > src/a; git stash -q; grep -q 1 src/a; git stash pop -q; grep -q 2 src/a
    git mv src moved; ln moved/a hard; ln deps/lib/f deps/hard; echo new > deps/hard; grep -q new deps/lib/f
    mv deps/lib deps/other; test ! -e deps/lib
    for watched in deps/watched deps; do
      perl -e 'my $fd = syscall(%d, 0); syscall(%d, $fd, $ARGV[0], %d) > 0 or die $!; system "echo more >> deps/watched";
        alarm 60; syscall(%d, $fd, my $event = " " x 4096, 4096) > 0 or die $!' $watched
    done`, unix.SYS_INOTIFY_INIT1, unix.SYS_INOTIFY_ADD_WATCH, unix.IN_MODIFY, unix.SYS_READ), "--repo", repo.Dir)
	run.Expect(proto.RunCompleted)
	crewtest.Equal(t, repo.Git("ls-tree", "-r", "--name-only", crew.Pull(repo, run.String())), ".gitignore\nhard\nmoved/a")
}

func TestAgentsFileToolsSeeWhatSetupLeft(t *testing.T) {
	crew, _, _ := agentCrew(t, modeltest.Script(
		modeltest.Call("patch", `{"edits": [{"path": "deps/lib", "old": "old", "new": "new"}, {"path": "work", "new": "done"}]}`), modeltest.Say("Done.")))
	repo := crewtest.NewRepo(t, ".gitignore", "deps\n")
	run := crew.Submit(`- {name: a, prompt: Go, setup: "mkdir deps; echo old > deps/lib", check: "grep new deps/lib", permissions: {write: allow}}`, "--repo", repo.Dir)
	run.Expect(proto.RunCompleted)
	crewtest.Equal(t, repo.Git("diff", "--name-only", "HEAD", crew.Pull(repo, run.String())), "work")
}
