//go:build linux

package bench

import (
	"fmt"
	"go/build"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/axcrew/axcrew/e2e/internal/crewtest"
)

// These print without end. The first is real text, since the log compresses a repeated line to almost nothing.
var (
	printListing = "while cat " + build.Default.GOROOT + "/api/go1*.txt; do :; done"
	printColours = "yes '\x1b[32m✓\x1b[0m\t\"example.com/shop/cart\" #42 \x1b[2m(0.42s)\x1b[0m coverage: 81.5%' || true"
)

// noisyTasks returns a chain in which t0 prints one line, each further task prints 10 MB, and a gate waits at the end.
func noisyTasks(megabytes int, printer, fields string) string {
	var tasks strings.Builder
	tasks.WriteString("- {name: t0, run: echo quiet}\n")
	script := "(" + printer + ") | head -c 10000000"
	for i := 1; i <= megabytes/10; i++ {
		fmt.Fprintf(&tasks, "- {name: t%d, needs: t%d, run: %q%s}\n", i, i-1, script, fields)
	}
	return tasks.String() + fmt.Sprintf("- {name: gate, needs: t%d, approval: Go on}", megabytes/10)
}

// BenchmarkOutput reports how fast 300 MB of output is taken in, printed and replayed, and the processor time that each program spends on it.
func BenchmarkOutput(b *testing.B) {
	const (
		megabytes = 300
		secret    = ", env: [{name: TOKEN, valueFrom: {secretKeyRef: {name: release, key: token}}}]"
	)
	for _, input := range []struct{ name, printer, fields string }{
		{"listing", printListing, ""}, {"listing-with-a-secret", printListing, secret}, {"one-coloured-line", printColours, ""},
	} {
		b.Run(input.name, func(b *testing.B) {
			for b.Loop() {
				crew := crewtest.Start(b)
				device := crew.Pair("bench", "")
				device.StartWithInput("tok_4eC39HqLyjWDarjtT1zdp7dc", "ax", "secret", "set", "release", "token").Expect(0)
				device.Connect()
				measure := func(step, sender string, spent func() time.Duration, do func()) {
					began, gatewayBefore, before := time.Now(), cpuTime(b, crew.Gateway), spent()
					do()
					b.ReportMetric(megabytes/time.Since(began).Seconds(), step+"-MB/s")
					b.ReportMetric((cpuTime(b, crew.Gateway) - gatewayBefore).Seconds(), step+"-gateway-cpu-s")
					b.ReportMetric((spent() - before).Seconds(), step+"-"+sender+"-cpu-s")
				}
				var run *crewtest.Run
				measure("in", "device", func() time.Duration { return cpuTime(b, device.Daemon) }, func() {
					run = crew.Submit(noisyTasks(megabytes, input.printer, input.fields))
					run.AwaitApproval(1)
				})
				for _, command := range []string{"logs", "replay"} {
					measure(command, "command", func() time.Duration { return endedChildrensTime(b) }, func() {
						crew.StartShell("", fmt.Sprintf("axcrew %s %s >/dev/null", command, run)).Expect(0)
					})
				}
			}
		})
	}
}

// endedChildrensTime returns the processor time of all the programs that have been started here and have ended.
func endedChildrensTime(b *testing.B) time.Duration {
	var usage syscall.Rusage
	crewtest.Must(b, syscall.Getrusage(syscall.RUSAGE_CHILDREN, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
