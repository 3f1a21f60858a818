//go:build linux

package bench

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/axcrew/axcrew/e2e/internal/crewtest"
)

// BenchmarkNoisyRestart times a gateway from its start until it serves, with one unfinished run whose tasks have each printed
// 10 MB. It also reports how fast that is taken in, printed and replayed, and how long `axcrew logs` takes for a task that printed one line.
func BenchmarkNoisyRestart(b *testing.B) {
	for _, megabytes := range []int{0, 300} {
		b.Run(fmt.Sprintf("%dMB", megabytes), func(b *testing.B) {
			crew := crewtest.Start(b)
			crew.Join("bench", "")
			var tasks strings.Builder
			tasks.WriteString("- {name: t0, run: echo quiet}\n")
			for i := 1; i <= megabytes/10; i++ {
				fmt.Fprintf(&tasks, "- {name: t%d, needs: t%d, run: (yes 'a line of what a build might print at about its usual length' || true) | head -c 10000000}\n", i, i-1)
			}
			began := time.Now()
			run := crew.Submit(tasks.String() + fmt.Sprintf("- {name: gate, needs: t%d, approval: Go on}", megabytes/10))
			run.AwaitApproval(1)
			intake := time.Since(began)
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
			b.ReportMetric(float64(megabytes)/intake.Seconds(), "MB/s-in")
			for unit, command := range map[string]string{"MB/s-printed": "logs", "MB/s-replayed": "replay"} {
				began := time.Now()
				crew.StartShell("", fmt.Sprintf("axcrew %s %s >/dev/null", command, run)).Expect(0)
				b.ReportMetric(float64(megabytes)/time.Since(began).Seconds(), unit)
			}
		})
	}
}
