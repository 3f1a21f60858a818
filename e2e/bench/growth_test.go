//go:build linux

package bench

import (
	"fmt"
	"net/http"
	"os"
	"strings"
	"syscall"
	"testing"
	"text/tabwriter"
	"time"

	"github.com/axcrew/axcrew/e2e/internal/crewtest"
	"github.com/axcrew/axcrew/events"
)

// An input is something that can be made in any size, with the steps whose cost may depend on that size.
type input struct {
	name string
	// n is the small size. The large one is ten times that.
	n     int
	setUp func(w *world, n int)
	// steps has one on each line: a command, or a request such as "GET /api/runs". One that must fail
	// starts with "!". "NAME=" before a command keeps what it prints as $NAME. "await KIND" waits for that event of $RUN, and keeps any $APPROVAL.
	// "elsewhere" runs a command with an empty home.
	steps string
}

// A world is a gateway, and the names that steps can use.
type world struct {
	*crewtest.Crew
	b      *testing.B
	names  map[string]string
	device *crewtest.Device
}

// BenchmarkGrowth prints the cost of each step at both sizes of each input, and reports the most that any grew. Much more than
// ten is a fault. Cost is the CPU time of the command, the gateway and the device's daemon, so a busy machine changes it little.
func BenchmarkGrowth(b *testing.B) {
	for _, in := range inputs {
		b.Run(in.name, func(b *testing.B) {
			steps := strings.Split(strings.TrimSpace(in.steps), "\n")
			for b.Loop() {
				small, large := in.measure(b, in.n, steps), in.measure(b, 10*in.n, steps)
				table, worst := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', tabwriter.AlignRight), 0.0
				fmt.Fprintf(table, "\nms at %d\tat %d\tgrowth\t  %s\n", in.n, 10*in.n, in.name)
				for i, step := range steps {
					growth := large[i].Seconds() / max(small[i].Seconds(), 0.002) // less is noise
					worst = max(worst, growth)
					fmt.Fprintf(table, "%.1f\t%.1f\t%.1f\t  %s\n", small[i].Seconds()*1000, large[i].Seconds()*1000, growth, strings.TrimSpace(step))
				}
				crewtest.Must(b, table.Flush())
				b.ReportMetric(worst, "x-worst")
			}
		})
	}
}

func (in input) measure(b *testing.B, n int, steps []string) (costs []time.Duration) {
	w := &world{Crew: crewtest.Start(b), b: b, names: map[string]string{}}
	defer w.Gateway.Kill()
	in.setUp(w, n)
	if w.device != nil {
		defer w.device.Daemon.Kill()
	}
	w.do("GET /api/runs?limit=1") // which waits for the read model to be written
	for _, step := range steps {
		before := w.cpuTime()
		w.do(os.Expand(strings.TrimSpace(step), func(name string) string { return w.names[name] }))
		costs = append(costs, w.cpuTime()-before)
	}
	return costs
}

func (w *world) cpuTime() time.Duration {
	var ended syscall.Rusage
	crewtest.Must(w.b, syscall.Getrusage(syscall.RUSAGE_CHILDREN, &ended))
	used := time.Duration(ended.Utime.Nano()+ended.Stime.Nano()) + cpuTime(w.b, w.Gateway)
	if w.device != nil {
		used += cpuTime(w.b, w.device.Daemon)
	}
	return used
}

func (w *world) do(step string) {
	step, fails := strings.CutPrefix(step, "! ")
	words := strings.Fields(step)
	name, program, keep := strings.Cut(words[0], "=")
	switch {
	case keep:
		w.names[name] = w.Run(program, words[1:]...)
	case name == "await":
		if asked, ok := w.RunWithID(w.names["RUN"]).Await(words[1], "").Payload.(events.PermissionRequested); ok {
			w.names["APPROVAL"] = string(asked.RequestID)
		}
	case name == strings.ToUpper(name):
		status, body := w.HTTP(w.Credentials.Token, words[0]+" "+words[1], strings.Join(words[2:], " "))
		if status >= http.StatusBadRequest != fails {
			w.b.Fatalf("%s gave %d %.300s", step, status, body)
		}
	case name == "elsewhere":
		crewtest.NewMachine(w.b).In(w.Dir).Run(words[1], words[2:]...)
	default:
		quiet := w.In(w.Dir)
		quiet.Via = []string{"sh", "-c", `exec "$0" "$@" > /dev/null`}
		if p := quiet.Start(name, words[1:]...); p.Wait() != 0 != fails {
			w.b.Fatalf("%s exited with %d", step, p.Wait())
		}
	}
}
