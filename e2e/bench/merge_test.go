//go:build linux

package bench

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/axcrew/axcrew/e2e/internal/crewtest"
	"github.com/axcrew/axcrew/proto"
)

// BenchmarkMerge times a task that needs 500 others, each of which added a file, and a `pull` of those 500, beside git's merges of the same commits in one clone.
func BenchmarkMerge(b *testing.B) {
	const n = 500
	crew, repo := crewtest.Start(b), repoOf(b, 1000, false)
	crew.Join("bench", "")
	var tasks, names []string
	for i := range n {
		names = append(names, fmt.Sprint("t", i))
		tasks = append(tasks, fmt.Sprintf("- {name: t%d, run: echo %[1]d > made%[1]d}", i))
	}
	tasks = append(tasks, fmt.Sprintf("- {name: all, needs: [%s], run: test -e made0 -a -e made%d}", strings.Join(names, ", "), n-1))
	var merge, pull, git time.Duration
	for b.Loop() {
		run := crew.Submit(strings.Join(tasks, "\n"), "--repo", repo.Dir)
		run.Await("task.started", names[n/2])
		run.Expect(proto.RunCompleted)
		all, clone := run.Task("all"), repo.Clone()
		merge += all.EndedAt.Sub(all.StartedAt)

		began := time.Now()
		crew.In(clone.Dir).Run("axcrew", "pull", run.String(), "--branch", "pulled")
		pull += time.Since(began)

		heads := strings.Fields(clone.Git("rev-list", "--no-merges", "HEAD..pulled"))
		crewtest.Equal(b, len(heads), n)
		clone.Git("gc", "--quiet")
		began = time.Now()
		for _, head := range heads {
			clone.Git("-c", "gc.auto=0", "merge", "--quiet", "--no-edit", head)
		}
		git += time.Since(began)
	}
	b.ReportMetric(merge.Seconds()/float64(b.N), "s/merge")
	b.ReportMetric(pull.Seconds()/float64(b.N), "s/pull")
	b.ReportMetric(git.Seconds()/float64(b.N), "s/git")
}
