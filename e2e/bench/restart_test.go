//go:build linux

package bench

import (
	"fmt"
	"os"
	"testing"
	"time"

	"github.com/axcrew/axcrew/e2e/internal/crewtest"
)

// BenchmarkNoisyRestart times a gateway from its start until it serves, with one unfinished run whose tasks have each printed
// 10 MB. It also reports how long `axcrew logs` takes for a task that printed one line.
func BenchmarkNoisyRestart(b *testing.B) {
	for _, megabytes := range []int{0, 300} {
		b.Run(fmt.Sprintf("%dMB", megabytes), func(b *testing.B) {
			crew := crewtest.Start(b)
			crew.Join("bench", "")
			run := crew.Submit(noisyTasks(megabytes, printListing, ""))
			run.AwaitApproval(1)
			var restarts, logs time.Duration
			for b.Loop() {
				crew.Gateway.Signal(os.Interrupt)
				crew.Gateway.Expect(0)
				began := time.Now()
				crew.Restart()
				restarts += time.Since(began)
				began = time.Now()
				crewtest.Equal(b, run.Logs("t0"), "quiet")
				logs += time.Since(began)
			}
			b.ReportMetric(restarts.Seconds()*1000/float64(b.N), "ms/restart")
			b.ReportMetric(logs.Seconds()*1000/float64(b.N), "ms/logs")
		})
	}
}
