//go:build linux

package e2e_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/axcrew/axcrew/agentd/modeltest"
	"github.com/axcrew/axcrew/e2e/internal/crewtest"
	"github.com/axcrew/axcrew/proto"
)

// link commits a submodule at the HEAD of another repository.
func link(repo crewtest.Repo, dir, address string, to crewtest.Repo) {
	repo.Git("config", "--file", ".gitmodules", "submodule."+dir+".path", dir)
	repo.Git("config", "--file", ".gitmodules", "submodule."+dir+".url", address)
	repo.Git("update-index", "--add", "--cacheinfo", "160000,"+to.Git("rev-parse", "HEAD")+","+dir)
	repo.Git("add", ".gitmodules")
	repo.Git("-c", "user.name=Test", "-c", "user.email=test@example.com", "commit", "--quiet", "--message", "Add "+dir)
}

// nestedRepos serves app, which has lib at third/lib, which has deep. It returns the three as they are served.
func nestedRepos(t *testing.T, host *gitHost) (app, lib, deep crewtest.Repo) {
	app, lib, deep = crewtest.NewRepo(t, "a", "app\n"), crewtest.NewRepo(t, "l", "lib\n", "m", "lib\n"), crewtest.NewRepo(t, "d", "deep\n")
	link(lib, "deep", "../deep.git", deep)
	lib.Git("tag", "--annotate", "--message", "Release", "lib-1")
	link(app, "third/lib", "../lib.git", lib)
	return host.add("app", app), host.add("lib", lib), host.add("deep", deep)
}

func cloneWhole(repo crewtest.Repo, flags ...string) crewtest.Repo {
	clone := repo.Clone()
	clone.Git(append([]string{"-c", "protocol.file.allow=always", "submodule", "--quiet", "update", "--init", "--recursive"}, flags...)...)
	return clone
}

const workInSubmodules = `
- {name: left, device: {name: one}, run: 'git -C third/lib describe; git status --short; cd third/lib; echo left >> l; echo left > deep/new'}
- {name: right, device: {name: two}, run: 'cd third/lib; echo right >> m; git commit -qam "By hand"; echo right >> deep/d; echo right >> ../../a'}
- {name: both, needs: [left, right], run: 'git status --short; git submodule status --recursive | grep -c "^ "; cd third/lib; tail -qn1 l m deep/new deep/d'}`

func expectWorkInSubmodules(t *testing.T, clone crewtest.Repo, branch string) {
	t.Helper()
	clone.Git("switch", "--quiet", branch)
	clone.Git("-c", "protocol.file.allow=always", "submodule", "--quiet", "update", "--recursive")
	lib := filepath.Join(clone.Dir, "third/lib")
	crewtest.Equal(t, read(t, lib, "l")+read(t, lib, "m")+read(t, lib, "deep/new")+read(t, lib, "deep/d"), "lib\nleft\nlib\nright\nleft\ndeep\nright\n")
}

func TestWorkInSubmodulesTravelsMergesAndIsPulled(t *testing.T) {
	crew, _ := repoCrew(t, "")
	app, _, _ := nestedRepos(t, serveGit(t, ""))
	clone := cloneWhole(app, "--depth=1")
	run := crew.Submit(workInSubmodules+"\n- {name: last, needs: [left], run: git submodule foreach --recursive git diff-files --quiet; echo > third/lib/last}", "--repo", clone.Dir)
	run.Expect(proto.RunCompleted)
	crewtest.Equal(t, run.Logs("left"), "lib-1")
	crewtest.Equal(t, run.Logs("both"), "2\nleft\nright\nleft\nright")
	crewtest.Contains(t, crew.Axcrew("diff", run.String()+"/left"), "+++ b/third/lib/deep/new")

	bare := app.Clone()
	crew.In(bare.Dir).Start("axcrew", "pull", run.String()).Expect(1, "third/lib, which is not checked out here")
	expectWorkInSubmodules(t, clone, crew.Pull(clone, run.String()))

	started := crew.Start("axcrew", "run", crew.File("- {name: a, run: ls -A third/lib; echo work > third/lib/f}"), "--repo", bare.Dir)
	started.Expect(1, "not checked out here, so the run has them empty too: third/lib", "third/lib is a submodule that the run did not check out")
}

func TestWorkInSubmodulesIsShownInAGateAndPushed(t *testing.T) {
	t.Parallel()
	crew, host, elsewhere := crewtest.Start(t), serveGit(t, "the-token"), serveGit(t, "")
	for _, name := range []string{"one", "two"} {
		device := crew.Pair(name, "crew: {egress: [127.0.0.1]}")
		device.StartWithInput("the-token", "ax", "secret", "set", "git", "token").Expect(0)
		device.Connect()
	}
	app, lib, _ := nestedRepos(t, host)
	editing, public := cloneWhole(app), elsewhere.add("public", crewtest.NewRepo(t, "p", "1"))
	link(editing, "public", elsewhere.URL+"/public.git", public)
	editing.Git("push", "--quiet")

	run := crew.SubmitFile(withWorkspace(crew, "dir: ., secretKeyRef: {name: git, key: token}, repo: "+host.URL+"/app.git", workInSubmodules+`
- {name: finish, needs: [both], run: cat public/p; echo > end}
- {name: publish, needs: [finish], approval: ok, push: fix}`))
	gate := string(run.AwaitApproval(1).RequestID)
	crewtest.Contains(t, crew.Axcrew("describe", "approval", gate), "third/lib/deep/new", "In third/lib: By hand")
	crewtest.Contains(t, crew.Axcrew("diff", gate, "third/lib/m"), "+right")
	crew.Axcrew("approve", gate)
	run.Expect(proto.RunCompleted)
	crewtest.Equal(t, run.Logs("left")+run.Logs("finish"), "lib-11")
	crewtest.Equal(t, lib.Git("rev-parse", "fix"), app.Git("rev-parse", "fix:third/lib"))
	crewtest.Equal(t, public.Git("branch", "--list", "fix"), "")
	crewtest.Equal(t, elsewhere.logins.Load(), 0)
	expectWorkInSubmodules(t, cloneWhole(app), "fix")
}

func TestSubmodulesAddressIsBoundByTheDevice(t *testing.T) {
	t.Parallel()
	crew, host := crewtest.Start(t), serveGit(t, "")
	private := crewtest.NewRepo(t, "plan", "confidential")
	host.add("private", private)
	apps := map[string]crewtest.Repo{}
	var listed []string
	for address, reason := range map[string]string{private.Dir: "crew.repositories", host.URL + "/private.git": "crew.egress", "ext::true": "must be an https URL"} {
		apps[reason] = crewtest.NewRepo(t)
		link(apps[reason], "lib", address, private)
		listed = append(listed, apps[reason].Dir)
	}
	crew.Join("laptop", "crew: {repositories: ["+strings.Join(listed, ", ")+"]}")
	for reason, app := range apps {
		run := crew.SubmitFile(withWorkspace(crew, "dir: ., repo: "+app.Dir, "- {name: a, run: cat lib/plan}"))
		run.Expect(proto.RunFailed)
		crewtest.Contains(t, run.Task("a").Reason, "the submodule lib", reason)
	}
	run := crew.SubmitFile(withWorkspace(crew, "dir: ., submodules: false, repo: "+listed[0], "- {name: a, run: ls -A lib; echo > new}"))
	run.Expect(proto.RunCompleted)
	crewtest.Equal(t, run.Logs("a"), "")
}

func TestConflictInASubmoduleIsResolvedLikeAnyOther(t *testing.T) {
	model := modeltest.Start(t, obedient)
	crew, _ := repoCrew(t, model.Config())
	app, _, _ := nestedRepos(t, serveGit(t, ""))
	clone := cloneWhole(app)
	run := crew.Submit(`
- {name: left, run: echo left > third/lib/deep/d}
- {name: right, run: echo right > third/lib/deep/d}
- {name: script, needs: [left, right], run: "true"}
- {name: lazy, needs: [left, right], prompt: Merge}
- {name: agent, needs: [left, right], prompt: "Merge\n$ echo both > third/lib/deep/d"}`, "--repo", clone.Dir)
	run.Expect(proto.RunFailed)
	crewtest.Contains(t, run.Task("script").Reason, "conflicts in third/lib/deep/d")
	crewtest.Contains(t, run.Task("lazy").Reason, "left conflicts in third/lib/deep/d")
	branch := crew.Pull(clone, run.String()+"/agent")
	crewtest.Equal(t, clone.Git("-C", "third/lib/deep", "show", branch+":d"), "both")
	crewtest.Equal(t, clone.Git("-C", "third/lib/deep", "log", "--format=%s", "-m", "-G<<<<<<<", branch), "")
}

func TestUncommittedWorkInASubmoduleGoesAndComesBack(t *testing.T) {
	crew, _ := repoCrew(t, "")
	app, _, _ := nestedRepos(t, serveGit(t, ""))
	clone := cloneWhole(app)
	deep := filepath.Join(clone.Dir, "third/lib/deep")
	crewtest.Must(t, os.WriteFile(filepath.Join(deep, "d"), []byte("mine\n"), 0o644))
	before := clone.Git("submodule", "status", "--recursive")
	run := crew.Submit("- {name: a, run: echo task >> third/lib/deep/d; echo task > a; rm third/lib/m}", "--repo", clone.Dir, "--dirty")
	run.Expect(proto.RunCompleted)
	crew.In(clone.Dir).Start("axcrew", "pull", run.String(), "--apply").Expect(0, "3 files: a, third/lib/deep/d, third/lib/m")
	crewtest.Equal(t, read(t, deep, "d")+read(t, clone.Dir, "a"), "mine\ntask\ntask\n")
	crewtest.Equal(t, clone.Git("submodule", "status", "--recursive"), before)
}

func TestTaskMovesAddsAndRemovesSubmodules(t *testing.T) {
	crew, _ := repoCrew(t, "crew: {egress: [127.0.0.1]}")
	host, app, lib := serveGit(t, ""), crewtest.NewRepo(t, "a", "1"), crewtest.NewRepo(t, "l", "old ")
	lib.Commit("l", "linked ")
	link(app, "lib", "../lib.git", lib)
	lib.Commit("l", "new ")
	host.add("lib", lib)
	host.add("extra", crewtest.NewRepo(t, "e", "extra "))
	served := host.add("app", app)
	run := crew.SubmitFile(withWorkspace(crew, "dir: ., repo: "+host.URL+"/app.git", `
- {name: up, device: {name: one}, run: git -C lib checkout -q origin/main}
- {name: down, needs: [up], device: {name: one}, run: cat lib/l; git -C lib checkout -q HEAD~2; git commit -qam Down}
- {name: add, needs: [down], device: {name: one}, egress: ["`+host.Listener.Addr().String()+`"], run: cat lib/l; git submodule -q add ../extra.git extra; git mv lib moved}
- {name: push, needs: [add], device: {name: one}, push: fix}
- {name: edit, needs: [add], device: {name: two}, run: cat moved/l extra/e; echo edited > extra/e; git rm -q moved}
- {name: read, needs: [edit], device: {name: one}, run: ls; cat extra/e}
- {name: stash, needs: [read], run: echo lost > extra/e; git -C extra stash -q}`))
	run.Expect(proto.RunFailed)
	crewtest.Equal(t, run.Logs("down")+run.Logs("add")+run.Logs("edit"), "new old old extra ")
	crewtest.Equal(t, served.Git("rev-parse", "fix:moved"), lib.Git("rev-parse", "HEAD~2"))
	crewtest.Equal(t, run.Logs("read"), "a\nextra\nedited")
	crewtest.Contains(t, run.Task("stash").Kept.Reason, "extra has commits on stash")
}

func TestDelegatedAndRevisedWorkReachesSubmodules(t *testing.T) {
	t.Parallel()
	parent := modeltest.Script(
		modeltest.Shell("echo mine > third/lib/deep/shared"),
		modeltest.Call("crew", `{"tasks": [
			{"prompt": "Go\n$ cd third/lib; cat deep/shared > deep/one; echo one > l"},
			{"prompt": "Go\n$ cd third/lib; echo two > deep/two; echo two > added.bin"},
			{"prompt": "Go\n$ cd third/lib; echo three > deep/three; echo three > l"}]}`),
		modeltest.Shell("cd third/lib; cat l added.bin deep/one; ls deep; git -C ../.. status --short"), modeltest.Say("Done."),
		modeltest.Shell("cat third/lib/added.bin >> third/lib/deep/two"), modeltest.Say("Revised."))
	model := modeltest.Start(t, func(r modeltest.Request) modeltest.Reply {
		if r.Offers("crew") {
			return parent(r)
		}
		return obedient(r)
	})
	crew := crewtest.Start(t)
	crew.Join("laptop", model.Config())
	app, _, _ := nestedRepos(t, serveGit(t, ""))
	clone := cloneWhole(app)
	crewtest.Must(t, os.WriteFile(filepath.Join(clone.Dir, "third/lib/.gitattributes"), []byte("*.bin filter=lfs\n"), 0o644))
	run := crew.Submit("- {name: lead, prompt: Lead, delegate: {max: 3}}", "--repo", clone.Dir, "--dirty", "--untracked")
	run.Expect(proto.RunCompleted)
	results := lastResults(model)
	crewtest.Contains(t, results[1], "NOT merged, since they conflict in third/lib/l")
	crewtest.Equal(t, strings.TrimSpace(results[2]), "one\ntwo\nmine\nd\none\nshared\ntwo")

	crew.Axcrew("reply", run.String()+"/lead", "More")
	branch := crew.Pull(clone, run.String())
	crewtest.Equal(t, clone.Git("-C", "third/lib/deep", "show", branch+":two"), "two\ntwo")
	crewtest.Contains(t, clone.Git("-C", "third/lib", "show", branch+":added.bin"), "oid sha256:")
}

func TestSubmoduleThatIsNewToADelegatingAgentFollowsItsTasks(t *testing.T) {
	t.Parallel()
	host := serveGit(t, "")
	nestedRepos(t, host)
	host.add("empty", crewtest.NewRepo(t, "a", "1"))
	parent := modeltest.Script(
		modeltest.Shell("git submodule -q add ../deep.git own"),
		modeltest.Call("crew", `{"tasks": [{"prompt": "Go\n$ echo edited > own/d; git submodule -q add ../lib.git lib"}]}`),
		modeltest.Shell("cat own/d lib/l lib/deep/d; git status --short"),
		modeltest.Call("crew", `{"tasks": [{"prompt": "Go\n$ echo deeper > lib/deep/d"}]}`), modeltest.Say("Done."))
	model := modeltest.Start(t, func(r modeltest.Request) modeltest.Reply {
		if r.Offers("crew") {
			return parent(r)
		}
		return obedient(r)
	})
	crew := crewtest.Start(t)
	crew.Join("laptop", model.Config()+"\ncrew: {egress: [127.0.0.1]}")
	run := crew.SubmitFile(withWorkspace(crew, "dir: ., repo: "+host.URL+"/empty.git", `
- {name: lead, prompt: Lead, delegate: {max: 2}, egress: ["`+host.Listener.Addr().String()+`"]}
- {name: read, needs: [lead], run: cat own/d lib/deep/d}`))
	run.Expect(proto.RunCompleted)
	crewtest.Equal(t, run.Logs("read"), "edited\ndeeper")
	crewtest.Equal(t, strings.TrimSpace(lastResults(model)[2]), "edited\nlib\ndeep")
}

func TestWhatAWorkspaceLeavesOutIsNotSent(t *testing.T) {
	crew, _ := repoCrew(t, "")
	clone, lib := crewtest.NewRepo(t, "a", "app"), crewtest.NewRepo(t, "l", "lib")
	blob := lib.Git("rev-parse", "HEAD:l")
	// Neither can be sent: the content is not what its pointer says, and the submodule has lost a file.
	oid := strings.Repeat("a", 64)
	clone.Commit(".gitattributes", "*.bin filter=lfs\n", "big.bin", "version https://git-lfs.github.com/spec/v1\noid sha256:"+oid+"\nsize 3\n")
	store := filepath.Join(clone.Dir, ".git/lfs/objects/aa/aa")
	crewtest.Must(t, os.MkdirAll(store, 0o755))
	crewtest.Must(t, os.WriteFile(filepath.Join(store, oid), []byte("big"), 0o644))
	link(clone, "lib", "../lib.git", lib)
	clone.Git("clone", "--quiet", lib.Dir, "lib")
	crewtest.Must(t, os.Remove(filepath.Join(clone.Dir, "lib/.git/objects", blob[:2], blob[2:])))

	const task = "- {name: a, run: ls -A lib; tail -n1 big.bin}"
	crew.Start("axcrew", "run", withWorkspace(crew, "submodules: false", task), "--repo", clone.Dir).Expect(2, "cannot send")
	crew.Start("axcrew", "run", withWorkspace(crew, "lfs: false", task), "--repo", clone.Dir).Expect(1, blob)
	file := withWorkspace(crew, "submodules: false, lfs: false", task)
	crew.Axcrew("apply", "-f", file)
	for _, workflow := range []string{file, "test"} {
		run := crew.SubmitFile(workflow, "--repo", clone.Dir)
		run.Expect(proto.RunCompleted)
		crewtest.Equal(t, run.Logs("a"), "size 3")
	}
}

func TestTaskCannotChooseWhereItsWorkIsPushed(t *testing.T) {
	crew, _ := repoCrew(t, "crew: {egress: [127.0.0.1]}")
	host := serveGit(t, "")
	nestedRepos(t, host)
	other := host.add("other", crewtest.NewRepo(t, "o", "1"))
	for script, refusal := range map[string]string{
		"echo more >> third/lib/l; sed -i s/lib.git/other.git/ .gitmodules":                                                                "at this path and address",
		`echo "*.bin filter=lfs" > .gitattributes; echo new > a.bin; git config -f .lfsconfig lfs.url ` + host.URL + "/other.git/info/lfs": "changed the server in .lfsconfig",
	} {
		run := crew.SubmitFile(withWorkspace(crew, "dir: ., repo: "+host.URL+"/app.git", `
- {name: edit, device: {name: one}, run: '`+script+`'}
- {name: publish, needs: [edit], device: {name: one}, push: fix}`))
		run.Expect(proto.RunFailed)
		crewtest.Contains(t, run.Task("publish").Reason, refusal)
	}
	crewtest.Equal(t, other.Git("branch", "--list", "fix"), "")
}
