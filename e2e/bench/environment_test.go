//go:build linux

package bench

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/axcrew/axcrew/e2e/internal/crewtest"
	"github.com/axcrew/axcrew/proto"
)

// joinAsUser joins a device whose daemon is not root.
func joinAsUser(b *testing.B, crew *crewtest.Crew, config string) {
	device := crew.Pair("bench", config)
	if os.Geteuid() == 0 {
		crewtest.Must(b, exec.Command("chown", "-R", "65534", device.Home).Run())
		crewtest.Must(b, os.Chmod(filepath.Dir(device.Home), 0o755))
		device.Via = []string{"setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"}
	}
	device.Connect()
}

// hop returns the mean time from one task's end to the next one's, in a chain of tasks with these fields. The first few warm the device up.
func hop(crew *crewtest.Crew, fields string, flags ...string) time.Duration {
	const warm, timed = 5, 20
	chain := []string{"- {name: t0}"}
	for i := range warm + timed {
		chain = append(chain, fmt.Sprintf("- {name: t%d, needs: t%d, %s}", i+1, i, fields))
	}
	run := crew.Submit(strings.Join(chain, "\n"), flags...)
	run.Expect(proto.RunCompleted)
	return run.Task(fmt.Sprint("t", warm+timed)).EndedAt.Sub(run.Task(fmt.Sprint("t", warm)).EndedAt) / timed
}

// repoOf returns a repository with one file more than n, or than Go's source tree has.
func repoOf(b *testing.B, n int, withGo bool) crewtest.Repo {
	files := []string{"edited", "first\n"}
	for i := range n {
		files = append(files, fmt.Sprintf("dir%d/file%d.txt", i/10, i), strings.Repeat(fmt.Sprintln("line of file", i), 100))
	}
	repo := crewtest.NewRepo(b, files...)
	if withGo {
		root, err := exec.Command("go", "env", "GOROOT").Output()
		crewtest.Must(b, err)
		crewtest.Must(b, os.CopyFS(repo.Dir, os.DirFS(filepath.Join(strings.TrimSpace(string(root)), "src"))))
		repo.Commit()
	}
	repo.Git("gc", "--quiet")
	return repo
}

// editWithGit returns the median time of `git worktree add`, an edit, a commit and `git worktree remove`, over at least three rounds and a second.
func editWithGit(b *testing.B, repo crewtest.Repo) time.Duration {
	var times []time.Duration
	for start := time.Now(); len(times) < 3 || time.Since(start) < time.Second; {
		dir, began := b.TempDir(), time.Now()
		repo.Git("worktree", "add", "--quiet", "--detach", dir)
		crewtest.Must(b, os.WriteFile(filepath.Join(dir, "edited"), []byte("more"), 0o644))
		repo.Git("-C", dir, "commit", "--quiet", "--all", "--message", "Edit")
		repo.Git("worktree", "remove", dir)
		times = append(times, time.Since(began))
	}
	slices.Sort(times)
	return times[len(times)/2]
}

// BenchmarkEdit compares a task that edits one file, in a chain, with git alone.
func BenchmarkEdit(b *testing.B) {
	for _, size := range []struct {
		name   string
		files  int
		withGo bool
	}{{"1file", 0, false}, {"GoSource", 0, true}, {"100000files", 100_000, false}} {
		b.Run(size.name, func(b *testing.B) {
			crew, repo := crewtest.Start(b), repoOf(b, size.files, size.withGo)
			joinAsUser(b, crew, "")
			var task, git time.Duration
			for b.Loop() {
				task += hop(crew, "run: echo more >> edited", "--repo", repo.Dir)
				git += editWithGit(b, repo)
			}
			b.ReportMetric(task.Seconds()*1000/float64(b.N), "ms/task")
			b.ReportMetric(git.Seconds()*1000/float64(b.N), "ms/git")
			b.ReportMetric(task.Seconds()/git.Seconds(), "x-git")
		})
	}
}

// BenchmarkSetup reports what a cached setup of 30,000 files adds to a task.
func BenchmarkSetup(b *testing.B) {
	crew := crewtest.Start(b)
	joinAsUser(b, crew, "")
	var added time.Duration
	for b.Loop() {
		added += hop(crew, `command: ["true"], setup: "mkdir -p node_modules/{1..1000}; for d in node_modules/*; do touch $d/{1..30}; done"`) -
			hop(crew, `command: ["true"]`)
	}
	b.ReportMetric(added.Seconds()*1000/float64(b.N), "ms-added")
}

// BenchmarkImage reports what a cached image adds to a task.
func BenchmarkImage(b *testing.B) {
	crew, registry := crewtest.Start(b), crewtest.StartRegistry(b)
	crewtest.PushImage(b, registry+"/shell", crewtest.ShellLayer(b), v1.Config{})
	joinAsUser(b, crew, fmt.Sprintf("crew: {images: [%q]}", registry))
	var added time.Duration
	for b.Loop() {
		added += hop(crew, `command: [sh, -c, ":"], image: `+registry+"/shell") - hop(crew, `command: [sh, -c, ":"]`)
	}
	b.ReportMetric(added.Seconds()*1000/float64(b.N), "ms-added")
}
