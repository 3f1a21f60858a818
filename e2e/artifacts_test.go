//go:build linux

package e2e_test

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/axcrew/axcrew/e2e/internal/crewtest"
	"github.com/axcrew/axcrew/proto"
)

func TestArtifactsReachDependantsAndCanBeDownloaded(t *testing.T) {
	crew, _ := repoCrew(t, "")
	run := crew.Submit(`
- name: build
  device: {name: one}
  artifacts: [dist, "**/*.xml"]
  run: |
    mkdir -p dist/sub reports; printf '#!/bin/sh\necho works' > dist/tool; chmod +x dist/tool
    head -c 3000000 /dev/urandom > "dist/sub/größe 1.bin"; : > reports/empty.xml
    ln -s /etc/passwd dist/outside; mkfifo dist/pipe
    sha256sum < "dist/sub/größe 1.bin" | cut -d' ' -f1
- {name: join, needs: [build]}
- {name: use, needs: [join], device: {name: two}, run: 'cd $AX_ARTIFACTS; build/dist/tool; find . -type f | sort'}
- {name: fails, artifacts: [report.txt], run: echo why > report.txt; false}
- {name: typo, artifacts: [dsit/*], run: "true"}
- {name: latin, artifacts: [out], run: 'mkdir out; touch out/plain out/$(printf "caf\351")'}`)
	run.Expect(proto.RunFailed)
	crewtest.Contains(t, run.Task("latin").Reason, `"out/caf\xe9"`, "UTF-8")
	crewtest.Equal(t, run.Task("latin").Artifacts, 1)
	crewtest.Equal(t, run.Logs("use"), "works\n./build/dist/sub/größe 1.bin\n./build/dist/tool\n./build/reports/empty.xml")
	crewtest.Equal(t, run.Task("typo").Reason, "no file matches its artifacts: dsit/*")

	dir := t.TempDir()
	crewtest.Contains(t, crew.Axcrew("artifacts", run.String(), "--download", dir), run.Logs("build"), "report.txt")
	data, err := os.ReadFile(filepath.Join(dir, "build/dist/sub/größe 1.bin"))
	crewtest.Must(t, err)
	crewtest.Equal(t, fmt.Sprintf("%x", sha256.Sum256(data)), run.Logs("build"))
	crew.Start("axcrew", "artifacts", run.String(), "--download", dir).Expect(1, "is left as it is")
}

func TestLinksAmongArtifactsStayLinks(t *testing.T) {
	t.Parallel()
	crew := crewtest.Start(t)
	crew.Join("laptop", "")
	run := crew.Submit(`
- name: install
  artifacts: [modules]
  run: |
    mkdir -p modules/.bin modules/.store/tool src; echo copied > src/f; echo found > modules/.store/tool/data
    echo 'cat "$(dirname "$(readlink -f "$0")")/data"' > modules/.store/tool/cli
    cd modules; ln -s .store/tool tool; ln -s ../tool/cli .bin/tool; ln -s ../src/f copy; ln -s ../src left
- {name: use, needs: [install], run: 'cd $AX_ARTIFACTS/install/modules; sh .bin/tool; cat copy; find . -type l | sort'}`)
	run.Expect(proto.RunCompleted)
	crewtest.Equal(t, run.Logs("use"), "found\ncopied\n./.bin/tool\n./tool")
	dir := t.TempDir()
	crew.Axcrew("artifacts", run.String(), "--download", dir)
	link, _ := os.Readlink(filepath.Join(dir, "install/modules/.bin/tool"))
	crewtest.Equal(t, link, "../tool/cli")
}

func TestWhatAScriptWritesBesideItsRepositoriesIsNotLost(t *testing.T) {
	crew, origin := repoCrew(t, "crew: {"+testRepositories+"}", "a", "1")
	run := crew.SubmitFile(withWorkspace(crew, "name: app, repo: "+origin.Dir, `
- {name: write, run: echo beside > notes}
- {name: read, needs: [write], run: cat $AX_ARTIFACTS/write/code/notes}
- {name: apart, workspaces: [{name: code, path: /src}], run: echo far > /workspace/notes}`))
	run.Expect(proto.RunCompleted)
	crewtest.Equal(t, run.Logs("read"), "beside")
	crewtest.Contains(t, run.Task("apart").Kept.Reason, "/workspace has files outside any repository: notes")
	crewtest.Equal(t, run.Task("read").Artifacts, 0)
}

func TestCommitOrArtifactThatHoldsASecretFailsItsTask(t *testing.T) {
	t.Parallel()
	crew, repo := crewtest.Start(t), crewtest.NewRepo(t, ".gitignore", "out")
	holder := crew.Pair("holder", "")
	holder.StartWithInput(secretValue, "ax", "secret", "set", "release", "token").Expect(0)
	holder.Connect()
	run := crew.Submit(`
- {name: file, run: 'echo "$TOKEN" > .env', `+secretEnv+`}
- {name: history, run: 'echo "$TOKEN" > .env; git add .; git commit -qm x; rm .env', `+secretEnv+`}
- {name: artifact, artifacts: [out], run: 'echo "$TOKEN" > out', `+secretEnv+`}
- {name: packed, artifacts: [out], run: 'seq 99 | sed "s|^|$TOKEN|" | gzip > out', `+secretEnv+`}
- {name: clean, run: 'echo "${#TOKEN}" > length', `+secretEnv+`}`, "--repo", repo.Dir)
	run.Expect(proto.RunFailed)
	for _, name := range []string{"file", "history", "artifact", "packed"} {
		task := run.Task(name)
		crewtest.Contains(t, task.Reason, "the value of the secret release/token")
		crewtest.Equal(t, len(task.Commits)+task.Artifacts, 0)
	}
	crewtest.Equal(t, len(run.Task("clean").Commits), 1)
	crewtest.Equal(t, len(crewtest.FilesWith(t, crew.Home, "s3cr3t")), 0)
}

func TestAttemptsTokenOpensOnlyItsOwnRunAndCannotReplaceAnything(t *testing.T) {
	t.Parallel()
	crew := crewtest.Start(t)
	laptop := crew.Join("laptop", "")
	other := crew.Submit("- {name: a, artifacts: [f], run: echo private > f}")
	other.Expect(proto.RunCompleted)
	own := crew.Submit(`- {name: a, artifacts: [f], run: "` + crewtest.Hold + `"}`)
	own.AwaitOutput("a", "holding")
	journal, _ := os.ReadFile(filepath.Join(laptop.Home, ".ax/crew/journal.db-intake"))
	token := string(regexp.MustCompile(own.String() + `[^\x00]*?"token":"([^"]+)"`).FindSubmatch(journal)[1])

	hash := func(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(text))) }
	expect := func(want int, method, object, body, claimed string) string {
		t.Helper()
		if method == "PUT" {
			object += "?sha256=" + hash(claimed)
		}
		status, reply := crew.HTTP(token, method+" "+proto.AttemptObjectsPath+object, body)
		crewtest.Equal(t, status, want)
		return reply
	}
	commit := "commit/" + strings.Repeat("a", 40)
	expect(http.StatusNotFound, "GET", "blob/"+hash("private\n"), "", "")
	expect(http.StatusForbidden, "PUT", "work/b.1", "{}", "{}")
	expect(http.StatusForbidden, "PUT", "blob/"+hash("x"), "y", "y")
	expect(http.StatusBadRequest, "PUT", commit, "damaged", "first")
	expect(http.StatusNoContent, "PUT", commit, "first", "first")
	expect(http.StatusNoContent, "PUT", commit, "second", "second")
	crewtest.Equal(t, expect(http.StatusOK, "GET", commit, "", ""), "first")
	status, _ := crew.HTTP(token, "GET /api/runs", "")
	crewtest.Equal(t, status, http.StatusUnauthorized)
	crew.Axcrew("revoke", "laptop")
	expect(http.StatusUnauthorized, "GET", commit, "", "")
}
