//go:build linux

// Package bench times the real programs, as users run them.
package bench

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/axcrew/axcrew/crewd/client"
	"github.com/axcrew/axcrew/e2e/internal/crewtest"
	"github.com/axcrew/axcrew/proto"
)

func TestMain(m *testing.M) { crewtest.Main(m) }

var sandboxes = []struct{ name, field string }{{"sandboxed", ""}, {"unsandboxed", "sandbox: none, "}}

// BenchmarkChain reports the time from one task's start to the next one's.
func BenchmarkChain(b *testing.B) {
	for _, sandbox := range sandboxes {
		for _, n := range []int{100, 1000} {
			b.Run(fmt.Sprintf("%s/%d", sandbox.name, n), func(b *testing.B) {
				each := timeRun(b, n, func(i int) string {
					if i == 0 {
						return sandbox.field
					}
					return fmt.Sprintf("%sneeds: [t%d], ", sandbox.field, i-1)
				})
				b.ReportMetric(each.Seconds()*1000, "ms/hop")
			})
		}
	}
}

// BenchmarkFanOut reports how many independent tasks end in a second.
func BenchmarkFanOut(b *testing.B) {
	for _, sandbox := range sandboxes {
		for _, n := range []int{1000, 10_000} {
			b.Run(fmt.Sprintf("%s/%d", sandbox.name, n), func(b *testing.B) {
				b.ReportMetric(1/timeRun(b, n, func(int) string { return sandbox.field }).Seconds(), "tasks/s")
			})
		}
	}
}

// timeRun times `axcrew run` of n /bin/true tasks on one device, and returns the time for each.
func timeRun(b *testing.B, n int, fields func(i int) string) time.Duration {
	crew := crewtest.Start(b)
	crew.Pair("bench", crewtest.Unsandboxed).Connect("--slots", "16")
	var tasks strings.Builder
	for i := range n {
		fmt.Fprintf(&tasks, "- {name: t%d, %scommand: [/bin/true]}\n", i, fields(i))
	}
	file := crew.File(tasks.String())
	for b.Loop() {
		crew.Axcrew("run", file)
	}
	return b.Elapsed() / time.Duration(b.N*n)
}

// crewWithEvents returns a gateway whose log has a million events, in 100 runs that have ended.
func crewWithEvents(b *testing.B) *crewtest.Crew {
	crew := crewtest.Start(b)
	var tasks strings.Builder
	for i := range 10_000 - 2 {
		fmt.Fprintf(&tasks, "- name: t%d\n", i)
	}
	for range 100 {
		run, _, err := crew.Client.Submit(b.Context(), client.Submission{Workflow: []byte(crewtest.Workflow(tasks.String()))})
		crewtest.Must(b, err)
		crewtest.Equal(b, run.Status, proto.RunCompleted)
	}
	return crew
}

// BenchmarkMillionEvents times a restart after kill -9, and a subscriber that reads the whole log.
func BenchmarkMillionEvents(b *testing.B) {
	crew := crewWithEvents(b)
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
