//go:build linux

package e2e_test

import (
	"crypto/rand"
	"testing"

	"github.com/axcrew/axcrew/e2e/internal/crewtest"
	"github.com/axcrew/axcrew/proto"
)

// released returns a repository whose branch feature starts at the tag v2.4.0, and whose main has moved on to v2.5.0.
func released(t *testing.T) crewtest.Repo {
	origin := crewtest.NewRepo(t, "v", "tagged")
	origin.Git("tag", "--annotate", "--message", "Release", "v2.4.0")
	origin.Git("switch", "--quiet", "--create", "feature")
	origin.Commit("v", "feature")
	origin.Git("switch", "--quiet", "main")
	origin.Commit("other", "main")
	origin.Git("tag", "v2.5.0")
	return origin
}

func TestGitInATaskLooksLikeTheUsersOwnClone(t *testing.T) {
	crew, _ := repoCrew(t, "crew: {"+testRepositories+"}")
	origin := released(t)
	const look = `git diff-index --name-only HEAD; git fsck --no-dangling; git describe --always; git tag --merged HEAD --merged origin/main; git status -sb; git rev-parse --abbrev-ref origin/HEAD; git diff --name-only origin/main; git remote get-url origin`
	const tasks = `
- {name: a, device: {name: one}, run: ` + look + `}
- {name: b, needs: [a], device: {name: two}, run: ` + look + `}
- {name: merge, needs: [b], run: git merge -q --no-edit origin/main; git rev-parse base}`
	for _, depth := range []string{"--no-single-branch", "--depth=1"} {
		clone := origin.Clone("--branch", "feature", depth, "--no-single-branch")
		own := clone.Git("-c", "alias.look=!"+look, "look")
		runs := []*crewtest.Run{crew.Submit(tasks, "--repo", clone.Dir)}
		if depth == "--depth=1" {
			runs[0].Expect(proto.RunFailed) // the two branches have no history in common there
		} else {
			crewtest.Contains(t, own, "v2.4.0-1-g", "## feature...origin/feature")
			runs = append(runs, crew.SubmitFile(withWorkspace(crew, "dir: ., branch: feature, repo: 'file://"+origin.Dir+"'", tasks)))
			for _, run := range runs {
				run.Expect(proto.RunCompleted)
				crewtest.Equal(t, run.Logs("merge"), clone.Git("rev-parse", "HEAD"))
				crewtest.Equal(t, clone.Git("show", crew.Pull(clone, run.String())+":other"), "main")
			}
		}
		for _, run := range runs {
			crewtest.Equal(t, run.Logs("a"), own)
			crewtest.Equal(t, run.Logs("b"), own)
			crewtest.Equal(t, len(run.Task("a").Branches)+len(run.Task("a").Commits), 0)
		}
	}
}

func TestWorkspaceStartsAtAnyRefOrCommit(t *testing.T) {
	t.Parallel()
	crew, origin := crewtest.Start(t), released(t)
	crew.Join("laptop", "crew: {"+testRepositories+"}")
	origin.Git("switch", "--quiet", "--detach")
	origin.Git("update-ref", "refs/pull/7/head", origin.Commit("v", "proposed"))
	origin.Git("switch", "--quiet", "main")
	feature := origin.Git("rev-parse", "feature")
	file := crew.Write(rand.Text()+".yaml", manifest("Workspace", "code", `{git: [{dir: ., branch: "${{ params.ref }}", repo: `+origin.Dir+`}]}`)+"\n---\n"+
		crewtest.Workflow("- {name: a, workspaces: [code], run: cat v}")+"  params: {ref: }\n")
	crew.Axcrew("validate", file)
	for _, c := range [][2]string{{feature[:9], "feature"}, {feature, "feature"}, {"v2.4.0", "tagged"}, {"refs/pull/7/head", "proposed"}, {"", "tagged"}} {
		run := crew.SubmitFile(file, "--param", "ref="+c[0])
		run.Expect(proto.RunCompleted)
		crewtest.Equal(t, run.Logs("a"), c[1])
	}
	crew.Start("axcrew", "run", file, "--param", "ref=--upload-pack=x").Expect(2, "not the name of a branch")
	crew.Start("axcrew", "run", withWorkspace(crew, `branch: "${{ matrix.x }}", repo: /r`, "- {name: a, run: x}")).Expect(2, "only the workflow's params")
}

func TestPushGoesToTheOriginOfTheRepositoryThatWasSent(t *testing.T) {
	t.Parallel()
	crew, host := crewtest.Start(t), serveGit(t, "the-token")
	laptop := crew.Pair("laptop", "crew: {egress: [127.0.0.1]}")
	laptop.StartWithInput("the-token", "ax", "secret", "set", "git", "token").Expect(0)
	laptop.Connect()
	repo := crewtest.NewRepo(t, "a", "1")
	origin := host.add("app", repo)
	const tasks = `
- {name: change, run: echo 2 > a; git remote get-url origin}
- {name: publish, needs: [change], push: fix}`
	file := withWorkspace(crew, "secretKeyRef: {name: git, key: token}", tasks)
	crew.Start("axcrew", "run", file, "--repo", repo.Dir).Expect(2, "no usable remote named origin")
	repo.Git("remote", "add", "origin", "http://me:my-own-password@"+host.Listener.Addr().String()+"/app.git")
	crew.Start("axcrew", "run", crew.File(tasks), "--repo", repo.Dir).Expect(2, "nowhere to push to", "secretKeyRef")
	crew.Start("axcrew", "run", file).Expect(2, "names no repo")
	crewtest.Equal(t, crew.Runs(), 0)

	run := crew.SubmitFile(file, "--repo", repo.Dir)
	run.Expect(proto.RunCompleted)
	crewtest.Equal(t, run.Logs("change"), host.URL+"/app.git")
	crewtest.Equal(t, origin.Git("log", "-1", "--format=%s", "fix"), "Update a")
	crewtest.Equal(t, len(crewtest.FilesWith(t, crew.Home, "my-own-password")), 0)
}
