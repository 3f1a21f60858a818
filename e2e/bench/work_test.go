//go:build linux

package bench

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/axcrew/axcrew/e2e/internal/crewtest"
	"github.com/axcrew/axcrew/proto"
)

// BenchmarkCheckout compares, on a repository of 10,000 files, the time from a
// later task's start to its first command with that of `git worktree add`.
func BenchmarkCheckout(b *testing.B) {
	var files []string
	for i := range 10_000 {
		files = append(files, fmt.Sprintf("dir%d/file%d.txt", i%100, i), strings.Repeat(fmt.Sprintln("line of file", i), 100))
	}
	crew, repo := crewtest.Start(b), crewtest.NewRepo(b, files...)
	repo.Git("gc", "--quiet")
	device := crew.Join("bench", "")
	var checkout, whole, worktree time.Duration
	for b.Loop() {
		run := crew.Submit(`
- {name: first, run: echo one more line >> dir1/file1.txt}
- {name: later, needs: [first], approval: ok, run: 'echo "at=$(date +%s%N)" > $AX_OUTPUT; echo another >> dir2/file2.txt'}`, "--repo", repo.Dir)
		// The gate lets both be timed on a device that has finished clearing up.
		gate := run.AwaitApproval(1)
		crewtest.Eventually(b, func() bool {
			left, _ := filepath.Glob(filepath.Join(device.Home, ".ax/crew/work/*"))
			return len(left) == 0
		})
		began := time.Now()
		repo.Git("worktree", "add", "--quiet", "--detach", b.TempDir())
		worktree += time.Since(began)

		crew.Axcrew("approve", string(gate.RequestID))
		run.Expect(proto.RunCompleted)
		task := run.Task("later")
		at, _ := strconv.ParseInt(task.Outputs["at"], 10, 64)
		checkout, whole = checkout+time.Unix(0, at).Sub(task.StartedAt), whole+task.EndedAt.Sub(task.StartedAt)
	}
	b.ReportMetric(float64(checkout.Milliseconds())/float64(b.N), "ms/checkout")
	b.ReportMetric(float64(whole.Milliseconds())/float64(b.N), "ms/task")
	b.ReportMetric(checkout.Seconds()/worktree.Seconds(), "x-worktree")
}

// BenchmarkArtifact hands a file of 1 GiB from one task to another, and reports the most memory that each program held.
func BenchmarkArtifact(b *testing.B) {
	crew := crewtest.Start(b)
	device := crew.Join("bench", "")
	for b.Loop() {
		crew.Submit(`
- {name: make, artifacts: [big], run: 'echo $AX_RUN > big; truncate -s 1G big'}
- {name: use, needs: [make], run: 'test $(stat -c %s $AX_ARTIFACTS/make/big) = 1073741824'}`).Expect(proto.RunCompleted)
	}
	b.ReportMetric(peakMiB(b, crew.Gateway), "gateway-MiB")
	b.ReportMetric(peakMiB(b, device.Daemon), "device-MiB")
}

// BenchmarkFlood has a task print 1 GB, and reports the most memory that each program held.
func BenchmarkFlood(b *testing.B) {
	crew := crewtest.Start(b)
	device := crew.Join("bench", "")
	for b.Loop() {
		crew.Submit(`- {name: flood, run: head -c 1000000000 /dev/zero}`).Await("run.completed", "")
	}
	b.ReportMetric(peakMiB(b, crew.Gateway), "gateway-MiB")
	b.ReportMetric(peakMiB(b, device.Daemon), "device-MiB")
}

func peakMiB(b *testing.B, p *crewtest.Process) float64 {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", p.Pid()))
	crewtest.Must(b, err)
	kib, _ := strconv.ParseFloat(string(regexp.MustCompile(`VmHWM:\s*(\d+)`).FindSubmatch(status)[1]), 64)
	return kib / 1024
}
