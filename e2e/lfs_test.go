//go:build linux && remotes

package e2e_test

import (
	"cmp"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/axcrew/axcrew/agentd/modeltest"
	"github.com/axcrew/axcrew/e2e/internal/crewtest"
	"github.com/axcrew/axcrew/proto"
)

// withLFS returns a repository in which git-lfs keeps the files, which are named *.bin.
func withLFS(t *testing.T, files ...string) crewtest.Repo {
	repo := crewtest.NewRepo(t, "plain", "1")
	repo.Git("lfs", "install", "--local")
	repo.Git("lfs", "track", "*.bin")
	repo.Commit(files...)
	return repo
}

// publish serves a repository, has git-lfs upload its content, and returns the address.
func (h *gitHost) publish(name, login string, repo crewtest.Repo) string {
	h.add(name, repo)
	address := h.URL + "/" + name + ".git"
	repo.Git("remote", "add", "origin", strings.Replace(address, "//", "//"+login, 1))
	repo.Git("lfs", "push", "--all", "origin")
	repo.Git("fetch", "--quiet", "--no-recurse-submodules")
	return address
}

const workInLFS = `
- {name: left, device: {name: one}, run: 'git status --short; cat art/logo.bin; echo left >> art/logo.bin; git lfs track "*.dat" >/dev/null; echo data > new.dat'}
- {name: right, device: {name: two}, run: 'echo gone > "größe 1.bin"; git checkout -q .; echo right >> "größe 1.bin"; git commit -qam "By hand"'}
- {name: both, needs: [left, right], device: {name: two}, run: 'git status --short; cat art/logo.bin größe* new.dat; git lfs ls-files -n | wc -l; echo > end'}`

func expectWorkInLFS(t *testing.T, run *crewtest.Run, repo crewtest.Repo, branch string) {
	t.Helper()
	const all = "logo\nleft\nsize\nright\ndata"
	crewtest.Equal(t, run.Logs("left"), "logo")
	crewtest.Equal(t, run.Logs("both"), all+"\n3")
	repo.Git("checkout", "--quiet", branch)
	crewtest.Equal(t, read(t, repo.Dir, "art/logo.bin")+read(t, repo.Dir, "größe 1.bin")+read(t, repo.Dir, "new.dat"), all+"\n")
	crewtest.Contains(t, repo.Git("show", "HEAD:new.dat"), "oid sha256:")
	repo.Git("lfs", "fsck")
}

func TestLFSTravelsFromTheUsersRepositoryAndBack(t *testing.T) {
	crew, _ := repoCrew(t, "")
	repo := withLFS(t, "art/logo.bin", "logo\n", "größe 1.bin", "size\n")
	run := crew.Submit(workInLFS, "--repo", repo.Dir)
	run.Expect(proto.RunCompleted)
	crewtest.Equal(t, len(run.Task("both").Commits), 1)
	expectWorkInLFS(t, run, repo, crew.Pull(repo, run.String()))

	crew.In(repo.Dir).StartShell("", "echo mine > new.dat").Expect(0)
	run = crew.Submit("- {name: a, run: echo task >> new.dat}", "--repo", repo.Dir, "--dirty")
	run.Expect(proto.RunCompleted)
	crew.In(repo.Dir).Start("axcrew", "pull", run.String(), "--apply").Expect(0)
	crewtest.Equal(t, read(t, repo.Dir, "new.dat"), "mine\ntask\n")

	crew.Start("axcrew", "run", crew.File("- {name: a, run: 'true'}"), "--repo", repo.Clone().Dir).Expect(0, "not fetched here", "art/logo.bin")
}

func TestLFSIsFetchedAndPushedWithTheSecret(t *testing.T) {
	t.Parallel()
	crew, host := crewtest.Start(t), serveGit(t, secretValue)
	for _, name := range []string{"one", "two"} {
		device := crew.Pair(name, "crew: {egress: [127.0.0.1]}")
		device.StartWithInput(secretValue, "ax", "secret", "set", "release", "token").Expect(0)
		device.Connect()
	}
	repo, lib := withLFS(t, "art/logo.bin", "logo\n", "größe 1.bin", "size\n"), withLFS(t, "model.bin", "model\n")
	login := url.UserPassword("me", secretValue).String() + "@"
	host.publish("lib", login, lib)
	link(repo, "lib", "../lib.git", lib)
	private := "dir: ., secretKeyRef: {name: release, key: token}, repo: " + host.publish("app", login, repo)

	run := crew.SubmitFile(withWorkspace(crew, private, workInLFS+`
- {name: inner, needs: [both], run: echo tuned >> lib/model.bin}
- {name: publish, needs: [inner], approval: ok, push: fix}`))
	gate := string(run.AwaitApproval(1).RequestID)
	crewtest.Contains(t, crew.Axcrew("describe", "approval", gate), "art/logo.bin", "new.dat", "lib/model.bin")
	crew.Axcrew("approve", gate)
	run.Expect(proto.RunCompleted)
	repo.Git("fetch", "--quiet", "--no-recurse-submodules")
	expectWorkInLFS(t, run, repo, "fix")
	lib.Git("pull", "--quiet", "origin", "fix")
	crewtest.Equal(t, read(t, lib.Dir, "model.bin"), "model\ntuned\n")

	run = crew.SubmitFile(withWorkspace(crew, private+", lfs: false", `
- {name: pointer, run: head -1 art/logo.bin}
- {name: leak, run: 'echo "$TOKEN" > key.bin', `+secretEnv+`}`))
	run.Expect(proto.RunFailed)
	crewtest.Contains(t, run.Logs("pointer"), "version https://git-lfs")
	crewtest.Contains(t, run.Task("leak").Reason, "key.bin holds the value of the secret")
	crewtest.Equal(t, len(crewtest.FilesWith(t, crew.Home, "s3cr3t")), 0)
}

func TestLFSServerIsBoundByTheDevice(t *testing.T) {
	t.Parallel()
	crew, host := crewtest.Start(t), serveGit(t, "")
	crew.Join("laptop", "crew: {"+testRepositories+"}")
	repo := withLFS(t, "a.bin", "content")
	run := crew.SubmitFile(withWorkspace(crew, "dir: ., repo: "+repo.Dir, "- {name: a, run: cat a.bin}"))
	run.Expect(proto.RunCompleted)
	crewtest.Equal(t, run.Logs("a"), "content")

	repo.Commit("a.bin", "other", ".lfsconfig", "[lfs]\nurl = "+host.URL+"/app.git/info/lfs\n")
	run = crew.SubmitFile(withWorkspace(crew, "dir: ., repo: "+repo.Dir, "- {name: a, run: cat a.bin}"))
	run.Expect(proto.RunFailed)
	crewtest.Contains(t, run.Task("a").Reason, "Git LFS", "crew.egress")
}

func TestLFSNeedsNoGitLFSOnTheDevice(t *testing.T) {
	t.Parallel()
	crew, bin := crewtest.Start(t), t.TempDir()
	for _, program := range []string{"git", "bash", "cat"} {
		found, err := exec.LookPath(program)
		crewtest.Must(t, cmp.Or(err, os.Symlink(found, filepath.Join(bin, program))))
	}
	laptop := crew.Pair("laptop", "")
	laptop.Env = append(laptop.Env, "PATH="+bin)
	laptop.Connect()
	repo := withLFS(t, "a.bin", "1\n")
	run := crew.Submit(`
- {name: edit, run: 'export GIT_CONFIG_NOSYSTEM=1; git config filter.lfs.clean || git status --short; echo 2 >> a.bin; echo 3 > b.bin; git add b.bin'}
- {name: read, needs: [edit], run: cat *.bin}`, "--repo", repo.Dir)
	run.Expect(proto.RunCompleted)
	crewtest.Equal(t, run.Logs("edit")+run.Logs("read"), "1\n2\n3")
	crewtest.Contains(t, repo.Git("show", crew.Pull(repo, run.String())+":b.bin"), "oid sha256:")
}

func TestAgentTakesASideOfAConflictInLFS(t *testing.T) {
	model := modeltest.Start(t, obedient)
	crew, _ := repoCrew(t, model.Config())
	run := crew.Submit(`
- {name: left, device: {name: one}, run: echo left > a.bin}
- {name: right, device: {name: one}, run: echo right > a.bin}
- {name: agent, device: {name: two}, needs: [left, right], prompt: "Merge\n$ git checkout --theirs a.bin && git add a.bin", check: grep right a.bin}
- {name: read, needs: [agent], run: cat a.bin}`, "--repo", withLFS(t, "a.bin", "1\n").Dir)
	run.Expect(proto.RunCompleted)
	crewtest.Equal(t, run.Logs("read"), "right")
}
