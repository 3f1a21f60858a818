//go:build linux

// Package bench times the real programs, as users run them.
package bench

import (
	"context"
	"flag"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/axcrew/axcrew/e2e/internal/crewtest"
)

func TestMain(m *testing.M) {
	if flag.Parse(); flag.Lookup("test.bench").Value.String() != "" { // or the programs would be built for nothing
		crewtest.Main(m)
	}
}

// A kind of task has these fields, and a device with this many slots.
type kind struct{ name, fields, slots string }

var (
	sandboxed   = kind{"sandboxed", "", "16"}
	unsandboxed = kind{"unsandboxed", "sandbox: none, ", "64"}
	kinds       = []kind{sandboxed, unsandboxed}
)

// BenchmarkChain reports the time from one task's start to the next one's.
func BenchmarkChain(b *testing.B) {
	for _, k := range kinds {
		for _, n := range []int{100, 1000} {
			b.Run(fmt.Sprintf("%s/%d", k.name, n), func(b *testing.B) {
				each := k.timeRun(b, crewtest.Start(b), n, chained)
				b.ReportMetric(each.Seconds()*1000, "ms/hop")
			})
		}
	}
}

// BenchmarkFanOut reports how many independent tasks end in a second.
func BenchmarkFanOut(b *testing.B) {
	for _, k := range kinds {
		for _, n := range []int{1000, 10_000} {
			b.Run(fmt.Sprintf("%s/%d", k.name, n), func(b *testing.B) {
				b.ReportMetric(1/k.timeRun(b, crewtest.Start(b), n, independent).Seconds(), "tasks/s")
			})
		}
	}
}

// BenchmarkCluster is the two above on a gateway of three nodes.
func BenchmarkCluster(b *testing.B) {
	b.Run("chain", func(b *testing.B) {
		b.ReportMetric(unsandboxed.timeRun(b, crewtest.Start(b).Grow(3).Leader(), 1000, chained).Seconds()*1000, "ms/hop")
	})
	b.Run("fan-out", func(b *testing.B) {
		b.ReportMetric(1/unsandboxed.timeRun(b, crewtest.Start(b).Grow(3).Leader(), 10_000, independent).Seconds(), "tasks/s")
	})
}

// BenchmarkSmallRuns reports how many runs of one task end in a second, with 32 clients submitting.
func BenchmarkSmallRuns(b *testing.B) {
	const n = 10_000
	crew := crewtest.Start(b)
	unsandboxed.join(crew)
	for b.Loop() {
		submitMany(b, crew, n, "- {name: a, sandbox: none, command: [/bin/true]}")
		crew.Submit("- {name: last, priority: -1, command: [/bin/true]}").Await("run.completed", "")
	}
	b.ReportMetric(float64(b.N*n)/b.Elapsed().Seconds(), "runs/s")
}

// tasks returns n /bin/true tasks, t0 and on, with more fields that each end in a comma.
func tasks(n int, fields func(i int) string) string {
	var text strings.Builder
	for i := range n {
		fmt.Fprintf(&text, "- {name: t%d, %scommand: [/bin/true]}\n", i, fields(i))
	}
	return text.String()
}

func independent(int) string { return "" }

func chained(i int) string {
	if i == 0 {
		return ""
	}
	return fmt.Sprintf("needs: [t%d], ", i-1)
}

func (k kind) join(crew *crewtest.Crew) {
	crew.Pair("bench", crewtest.Unsandboxed).Start("ax", "crew", "connect", "--slots", k.slots).AwaitSaid("msg=connected")
}

// timeRun times n /bin/true tasks on one device, from submission to the run's end, and returns the time for each.
func (k kind) timeRun(b *testing.B, crew *crewtest.Crew, n int, needs func(i int) string) time.Duration {
	k.join(crew)
	file := crew.File(tasks(n, func(i int) string { return k.fields + needs(i) }))
	for b.Loop() {
		crew.SubmitFile(file).Await("run.completed", "")
	}
	return b.Elapsed() / time.Duration(b.N*n)
}

// BenchmarkMillionEvents times a restart after kill -9, and a subscriber that reads the whole log.
func BenchmarkMillionEvents(b *testing.B) {
	crew := crewtest.Start(b)
	addEvents(b, crew, 100)
	b.Run("restart", func(b *testing.B) {
		for b.Loop() {
			crew.Gateway.Kill()
			crew.Restart()
		}
	})
	b.Run("replay", func(b *testing.B) {
		const total = 1_000_000
		for b.Loop() {
			socket := crew.Dial(crew.Credentials.Token, "after=0")
			for range total {
				_, _, err := socket.Read(context.Background())
				crewtest.Must(b, err)
			}
		}
		b.ReportMetric(float64(b.N*total)/b.Elapsed().Seconds(), "events/s")
	})
}
