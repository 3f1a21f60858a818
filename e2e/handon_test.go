//go:build linux

package e2e_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/axcrew/axcrew/agentd/modeltest"
	"github.com/axcrew/axcrew/e2e/internal/crewtest"
	"github.com/axcrew/axcrew/proto"
)

// obedient runs each line of its prompt that starts with "$ ", and then only says that it is done.
func obedient(r modeltest.Request) modeltest.Reply {
	var replies []modeltest.Reply
	for line := range strings.Lines(r.Prompt()) {
		if command, ok := strings.CutPrefix(line, "$ "); ok {
			replies = append(replies, modeltest.Shell(command))
		}
	}
	return append(replies, modeltest.Say("Done."))[min(r.Turn(), len(replies))]
}

func read(t *testing.T, path ...string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(path...))
	crewtest.Must(t, err)
	return string(data)
}

func TestWhatCanBeSavedIsHandedOnAndTheRestIsKept(t *testing.T) {
	t.Parallel()
	crew, repo := crewtest.Start(t), crewtest.NewRepo(t, "a", "1\n", ".gitattributes", "*.key filter=git-crypt\n")
	holder := crew.Pair("holder", "")
	holder.StartWithInput(secretValue, "ax", "secret", "set", "release", "token").Expect(0)
	holder.Connect()
	run := crew.Submit(`
- {name: nested, run: "echo precious > a; git init -q vendor/lib; touch vendor/lib/f"}
- {name: locked, run: "echo precious > a; mkdir x; touch x/f; chmod 0 x"}
- {name: secret, run: 'echo precious > a; printf %s "$TOKEN" | base64 > .env', `+secretEnv+`}
- {name: filter, run: "echo precious > a; echo clear > new.key"}
- {name: late, timeout: 1s, run: "echo precious > a; git init -q lib; touch lib/f; sleep 600"}
- {name: nothing, run: "git init -q lib; touch lib/f"}`, "--repo", repo.Dir)
	run.Expect(proto.RunFailed)
	for name, left := range map[string]string{"nested": "vendor/lib", "locked": "x/", "secret": ".env", "filter": "new.key", "late": "lib"} {
		task := run.Task(name)
		crewtest.Contains(t, task.Reason, left)
		crewtest.Equal(t, read(t, task.Kept.Path, "a"), "precious\n")
		pull := crew.In(repo.Dir).Start("axcrew", "pull", run.String()+"/"+name)
		pull.Expect(0, "1 file changed", "kept on holder in "+task.Kept.Path, left)
		crewtest.Equal(t, repo.Git("show", strings.TrimSpace(pull.Stdout.String())+":a"), "precious")
		crewtest.Contains(t, crew.Axcrew("describe", "task", run.String()+"/"+name), task.Kept.Path)
	}
	crewtest.Equal(t, run.Task("late").Cause, proto.CauseTimeout)
	for _, name := range []string{run.String(), run.String() + "/nothing"} {
		crew.In(repo.Dir).Start("axcrew", "pull", name).Expect(1, "kept on holder", "no changes to pull")
	}

	holder.Daemon.Kill()
	holder.Connect()
	kept := run.Task("filter").Kept.Path
	crewtest.Equal(t, read(t, kept, "new.key"), "clear\n")

	// The files and their history outlive the device's caches, and its pairing.
	holder.Daemon.Kill()
	holder.Start("ax", "crew", "unpair").Expect(0, "never handed on")
	crewtest.Equal(t, read(t, kept, "new.key"), "clear\n")
	crewtest.Contains(t, repo.Git("-c", "safe.directory=*", "-C", kept, "diff", "HEAD", "--", "a"), "-1\n+precious")
}

func TestThrowawayCrewLeavesWhatItSaysIsKept(t *testing.T) {
	t.Parallel()
	m, repo := crewtest.NewMachine(t), crewtest.NewRepo(t, "a", "1")
	file := m.Write("w.yaml", crewtest.Manifest(proto.KindWorkflow, "w", `{tasks: [{name: t, run: "git init -q lib; echo precious > lib/f"}]}`))
	local := m.Start("axcrew", "run", "--local", file, "--repo", repo.Dir)
	local.Expect(1, "kept on")
	kept := regexp.MustCompile(`kept on \S+ in ([^\s,]+)`).FindStringSubmatch(local.Stderr.String() + local.Stdout.String())[1]
	crewtest.Equal(t, read(t, kept, "lib/f"), "precious\n")
}

func TestThrowawayCrewStaysIfItsWorkCannotBeBroughtHome(t *testing.T) {
	t.Parallel()
	m, repo := crewtest.NewMachine(t), crewtest.NewRepo(t, "a", "1")
	repo.Git("branch", "axcrew") // which keeps any axcrew/RUN from being made
	file := m.Write("w.yaml", crewtest.Manifest(proto.KindWorkflow, "w", `{tasks: [{name: t, run: "echo precious > a"}]}`))
	local := m.Start("axcrew", "run", "--local", file, "--repo", repo.Dir)
	local.Expect(1, "Its work stays in")
	home := regexp.MustCompile(`stays in (\S+)\. `).FindStringSubmatch(local.Stderr.String())[1]
	defer os.RemoveAll(home)
	_, err := os.Stat(filepath.Join(home, "gateway"))
	crewtest.Must(t, err)
}

func TestWhatAnAgentWritesBesideItsWorkspaceCanBeFetched(t *testing.T) {
	crew, _, _ := agentCrew(t, obedient)
	dir := t.TempDir()
	crew.Apply(crewtest.Manifest(proto.KindWorkspace, "scratch", "{}"))
	run := crew.Submit(`- {name: agent, workspaces: [scratch], prompt: "$ echo notes > ../notes.md"}`)
	run.Expect(proto.RunCompleted)
	crew.Axcrew("artifacts", run.String(), "--download", dir)
	crewtest.Equal(t, read(t, dir, "agent/notes.md"), "notes\n")
}

func TestAnUploadIsTriedAgainAfterTheGatewayHasFailedToStoreIt(t *testing.T) {
	t.Parallel()
	crew, repo := crewtest.Start(t), crewtest.NewRepo(t, "a", "1")
	gateway := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: crew.Address()})
	var tried sync.Map
	failing := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, again := tried.LoadOrStore(r.URL.Path, true); r.Method == http.MethodPut && !again {
			w.WriteHeader(http.StatusInternalServerError)
			return
		}
		gateway.ServeHTTP(w, r)
	}))
	t.Cleanup(failing.Close)
	crew.Join("laptop", "", "--gateway", failing.URL)
	run := crew.Submit(`- {name: t, run: echo precious > a}`, "--repo", repo.Dir)
	run.Expect(proto.RunCompleted)
	crewtest.Equal(t, repo.Git("show", crew.Pull(repo, run.String())+":a"), "precious")
}

func TestCommitsAreRecordedBeforeArtifactsAreSent(t *testing.T) {
	t.Parallel()
	crew, repo := crewtest.Start(t), crewtest.NewRepo(t, "a", "1", ".gitignore", "big\n")
	proxy := crew.Proxy()
	crew.Join("laptop", "", "--gateway", proxy.URL)
	proxy.StallAfter(2 << 20)
	run := crew.Submit(`- {name: t, run: "echo precious > a; head -c 8M /dev/urandom > big", artifacts: [big]}`, "--repo", repo.Dir)
	crewtest.Eventually(t, proxy.Stalled)
	proxy.Down()
	crew.Axcrew("cancel", run.String())
	crew.Axcrew("revoke", "laptop")
	run.Expect(proto.RunCancelled)
	crewtest.Equal(t, repo.Git("show", crew.Pull(repo, run.String()+"/t")+":a"), "precious")
}

func TestAgentIsToldWhatBlocksItsCommit(t *testing.T) {
	crew, _, model := agentCrew(t, modeltest.Script(
		modeltest.Shell("echo precious > a; git clone -q . ref"), modeltest.Say("Done."), modeltest.Shell("rm -rf ref"), modeltest.Say("Removed it.")))
	repo := crewtest.NewRepo(t, "a", "1")
	run := crew.Submit("- {name: agent, prompt: Do it}", "--repo", repo.Dir)
	run.Expect(proto.RunCompleted)
	crewtest.Contains(t, model.Requests()[2].Last(), "ref is a repository inside another. Remove its .git")
	crewtest.Equal(t, repo.Git("diff", "--name-only", "HEAD", crew.Pull(repo, run.String())), "a")
}

func TestSideBranchesAndLooseFilesCanBeFetched(t *testing.T) {
	crew, _, _ := agentCrew(t, obedient)
	repo := crewtest.NewRepo(t, "a", "1")
	run := crew.Submit(`- {name: t, run: "git checkout -qb feature; echo work > a; git commit -qam work; git checkout -q -"}`, "--repo", repo.Dir)
	crew.Start("axcrew", "wait", run.String()).Expect(0, "t left commits on feature")
	crewtest.Equal(t, repo.Git("show", crew.Pull(repo, run.String()+"/t")+"-feature:a"), "work")

	run = crew.Submit(`- {name: agent, prompt: "$ mkdir docs; echo notes > docs/plan.md"}`)
	run.Expect(proto.RunCompleted)
	dir := t.TempDir()
	crew.Axcrew("artifacts", run.String(), "--download", dir)
	crewtest.Equal(t, read(t, dir, "agent/docs/plan.md"), "notes\n")
}

func TestWorkOutlivesADaemonThatStopsUnderItsCommand(t *testing.T) {
	t.Parallel()
	crew, repo := crewtest.Start(t), crewtest.NewRepo(t, "a", "1")
	laptop := crew.Pair("laptop", "")
	for _, signal := range []syscall.Signal{syscall.SIGTERM, syscall.SIGKILL} {
		if laptop.Daemon == nil {
			laptop.Connect()
		}
		run := crew.Submit(`- {name: t, run: "echo half > a; `+crewtest.Hold+`"}`, "--repo", repo.Dir)
		run.AwaitOutput("t", "holding")
		crew.Start("axcrew", "diff", run.String()+"/t").Expect(1, "has not ended")
		laptop.Daemon.Signal(signal)
		laptop.Daemon.Wait()
		laptop.Connect()
		run.Expect(proto.RunFailed)
		crewtest.Equal(t, run.Task("t").Cause, proto.CauseUnknown)
		crewtest.Equal(t, repo.Git("show", crew.Pull(repo, run.String()+"/t")+":a"), "half")
	}
}

func TestAnEndingStaysAnEndingWhenTheDaemonIsKilledInItsUpload(t *testing.T) {
	t.Parallel()
	crew, repo := crewtest.Start(t), crewtest.NewRepo(t, "a", "1")
	proxy := crew.Proxy()
	laptop := crew.Join("laptop", modeltest.Start(t, obedient).Config(), "--gateway", proxy.URL)
	run := crew.Submit(`
- {name: good, run: "echo good > a; `+crewtest.Hold+`"}
- {name: slow, timeout: 3s, prompt: "$ echo slow > a; sleep 600\n$ echo late > a"}`, "--repo", repo.Dir)
	run.AwaitOutput("good", "holding")
	run.Await("task.prepared", "slow")
	proxy.Down()
	laptop.Release()
	crewtest.Eventually(t, func() bool {
		bundles, _ := filepath.Glob(filepath.Join(laptop.Home, ".ax/crew/work/*/*.bundle"))
		return len(bundles) == 2
	})
	laptop.Daemon.Kill()
	proxy.Up()
	laptop.Connect()
	run.Expect(proto.RunFailed)
	crewtest.Equal(t, fmt.Sprint(run.Task("good").Status, " ", run.Task("slow").Cause), "completed timeout")
	for _, task := range []string{"good", "slow"} {
		crewtest.Equal(t, repo.Git("show", crew.Pull(repo, run.String()+"/"+task)+":a"), task)
	}
}

func TestSteeringDuringACheckIsRead(t *testing.T) {
	crew, laptop, model := agentCrew(t, func(modeltest.Request) modeltest.Reply { return modeltest.Say("Done.") })
	run := crew.Submit(`- {name: agent, prompt: Do it, check: "test -e checked || { touch checked; ` + crewtest.Hold + `; }"}`)
	run.AwaitOutput("agent", "holding")
	crew.Axcrew("steer", run.String()+"/agent", "Also add a test")
	laptop.Release()
	run.Expect(proto.RunCompleted)
	crewtest.Equal(t, len(model.Requests()), 2)
	crewtest.Contains(t, model.Requests()[1].Last(), "Also add a test")
}

func TestThrowawayCrewSavesTheCommitsOfARemote(t *testing.T) {
	t.Parallel()
	m, repo := crewtest.NewMachine(t), crewtest.NewRepo(t, "a", "1")
	m.Run("axcrew", "run", "--local", m.Write("w.yaml", crewtest.Manifest(proto.KindWorkspace, "app", "{git: [{repo: "+repo.Dir+", dir: .}]}")+
		crewtest.Manifest(proto.KindWorkflow, "w", "{defaults: {workspaces: [app]}, tasks: [{name: y, needs: [z], run: echo 3 >> a}, {name: z, run: echo 2 > a}]}")))
	bundles, _ := filepath.Glob(filepath.Join(m.Home, "commits-*/*.bundle"))
	for _, bundle := range bundles {
		repo.Git("fetch", "--quiet", bundle, "HEAD")
	}
	crewtest.Equal(t, repo.Git("show", "FETCH_HEAD:a"), "2\n3")
}
