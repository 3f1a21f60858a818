//go:build linux

package bench

import (
	"context"
	"fmt"
	"io"
	"slices"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sys/unix"

	"github.com/axcrew/axcrew/crewd/client"
	"github.com/axcrew/axcrew/e2e/internal/crewtest"
	"github.com/axcrew/axcrew/proto"
)

// BenchmarkSubscribers sends 100 events a second, each from a commit of its own, to 1,000 WebSockets.
// Latency runs from the event's timestamp, which is taken before the commit and rounded down to a millisecond.
func BenchmarkSubscribers(b *testing.B) {
	const subscribers, perSecond, total = 1000, 100, 500
	crew := crewtest.Start(b)
	var latencies []time.Duration
	var cpu time.Duration
	for b.Loop() {
		status, err := crew.Client.Status(b.Context())
		crewtest.Must(b, err)
		var all errgroup.Group
		arrivals := make([][total]time.Time, subscribers)
		for i := range arrivals {
			socket := crew.Dial(crew.Credentials.Token, "kind=run.completed")
			giveUp := time.AfterFunc(crewtest.Timeout, func() { socket.CloseNow() })
			all.Go(func() error {
				defer socket.CloseNow()
				defer giveUp.Stop()
				for n := range total {
					_, frame, err := socket.Reader(context.Background())
					if err != nil {
						return err
					}
					_, _ = io.Copy(io.Discard, frame) // the next read would fail too
					arrivals[i][n] = time.Now()
				}
				return nil
			})
		}
		began, before := time.Now(), cpuTime(b, crew.Gateway)
		for n := range total {
			time.Sleep(time.Until(began.Add(time.Duration(n) * time.Second / perSecond)))
			all.Go(func() error {
				_, _, err := crew.Client.Submit(b.Context(), client.Submission{Workflow: []byte(crewtest.Workflow("- name: a"))})
				return err
			})
		}
		crewtest.Must(b, all.Wait())
		cpu += cpuTime(b, crew.Gateway) - before
		sent, err := client.Collect(crew.Client.History(b.Context(), client.Filter{After: status.Seq, Kinds: []string{"run.completed"}}))
		crewtest.Must(b, err)
		crewtest.Equal(b, len(sent), total)
		for i := range arrivals {
			for n, e := range sent {
				latencies = append(latencies, arrivals[i][n].Sub(e.Time))
			}
		}
	}
	slices.Sort(latencies)
	b.ReportMetric(latencies[len(latencies)/2].Seconds()*1000, "ms/p50")
	b.ReportMetric(latencies[len(latencies)*99/100].Seconds()*1000, "ms/p99")
	b.ReportMetric(cpu.Seconds()*1e6/float64(len(latencies)), "gateway-cpu-µs/event")
	b.ReportMetric(peakMiB(b, crew.Gateway), "gateway-MiB")
}

// BenchmarkDevices reports what 2,000 connected devices cost the gateway at rest, and its peak memory after they have all worked.
func BenchmarkDevices(b *testing.B) {
	const n = 2000
	crew := crewtest.Start(b)
	joinFleet(b, crew, n)
	for b.Loop() {
		b.ReportMetric(shareOfCore(b, crew.Gateway, 3*proto.Heartbeat), "%core")
		began := time.Now()
		crew.Submit(tasks(5*n, func(i int) string { return fmt.Sprintf("device: {name: d%d}, ", i%n) })).Await("run.completed", "")
		b.ReportMetric(5*n/time.Since(began).Seconds(), "tasks/s")
	}
	b.ReportMetric(peakMiB(b, crew.Gateway), "gateway-MiB")
}

// BenchmarkIdle reports what a gateway and its one device cost once a run has ended.
func BenchmarkIdle(b *testing.B) {
	crew := crewtest.Start(b)
	device := crew.Join("bench", "")
	crew.Submit("- {name: a, command: [/bin/true]}").Expect(proto.RunCompleted)
	for b.Loop() {
		b.ReportMetric(shareOfCore(b, crew.Gateway, 15*time.Second), "%core")
	}
	b.ReportMetric(peakMiB(b, crew.Gateway), "gateway-MiB")
	b.ReportMetric(peakMiB(b, device.Daemon), "device-MiB")
}

// shareOfCore watches a process for a while, and returns a percentage.
func shareOfCore(b *testing.B, p *crewtest.Process, while time.Duration) float64 {
	before := cpuTime(b, p)
	time.Sleep(while)
	return 100 * (cpuTime(b, p) - before).Seconds() / while.Seconds()
}

// cpuTime returns how much a running process has used.
func cpuTime(b *testing.B, p *crewtest.Process) time.Duration {
	var used unix.Timespec
	clock := ^int32(p.Pid())<<3 | 2 // as clock_getcpuclockid(3) gives
	crewtest.Must(b, unix.ClockGettime(clock, &used))
	return time.Duration(used.Nano())
}
