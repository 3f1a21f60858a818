//go:build linux

package e2e_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/axcrew/axcrew/agentd/modeltest"
	"github.com/axcrew/axcrew/e2e/internal/crewtest"
	"github.com/axcrew/axcrew/proto"
)

// repoCrew returns a crew with two devices, and a repository with the given files.
func repoCrew(t *testing.T, config string, files ...string) (*crewtest.Crew, crewtest.Repo) {
	t.Parallel()
	crew := crewtest.Start(t)
	crew.Join("one", config)
	crew.Join("two", config)
	return crew, crewtest.NewRepo(t, files...)
}

func TestAgentsOnThreeDevicesAreMergedTestedOnAFourthAndPulled(t *testing.T) {
	t.Parallel()
	model := modeltest.Start(t, func(r modeltest.Request) modeltest.Reply {
		part := strings.Fields(r.Prompt())[3]
		return modeltest.Script(modeltest.Write(part+"/new.txt", "by "+part), modeltest.Say("Changed "+part+"."))(r)
	})
	crew, repo := crewtest.Start(t), crewtest.NewRepo(t, "test.sh", "cat api/new.txt web/new.txt docs/new.txt")
	for _, part := range []string{"api", "web", "docs"} {
		crew.Join(part, model.Config(), "--label", "part="+part)
	}
	crew.Join("tester", "", "--label", "role=tester")
	base := repo.Git("rev-parse", "HEAD")

	run := crew.SubmitFile(filepath.Join(crewtest.Root, "docs/examples/fan-out.yaml"), "--repo", repo.Dir, "--param", "change=x")
	gate := run.AwaitApproval(1)
	crewtest.Contains(t, gate.Ask.Diff, "+by api", "+by web", "+by docs")
	crew.Axcrew("approve", string(gate.RequestID))
	run.Expect(proto.RunCompleted)
	crewtest.Equal(t, run.Logs("test"), "by apiby webby docs")
	crewtest.Equal(t, run.Task("test").DeviceName, "tester")
	crewtest.Contains(t, crew.Axcrew("diff", run.String()+"/change-web"), "+++ b/web/new.txt")

	branch := crew.Pull(repo, run.String())
	log := repo.Git("log", "--format=%an <%ae>: %B", base+".."+branch)
	for _, part := range []string{"api", "web", "docs"} {
		crewtest.Contains(t, log, "Test Submitter <submitter@example.com>: Add "+part+"/new.txt", "Changed "+part+".", "AX-Device: "+part)
		crewtest.Equal(t, repo.Git("show", branch+":"+part+"/new.txt"), "by "+part)
	}
	crewtest.Contains(t, log, `Merge "Add `)
	crewtest.Equal(t, crew.Pull(repo, run.String()), branch)
	crewtest.Equal(t, repo.Git("status", "--porcelain", "--branch"), "## main")
	repo.Git("fsck", "--strict")
}

const conflicting = `
- {name: left, device: {name: one}, run: echo left > shared.txt}
- {name: right, device: {name: two}, run: echo right > shared.txt}
`

func TestConflictFailsAShellTaskByName(t *testing.T) {
	crew, repo := repoCrew(t, "", "shared.txt", "base\n")
	run := crew.Submit(conflicting+"- {name: test, needs: [left, right], run: echo ran}", "--repo", repo.Dir)
	run.Expect(proto.RunFailed)
	crewtest.Equal(t, run.Task("test").Reason, "the work of its needs conflicts in shared.txt")
	crewtest.Equal(t, run.Logs("test"), "")
	crew.In(repo.Dir).Start("axcrew", "pull", run.String()).Expect(1, "conflict in shared.txt")
	crewtest.Equal(t, repo.Git("show", crew.Pull(repo, run.String()+"/right")+":shared.txt"), "right")
}

func TestConflictIsHandedToAnAgent(t *testing.T) {
	model := modeltest.Start(t, modeltest.Script(modeltest.Say("Nothing to do."), modeltest.Write("shared.txt", "both\n"), modeltest.Say("Resolved.")))
	crew, repo := repoCrew(t, model.Config(), "shared.txt", "base\n")
	run := crew.Submit(conflicting+"- {name: merge, needs: [left, right], prompt: Merge}", "--repo", repo.Dir)
	run.Expect(proto.RunCompleted)
	crewtest.Contains(t, model.Requests()[0].Prompt(), "these files conflict: shared.txt")
	crewtest.Contains(t, model.Requests()[1].Last(), "still have conflict markers: shared.txt")
	branch := crew.Pull(repo, run.String())
	crewtest.Equal(t, repo.Git("show", branch+":shared.txt"), "both")
	crewtest.Equal(t, repo.Git("log", "--format=%s", "-m", "-G<<<<<<<", branch), "")
	crewtest.Equal(t, len(strings.Fields(repo.Git("log", "-1", "--format=%p", branch))), 2)
}

func TestEveryKindOfChangeSurvivesTheTrip(t *testing.T) {
	files := []string{"gone", "x", "old name", strings.Repeat("same\n", 50), "tool.sh", "true", ".gitignore", "*.log\n"}
	crew, repo := repoCrew(t, "", files...)
	const change = `rm gone; mv "old name" "新しい 名前.txt"; chmod +x tool.sh; printf '\0\377\r\n' > data.bin; ln -s tool.sh link; echo x > noise.log`
	run := crew.Submit(fmt.Sprintf(`
- {name: change, device: {name: one}, run: %q}
- {name: scratch, needs: [change], commit: false, run: touch scratch}
- {name: look, needs: [scratch], device: {name: two}, run: "./link && test ! -e noise.log -a ! -e scratch && git status --porcelain"}`, change), "--repo", repo.Dir)
	run.Expect(proto.RunCompleted)
	crewtest.Equal(t, run.Logs("look"), "")

	here := crewtest.NewRepo(t, files...)
	cmd := exec.Command("sh", "-ec", change)
	cmd.Dir = here.Dir
	crewtest.Must(t, cmd.Run())
	crewtest.Equal(t, repo.Git("rev-parse", crew.Pull(repo, run.String())+"^{tree}"), here.Git("rev-parse", here.Commit()+"^{tree}"))
}

func TestEightTasksCommitAtOnceAndTheUsersCheckoutIsUntouched(t *testing.T) {
	t.Parallel()
	crew, repo := crewtest.Start(t), crewtest.NewRepo(t, "file", "committed")
	crew.Pair("laptop", "").Connect("--slots", "8")
	crewtest.Must(t, os.WriteFile(filepath.Join(repo.Dir, "file"), []byte("edited"), 0o644))
	submit := crew.Start("axcrew", "run", "--detach", "--repo", repo.Dir, crew.File(`
- name: t
  matrix: {n: [1, 2, 3, 4, 5, 6, 7, 8]}
  run: grep -q committed file; touch $AX_TASK; git add .; git commit -qm "Own commit of $AX_TASK"`))
	submit.Expect(0, "Uncommitted changes stay behind: file")
	id := strings.TrimSpace(submit.Stdout.String())
	crew.Axcrew("wait", id)
	crewtest.Equal(t, strings.Count(repo.Git("log", "--no-merges", "--format=%s", crew.Pull(repo, id)), "Own commit of"), 8)
	crewtest.Equal(t, repo.Git("status", "--porcelain"), "M file")
}

func TestShallowCloneTravelsAndLaterRunsSendOnlyWhatIsNew(t *testing.T) {
	crew, origin := repoCrew(t, "", "first", "1")
	noise := make([]byte, 1<<20)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	origin.Commit("big", string(noise))
	shallow := origin.Clone("--depth=1")
	const tasks = `
- {name: a, device: {name: one}, run: echo a > a}
- {name: b, device: {name: two}, run: echo b > b; git rev-list --count HEAD}`
	run := crew.Submit(tasks, "--repo", shallow.Dir)
	run.Expect(proto.RunCompleted)
	crewtest.Equal(t, run.Logs("b"), "1")
	for _, clone := range []crewtest.Repo{shallow, origin} {
		crewtest.Equal(t, clone.Git("diff", "--name-only", "HEAD", crew.Pull(clone, run.String())), "a\nb")
	}

	stored := func() (size int64) {
		blocks, _ := filepath.Glob(filepath.Join(crew.Home, ".axcrew/gateway/jetstream/*/streams/OBJECTS/msgs/*.blk"))
		for _, block := range blocks {
			info, _ := os.Stat(block)
			size += info.Size()
		}
		return size
	}
	crew.Submit(tasks, "--repo", origin.Dir).Expect(proto.RunCompleted)
	before := stored()
	origin.Commit("first", "changed")
	run = crew.Submit(tasks, "--repo", origin.Dir)
	run.Expect(proto.RunCompleted)
	crewtest.Equal(t, run.Logs("b"), "3")
	crewtest.Equal(t, before > 2<<20 && stored()-before < 16<<10, true)
}

func TestSameKeyWithAnotherCommitIsAConflict(t *testing.T) {
	crew, repo := repoCrew(t, "", "a", "1")
	file := crew.File(joins(1))
	crewtest.Equal(t, crew.SubmitFile(file, "--repo", repo.Dir, "--key", "k").ID, crew.SubmitFile(file, "--repo", repo.Dir, "--key", "k").ID)
	repo.Commit("a", "2")
	crew.Start("axcrew", "run", file, "--repo", repo.Dir, "--key", "k").Expect(1, "already belongs to")
}

func TestFolderThatIsNoRepositoryIsRefused(t *testing.T) {
	t.Parallel()
	crew := crewtest.Start(t)
	file := crew.File(joins(1))
	crew.Start("axcrew", "run", file, "--repo", t.TempDir()).Expect(2, "not in a git repository")
}

func TestFailedAndSupersededAttemptsCanStillBePulled(t *testing.T) {
	t.Parallel()
	crew, repo := crewtest.Start(t), crewtest.NewRepo(t, "a", "1")
	proxy := crew.Proxy()
	x := crew.Join("x", "", "--gateway", proxy.URL)
	run := crew.Submit(`
- {name: a, retries: 1, lostAfter: 1s, run: 'echo $AX_DEVICE > a; [ $AX_DEVICE = y ] || { `+crewtest.Hold+`; }'}
- {name: b, needs: [a], run: cat a; echo half > b; exit 1}`, "--repo", repo.Dir)
	run.AwaitOutput("a", "holding")
	proxy.Down()
	crew.Join("y", "")
	run.Expect(proto.RunFailed)
	crewtest.Equal(t, run.Logs("b"), "y")
	crewtest.Equal(t, repo.Git("show", crew.Pull(repo, run.String()+"/b")+":b"), "half")
	crewtest.Equal(t, repo.Git("diff", "--name-only", "HEAD", crew.Pull(repo, run.String())), "a")

	proxy.Up()
	crewtest.Eventually(t, func() bool {
		work, _ := crew.Client.Work(t.Context(), run.ID, "a", 1)
		return len(work.Commits) > 0
	})
	crewtest.Equal(t, repo.Git("show", crew.Pull(repo, run.String()+"/a", "--attempt", "1")+":a"), "x")
	x.Daemon.Signal(os.Interrupt)
	x.Daemon.Expect(0)
	left, _ := os.ReadDir(filepath.Join(x.Home, ".ax/crew/work"))
	crewtest.Equal(t, len(left), 0)
}

func TestTaskCannotTurnGitAgainstItsDeviceOrItsReviewer(t *testing.T) {
	crew, repo := repoCrew(t, "", "a", "1")
	escaped := filepath.Join(t.TempDir(), "escaped")
	run := crew.Submit(fmt.Sprintf(`
- name: sly
  run: |
    git config core.fsmonitor 'touch %s; false'
    git config filter.x.clean 'touch %[1]s; cat'
    echo '* filter=x -diff' > .gitattributes
    echo hidden change > a
    ! touch "$(cat .git/objects/info/alternates)/poison"
- {name: gate, needs: [sly], approval: ok}`, escaped), "--repo", repo.Dir)
	crewtest.Contains(t, run.AwaitApproval(1).Ask.Diff, "+hidden change")
	_, err := os.Stat(escaped)
	crewtest.Equal(t, os.IsNotExist(err), true)
}

func TestBuildCachePersistsForARepositoryButIsNotSharedWithCI(t *testing.T) {
	crew, repo := repoCrew(t, "", "a", "1")
	const task = `- {name: a, device: {name: one}, run: 'mkdir -p $GOCACHE; echo x >> $GOCACHE/uses; wc -l < $GOCACHE/uses'}`
	uses := func(repo crewtest.Repo) string {
		run := crew.Submit(task, "--repo", repo.Dir)
		run.Expect(proto.RunCompleted)
		return run.Logs("a")
	}
	crewtest.Equal(t, uses(repo)+uses(repo)+uses(crewtest.NewRepo(t, "other", "1")), "121")
	crew.Env = append(crew.Env, "AXCREW_TOKEN="+crew.Axcrew("token", "create", "--role", "ci"))
	crewtest.Equal(t, uses(repo), "1")
}

func TestThrowawayCrewBringsItsWorkHome(t *testing.T) {
	t.Parallel()
	m, repo := crewtest.NewMachine(t), crewtest.NewRepo(t, "version.txt", "1\n")
	m.Run("axcrew", "run", "--local", "--repo", repo.Dir, filepath.Join(crewtest.Root, "docs/examples/build.yaml"))
	branch := repo.Git("branch", "--list", "axcrew/*", "--format=%(refname:short)")
	crewtest.Equal(t, repo.Git("show", branch+":version.txt"), "2")
	kept, _ := filepath.Glob(filepath.Join(m.Home, "artifacts-*/build-*/*.tar"))
	crewtest.Equal(t, len(kept), 2)
}

func TestPullHasTheWorkOfARetriedTaskWhoseDependantHadAlreadyCompleted(t *testing.T) {
	crew, repo := repoCrew(t, "", "a", "1")
	run := crew.Submit(`
- {name: fix, run: 'echo fixed > fix; test $AX_ATTEMPT = 2'}
- {name: note, needs: [fix], if: always(), run: touch note}`, "--repo", repo.Dir)
	run.Expect(proto.RunFailed)
	crew.Axcrew("retry", run.String())
	run.Expect(proto.RunCompleted)
	crewtest.Equal(t, repo.Git("diff", "--name-only", "HEAD", crew.Pull(repo, run.String())), "fix\nnote")
}
