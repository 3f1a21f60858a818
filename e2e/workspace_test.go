//go:build linux

package e2e_test

import (
	"crypto/rand"
	"fmt"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/axcrew/axcrew/agentd/modeltest"
	"github.com/axcrew/axcrew/e2e/internal/crewtest"
	"github.com/axcrew/axcrew/proto"
)

// withWorkspace returns a file with a Workspace named code that has one repository, and a workflow of the tasks.
func withWorkspace(crew *crewtest.Crew, repository, tasks string) string {
	return crew.Write(rand.Text()+".yaml", "apiVersion: ax.io/v1alpha1\nkind: Workspace\nmetadata: {name: code}\nspec: {git: [{"+repository+"}]}\n---\n"+
		crewtest.Workflow(tasks)+"  defaults: {workspaces: [code]}\n")
}

// testRepositories is the setting of `crew` that lets a device reach the repositories that tests make.
var testRepositories = fmt.Sprintf("repositories: [%q]", os.TempDir())

func TestNoFolderIsReachedUnlessItIsListed(t *testing.T) {
	t.Parallel()
	crew, origin := crewtest.Start(t), crewtest.NewRepo(t, "plan", "confidential")
	crew.Join("laptop", "")
	run := crew.SubmitFile(withWorkspace(crew, "dir: ., repo: "+origin.Dir, "- {name: a, run: cat plan}"))
	run.Expect(proto.RunFailed)
	crewtest.Contains(t, run.Task("a").Reason, "crew.repositories")
	crewtest.Equal(t, run.Logs("a"), "")
}

func TestOneBaseIsPinnedForTheWholeRun(t *testing.T) {
	crew, origin := repoCrew(t, "crew: {"+testRepositories+"}", "v", "first")
	run := crew.SubmitFile(withWorkspace(crew, "dir: ., depth: 1, repo: 'file://"+origin.Dir+"'", `
- {name: early, device: {name: one}, run: pwd; cat v}
- {name: late, needs: [early], approval: ok, device: {name: two}, run: cat v; echo > new}`))
	gate := run.AwaitApproval(1)
	origin.Commit("v", "second")
	crew.Axcrew("approve", string(gate.RequestID))
	run.Expect(proto.RunCompleted)
	crewtest.Equal(t, run.Logs("early"), "/workspace/code\nfirst")
	crewtest.Equal(t, run.Logs("late"), "first")
	crewtest.Equal(t, origin.Git("diff", "--name-only", "HEAD~", crew.Pull(origin, run.String())), "new")
}

func TestTaskWorksInSeveralWorkspaces(t *testing.T) {
	model := modeltest.Start(t, modeltest.Script(modeltest.Write("by-agent", "x"), modeltest.Say("Done.")))
	crew, app := repoCrew(t, model.Config()+"crew: {"+testRepositories+"}", "app.txt", "app ", "AGENTS.md", "Mind the gap.")
	lib := crewtest.NewRepo(t, "lib.txt", "lib")
	run := crew.SubmitFile(crew.Write("w.yaml", fmt.Sprintf(`
{apiVersion: ax.io/v1alpha1, kind: Workspace, metadata: {name: app}, spec: {git: [{repo: %s, dir: .}]}}
---
{apiVersion: ax.io/v1alpha1, kind: Workspace, metadata: {name: deps}, spec: {git: [{repo: %s, name: lib}]}}
---
`, app.Dir, lib.Dir)+crewtest.Workflow(`
- {name: both, workspaces: [{name: app, path: /src/app}, deps], run: pwd; cat app.txt /workspace/deps/lib/lib.txt | tee /workspace/deps/lib/both}
- {name: agent, needs: [both], workspaces: [app], prompt: Go, check: test -e by-agent}`)))
	run.Expect(proto.RunCompleted)
	crewtest.Equal(t, run.Logs("both"), "/src/app\napp lib")
	crewtest.Contains(t, string(model.Requests()[0].Body), "Mind the gap.")
	crewtest.Equal(t, lib.Git("diff", "--name-only", "HEAD", crew.Pull(lib, run.String())), "both")
	crewtest.Equal(t, app.Git("diff", "--name-only", "HEAD", crew.Pull(app, run.String())), "by-agent")
}

func TestWorkspaceThatCannotBeFetchedStartsNoCommand(t *testing.T) {
	t.Parallel()
	crew, origin := crewtest.Start(t), crewtest.NewRepo(t, "a", "1")
	laptop := crew.Join("laptop", "crew: {"+testRepositories+"}")
	private := filepath.Join(laptop.Home, "private")
	origin.Git("clone", "--quiet", ".", private)
	for repository, reason := range map[string]string{
		"branch: missing, repo: " + origin.Dir: "no such branch, tag or ref",
		"repo: /no/such/repository":            "does not exist on this device",
		"repo: " + private:                     "crew.repositories",
		"repo: " + crew.Credentials.URL + "/x": "crew.egress",
	} {
		run := crew.SubmitFile(withWorkspace(crew, repository, "- {name: a, run: echo started}"))
		run.Expect(proto.RunFailed)
		crewtest.Contains(t, run.Task("a").Reason, "cannot fetch", reason)
		crewtest.Equal(t, run.Logs("a"), "")
	}
}

func TestWorkspaceThatCouldMeanSomethingElseIsRefused(t *testing.T) {
	t.Parallel()
	crew := crewtest.Start(t)
	const url = "repo: 'https://example.com/x.git'"
	for repository, problem := range map[string]string{
		"repo: --upload-pack=x":                                          "must be an https URL",
		"repo: 'ext::sh -c x'":                                           "must be an https URL",
		"repo: 'git@example.com:x.git'":                                  "needs a secretKeyRef",
		"repo: 'ssh://-oProxyCommand=x/y'":                               "must be an https URL",
		"repo: 'git@example.com:x.git', secretKeyRef: {name: a, key: b}": "needs knownHosts",
		"repo: 'https://u:p@example.com/x'":                              "cannot hold a user or a password",
		url + ", branch: --force":                                        "not the name of a branch",
		url + ", dir: /etc":                                              "not a folder inside the workspace",
		url + ", dir: a/../../b":                                         "not a folder inside the workspace",
		url + ", name: ..":                                               "not a folder inside the workspace",
	} {
		crew.Start("axcrew", "run", withWorkspace(crew, repository, "- {name: a, run: x}")).Expect(2, ".yaml:4:", problem)
	}
	crew.Start("axcrew", "run", withWorkspace(crew, url, "- {name: a, workspaces: [coed], run: x}")).Expect(2, `no Workspace named "coed"`)
	crew.Start("axcrew", "run", crew.File("- {name: a, push: main}")).Expect(2, "nowhere to push to")
}

func TestPrivateRepositoryIsFetchedAndPushedWithItsOwnSecretOnly(t *testing.T) {
	t.Parallel()
	const token = "token-for-the-remote"
	origin := crewtest.NewRepo(t, "a", "1").Clone("--bare")
	git, _ := exec.LookPath("git")
	backend := &cgi.Handler{Path: git, Args: []string{"http-backend"}, Env: []string{"GIT_PROJECT_ROOT=" + origin.Dir, "GIT_HTTP_EXPORT_ALL=1", "REMOTE_USER=x"}}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, password, _ := r.BasicAuth(); password != token {
			w.Header().Set("WWW-Authenticate", `Basic realm="git"`)
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		backend.ServeHTTP(w, r)
	}))
	defer server.Close()

	crew := crewtest.Start(t)
	laptop := crew.Pair("laptop", "crew: {egress: [127.0.0.1]}")
	laptop.Write(".netrc", "machine 127.0.0.1 login owner password "+token)
	laptop.Write(".gitconfig", "[credential]\nhelper = \"!f() { echo username=owner; echo password="+token+"; }; f\"\n")
	laptop.StartWithInput(token, "ax", "secret", "set", "git", "token").Expect(0)
	laptop.Connect()
	public := "dir: ., repo: " + server.URL
	private := public + ", secretKeyRef: {name: git, key: token}"
	const tasks = `
- {name: change, run: 'date +%N > b; env; cat .git/config'}
- {name: publish, needs: [change], approval: ok, push: fix/b}`

	push := func() *crewtest.Run {
		run := crew.SubmitFile(withWorkspace(crew, private, tasks))
		gate := run.AwaitApproval(1)
		crewtest.Contains(t, gate.Ask.Detail, "fix/b of "+server.URL, "git/token")
		crew.Axcrew("approve", string(gate.RequestID))
		return run
	}
	run := push()
	run.Expect(proto.RunCompleted)
	pushed := origin.Git("rev-parse", "fix/b")
	crewtest.Equal(t, run.Task("publish").Outputs["commit"], pushed)
	crewtest.Equal(t, strings.Contains(run.Logs("change"), "***"), false)

	run = push() // this would need force
	run.Expect(proto.RunFailed)
	crewtest.Equal(t, run.Task("publish").Cause, proto.CausePush)
	crewtest.Equal(t, origin.Git("rev-parse", "fix/b"), pushed)

	run = crew.SubmitFile(withWorkspace(crew, public, tasks))
	run.Expect(proto.RunFailed)
	crewtest.Contains(t, run.Task("change").Reason, "cannot fetch")
	crewtest.Equal(t, len(crewtest.FilesWith(t, crew.Home, token)), 0)
}
