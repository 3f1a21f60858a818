//go:build linux

package e2e_test

import (
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	"github.com/axcrew/axcrew/e2e/internal/crewtest"
	"github.com/axcrew/axcrew/proto"
)

func TestAnAddressThatATaskWroteIsFetchedOnlyFromANamedHost(t *testing.T) {
	crew, _ := repoCrew(t, "crew: {egress: [127.0.0.1]}")
	var requests atomic.Int32
	stranger := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { requests.Add(1) }))
	defer stranger.Close()
	// The base's own addresses are on another host, nested ones too.
	home, other := serveGit(t, ""), serveGit(t, "")
	_, lib, _ := nestedRepos(t, other)
	other.add("extra", crewtest.NewRepo(t, "e", "extra"))
	app := crewtest.NewRepo(t, "a", "1")
	link(app, "lib", other.URL+"/lib.git", lib)
	home.add("app", app)
	listed := `egress: ["` + other.Listener.Addr().String() + `"]`
	run := crew.SubmitFile(withWorkspace(crew, "dir: ., repo: "+home.URL+"/app.git", `
- {name: add, device: {name: one}, `+listed+`, run: 'git submodule -q add `+other.URL+`/extra.git extra'}
- {name: use, needs: [add], device: {name: two}, `+listed+`, run: cat lib/deep/d extra/e}
- {name: publish, needs: [add], device: {name: two}, `+listed+`, push: extra}
- name: module
  device: {name: one}
  run: |
    git config -f .gitmodules submodule.lib.url `+stranger.URL+`/data
    git update-index --cacheinfo 160000,1111111111111111111111111111111111111111,lib
- {name: after-module, needs: [module], egress: ["*"], run: "true"}
- {name: push, needs: [module], push: fix}
- name: content
  device: {name: one}
  run: |
    git config -f .lfsconfig lfs.url `+stranger.URL+`/data
    printf 'version https://git-lfs.github.com/spec/v1\noid sha256:%064d\nsize 1\n' 1 > a.bin
- {name: rule, needs: [content], device: {name: one}, run: echo "*.bin filter=lfs" > .gitattributes}
- {name: after-content, needs: [rule], run: "true"}`))
	run.Expect(proto.RunFailed)
	crewtest.Equal(t, run.Logs("use"), "deep\nextra")
	crewtest.Equal(t, run.Task("publish").Status, proto.TaskCompleted)
	for _, task := range []string{"after-module", "push", "after-content"} {
		crewtest.Contains(t, run.Task(task).Reason, "the run did not start with that address")
	}
	crewtest.Equal(t, requests.Load(), 0)
}
