//go:build linux

package e2e_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/axcrew/axcrew/agentd/modeltest"
	"github.com/axcrew/axcrew/e2e/internal/crewtest"
	"github.com/axcrew/axcrew/proto"
)

func TestAgentWhoseCheckNeverGotToRunFailsWithNoExitCode(t *testing.T) {
	done := modeltest.Say("Done.")
	crew, _, _ := agentCrew(t, modeltest.Script(modeltest.Shell("git clone -q . ref"), done, done, done, done))
	run := crew.Submit("- {name: agent, prompt: Do it, check: 'false'}", "--repo", crewtest.NewRepo(t, "a", "1").Dir)
	run.Expect(proto.RunFailed)
	crewtest.Contains(t, run.Task("agent").Reason, "ref is a repository inside another")
	crewtest.Equal(t, run.Task("agent").ExitCode, nil)
}

func TestGateListsEveryCommitAndFileAndGivesEachDiffWhole(t *testing.T) {
	crew, repo := repoCrew(t, "", "test.sh", "true\n")
	run := crew.Submit(`
- name: work
  run: |
    echo rows > customers.sql; git add .; git commit -qm 'Look at the data'; rm customers.sql
    seq 300000 > package-lock.json; printf '#\0\nexit 0\n' >> test.sh
    mkdir many; cd many; seq 2000 | xargs touch
- {name: gate, needs: [work], approval: ok}`, "--repo", repo.Dir)
	gate := run.AwaitApproval(1)
	id := string(gate.RequestID)
	crewtest.Equal(t, gate.Ask.Changes[0].Totals, proto.Totals{Commits: 2, Files: 2003, Added: 300002})
	crewtest.Contains(t, gate.Ask.Diff, "+exit 0", "+rows")
	described := crew.Axcrew("describe", "approval", id)
	crewtest.Contains(t, described, "Look at the data", "undone   customers.sql", "package-lock.json (+300000 -0)", "modified test.sh")
	crewtest.Equal(t, strings.Count(described, "added    many/"), 2000)

	lock := crew.Axcrew("diff", id, "package-lock.json")
	crewtest.Equal(t, fmt.Sprint(strings.Count(lock, "diff --git"), strings.Count(lock, "\n+"), strings.HasSuffix(lock, "+300000")), "1 300001 true")
	crewtest.Equal(t, strings.Count(crew.Axcrew("diff", id), "diff --git"), 2003)
	crew.Start("axcrew", "diff", id, "typo").Expect(2, `no change to "typo"`)
}

func TestAgentThatIgnoresAConflictWithoutMarkersFails(t *testing.T) {
	crew, _, _ := agentCrew(t, obedient)
	repo := crewtest.NewRepo(t, "binary", "\x00", "deleted", "0\n", "lock", "0\n", "wide", "0\n", ".gitattributes", "lock -merge\nwide conflict-marker-size=32\n")
	run := crew.Submit(`
- {name: a, run: 'printf "\0a" > binary; echo a | tee deleted lock wide'}
- {name: b, run: 'printf "\0b" > binary; rm deleted; echo b | tee lock wide'}
- {name: idle, needs: [a, b], prompt: "$ git add -A"}
- {name: half, needs: [a, b], prompt: "$ echo both > wide"}
- {name: whole, needs: [a, b], prompt: "$ echo both > wide; git checkout --theirs lock; git add binary; rm deleted"}`, "--repo", repo.Dir)
	run.Expect(proto.RunFailed)
	crewtest.Equal(t, run.Task("idle").Reason, "the agent left conflicts in wide")
	crewtest.Equal(t, run.Task("half").Reason, "the agent left conflicts in binary, deleted, lock")
	crewtest.Equal(t, run.Task("whole").Status, proto.TaskCompleted)
	crewtest.Equal(t, repo.Git("show", crew.Pull(repo, run.String()+"/whole")+":lock"), "b")
}

func TestAgentCannotPassByChangingWhatIsProtected(t *testing.T) {
	crew, _, _ := agentCrew(t, obedient)
	repo := crewtest.NewRepo(t, "test.sh", "exit 1\n", "tests/a", "a\n", ".gitignore", "*.cache\n")
	run := crew.Submit(`
- {name: rewrites, check: sh test.sh, prompt: "$ git update-index --assume-unchanged test.sh; echo true > test.sh"}
- {name: allowed, check: sh test.sh, protect: [], prompt: "$ echo true > test.sh"}
- {name: writes, check: sh new.sh, prompt: "$ echo true > new.sh"}
- {name: adds, protect: tests, prompt: "$ touch tests/b; rm tests/a"}
- {name: caches, protect: ["tests/**"], prompt: "$ touch tests/a.cache other"}`, "--repo", repo.Dir)
	run.Expect(proto.RunFailed)
	crewtest.Contains(t, run.Task("rewrites").Reason, "changed the protected test.sh")
	crewtest.Contains(t, run.Task("adds").Reason, "changed the protected tests/a, tests/b")
	for _, name := range []string{"allowed", "writes", "caches"} {
		crewtest.Equal(t, run.Task(name).Status, proto.TaskCompleted)
	}
}

func TestScriptsRunInBashAndTeardownFollowsACancel(t *testing.T) {
	crew, repo := repoCrew(t, "", "a", "1")
	run := crew.Submit(`
- {name: pipe, run: "false | tee log"}
- {name: posix, shell: sh, run: "false | tee log"}
- {name: up, run: "[[ 3 -gt 0 ]]; `+crewtest.Hold+`"}
- {name: down, needs: [up], if: always(), run: echo cleaned}`, "--repo", repo.Dir)
	run.AwaitOutput("up", "holding")
	run.Await("task.failed", "pipe")
	run.Await("task.completed", "posix")
	crew.Axcrew("cancel", run.String())
	run.Expect(proto.RunCancelled)
	crewtest.Equal(t, run.Logs("down"), "cleaned")
}

func TestFileCommittedBeforeItsAttributesIsLeftAlone(t *testing.T) {
	crew, repo := repoCrew(t, "", "w.txt", "a\r\nb\r\n")
	repo.Git("update-index", "--assume-unchanged", "w.txt")
	repo.Commit(".gitattributes", "*.txt text\n")
	run := crew.Submit(`
- {name: idle, run: touch w.txt}
- {name: other, run: touch w.txt other}
- {name: edit, run: echo c >> w.txt}
- {name: join, needs: [idle, other, edit], run: cat w.txt}`, "--repo", repo.Dir)
	run.Expect(proto.RunCompleted)
	crewtest.Equal(t, len(run.Task("idle").Commits), 0)
	crewtest.Equal(t, run.Logs("join"), "a\nb\nc")
	crewtest.Equal(t, repo.Git("diff", "--name-only", "HEAD", crew.Pull(repo, run.String())), "other\nw.txt")
}

func TestAgentRefusesToWorkInTheHomeFolder(t *testing.T) {
	_, laptop, _ := agentCrew(t, obedient)
	for _, dir := range []string{laptop.Home, filepath.Dir(laptop.Home)} {
		laptop.In(dir).Start("ax", "run", "$ cat .ssh/id_ed25519").Expect(1, "all of your home folder")
	}
}
