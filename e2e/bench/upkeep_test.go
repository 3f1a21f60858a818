//go:build linux

package bench

import (
	"io/fs"
	"path/filepath"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/axcrew/axcrew/crewd/client"
	"github.com/axcrew/axcrew/e2e/internal/crewtest"
	"github.com/axcrew/axcrew/proto"
)

// submitMany submits n copies of a workflow, from 32 clients at once.
func submitMany(b *testing.B, crew *crewtest.Crew, n int, tasks string) {
	var clients errgroup.Group
	clients.SetLimit(32)
	for range n {
		clients.Go(func() error {
			_, _, err := crew.Client.Submit(b.Context(), client.Submission{Workflow: []byte(crewtest.Workflow(tasks))})
			return err
		})
	}
	crewtest.Must(b, clients.Wait())
}

// BenchmarkRetention shows whether disk and memory level off over 100,000 runs, of which 4 MB are kept.
func BenchmarkRetention(b *testing.B) {
	crew := crewtest.Start(b, "--keep-size", "4MB", "--keep-for", "5s")
	for b.Loop() {
		for _, at := range []string{"20k", "40k", "60k", "80k", "100k"} {
			submitMany(b, crew, 20_000, "- name: a")
			var size int64
			_ = filepath.WalkDir(crew.Home, func(_ string, entry fs.DirEntry, err error) error {
				if err == nil {
					if info, err := entry.Info(); err == nil {
						size += info.Size()
					}
				}
				return nil
			})
			b.ReportMetric(float64(size>>20), "disk-MiB@"+at)
			b.ReportMetric(peakMiB(b, crew.Gateway), "peak-MiB@"+at)
		}
	}
}

// BenchmarkFailover times from kill -9 of the leader of three nodes until a new run has completed.
func BenchmarkFailover(b *testing.B) {
	nodes := crewtest.Start(b).Grow(3)
	nodes[0].Join("bench", "")
	var total, worst time.Duration
	for b.Loop() {
		leader := nodes.Leader()
		survivor := nodes.Without(leader)[0]
		began := time.Now()
		leader.Gateway.Kill()
		survivor.Submit("- {name: a, command: [/bin/true]}").Expect(proto.RunCompleted)
		total, worst = total+time.Since(began), max(worst, time.Since(began))
		leader.Restart()
	}
	b.ReportMetric(total.Seconds()/float64(b.N), "s/failover")
	b.ReportMetric(worst.Seconds(), "s/worst")
}
