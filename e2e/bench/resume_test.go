//go:build linux

package bench

import (
	"iter"
	"testing"
	"time"

	"github.com/axcrew/axcrew/crewd/client"
	"github.com/axcrew/axcrew/e2e/internal/crewtest"
	"github.com/axcrew/axcrew/events"
)

// BenchmarkResume reports the time from starting `axcrew resume` until a subscriber has the command's first output.
func BenchmarkResume(b *testing.B) {
	crew := crewtest.Start(b)
	crew.Join("bench", "")
	run := crew.Submit("- {name: a, run: echo up; exec sleep 300}")
	next, stop := iter.Pull2(crew.Client.Subscribe(b.Context(), client.Filter{Run: run.ID}))
	defer stop()
	await := func(kind events.Kind) {
		for {
			e, err, _ := next()
			if crewtest.Must(b, err); e.Kind() == kind {
				return
			}
		}
	}
	await("task.output")
	var total time.Duration
	for b.Loop() {
		crew.Axcrew("suspend", run.String()+"/a")
		await("task.suspended")
		began := time.Now()
		crew.Axcrew("resume", run.String()+"/a")
		await("task.output")
		total += time.Since(began)
	}
	b.ReportMetric(total.Seconds()*1000/float64(b.N), "ms/resume")
}
