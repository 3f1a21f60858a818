//go:build linux && chaos

// Package chaos kills, freezes and cuts off the nodes of a gateway and its devices
// while they work. It judges them by what the tasks wrote down and the clients were told.
package chaos

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/axcrew/axcrew/e2e/internal/crewtest"
	"github.com/axcrew/axcrew/events"
	"github.com/axcrew/axcrew/proto"
)

var (
	faults = flag.Int("faults", 16, "how many faults to cause, at least")
	tasks  = flag.Int("tasks", 1000, "how many tasks to run, at least")
	seed   = flag.Uint64("seed", 1, "chooses the faults")
)

const (
	width      = 100 // tasks in a run, besides its gate
	faultEvery = time.Second
)

func TestMain(m *testing.M) { crewtest.Main(m) }

type world struct {
	t                 *testing.T
	gateways, devices []*host
	client            *host
	ledger            string
	// acknowledged has the runs that a client was told had started, and approved those whose approval it was told had counted.
	acknowledged, approved []string
}

func TestChaos(t *testing.T) {
	w := build(t)
	subscriber := w.client.Start("axcrew", "watch", "--json", "--after", "0")
	var trouble sync.WaitGroup
	var submitted atomic.Bool
	trouble.Go(func() {
		w.causeFaults(func(caused int) bool { return caused >= *faults && submitted.Load() || t.Failed() })
	})
	defer trouble.Wait()
	w.submitAll(time.Now(), time.Duration(*faults)*faultEvery)
	submitted.Store(true)
	trouble.Wait()

	var runs []proto.Run
	for _, id := range w.acknowledged {
		w.insist("wait", id)
		runs = append(runs, crewtest.Decode[proto.Run](t, w.insist("get", "run", id, "-o", "json")))
		w.client.Run("axcrew", "replay", id)
	}
	last := crewtest.Decode[proto.Status](t, w.insist("status", "-o", "json")).Seq
	subscriber.AwaitSaid(fmt.Sprintf(`{"seq":%d,`, last))
	w.checkLedger(runs)
	w.checkEvents(subscriber.Stdout.String())
}

func build(t *testing.T) *world {
	n := newNetwork(t)
	w := &world{t: t, client: n.add("client"), ledger: filepath.Join(t.TempDir(), "ledger")}
	for i := range 3 {
		g := n.add(fmt.Sprint("gateway", i))
		if g.command = []string{"axcrew", "up", "--url", "https://" + g.address + ":8765"}; i > 0 {
			g.command = append(g.command, "--join", w.gateways[0].Run("axcrew", "invite", "--role", "node"))
		}
		g.launch()
		g.process.AwaitSaid("The gateway is up")
		w.gateways = append(w.gateways, g)
	}
	first := w.gateways[0]
	crewtest.Eventually(t, func() bool { return strings.Count(first.Run("axcrew", "status", "-o", "json"), `"current": true`) == 3 })
	w.client.Run("axcrew", "login", first.Run("axcrew", "invite", "--role", "operator"))
	for i := range 3 {
		d := n.add(fmt.Sprint("device", i))
		d.Write(".ax/config.yaml", crewtest.Unsandboxed)
		d.Run("ax", "crew", "pair", first.Run("axcrew", "invite"), "--name", d.name)
		d.command = []string{"ax", "crew", "connect", "--slots", "16"}
		d.launch()
		w.devices = append(w.devices, d)
	}
	return w
}

// insist repeats a command until it reaches the gateway, and returns its output.
func (w *world) insist(args ...string) string {
	for range 20 {
		if p := w.client.Start("axcrew", args...); p.Wait() != 4 {
			return strings.TrimSpace(p.Stdout.String())
		}
	}
	w.t.Fatalf("axcrew %s never got through", args)
	return ""
}

// submitAll spreads the runs over a period. A retry is slow, so that the attempt
// that it replaced can come back with a result while it is still running.
func (w *world) submitAll(began time.Time, period time.Duration) {
	var workflow strings.Builder
	workflow.WriteString("- {name: gate, approval: ok}\n")
	for i := range width {
		fmt.Fprintf(&workflow, `- {name: t%d, needs: [%s], sandbox: none, retries: 30, lostAfter: 1s, run: 'echo $AX_RUN $AX_TASK $AX_ATTEMPT $AX_DEVICE >> %s; `+
			`sleep $((AX_ATTEMPT > 1 ? 8 : 0)).1; echo "by=$AX_ATTEMPT $AX_DEVICE" > $AX_OUTPUT'}`+"\n", i, []string{"gate", fmt.Sprint("t", i-20)}[min(i/20, 1)], w.ledger)
	}
	file, runs := w.client.File(workflow.String()), (*tasks+width-1)/width
	for i := range runs {
		time.Sleep(time.Until(began.Add(period * time.Duration(i) / time.Duration(runs))))
		id := w.insist("run", "--detach", "--key", fmt.Sprint("run-", i), file)
		w.acknowledged = append(w.acknowledged, id)
		// A leader that has been cut off can answer from before the run, for a few seconds.
		for pending := []proto.Approval{{}}; len(pending) > 0 || !slices.Contains(w.approved, id); {
			pending = crewtest.Decode[[]proto.Approval](w.t, w.insist("get", "approvals", "-o", "json"))
			for _, a := range pending {
				w.insist("approve", string(a.RequestID))
				w.approved = append(w.approved, string(a.RunID))
			}
		}
	}
}

// causeFaults harms at most one node of the gateway at a time, and any number of devices.
func (w *world) causeFaults(enough func(caused int) bool) {
	random := rand.New(rand.NewPCG(*seed, 0))
	type harm struct {
		until time.Time
		heal  func()
	}
	harmed, counts := map[*host]harm{}, map[string]int{}
	for caused := 0; !enough(caused) || len(harmed) > 0; time.Sleep(faultEvery) {
		for h, harm := range harmed {
			if time.Now().After(harm.until) {
				harm.heal()
				delete(harmed, h)
			}
		}
		candidates := slices.Clone(w.devices)
		if !slices.ContainsFunc(w.gateways, func(g *host) bool { return harmed[g].heal != nil }) {
			candidates = append(candidates, w.gateways...)
		}
		candidates = slices.DeleteFunc(candidates, func(h *host) bool { return harmed[h].heal != nil })
		if enough(caused) || len(candidates) == 0 {
			continue
		}
		h, kind := candidates[random.IntN(len(candidates))], []string{"kill", "freeze", "cut"}[random.IntN(3)]
		// Some outlast both an election and the silence that a device is allowed.
		harm := harm{until: time.Now().Add(time.Duration([]int{0, 0, 0, 0, 1, 1, 2, 12}[random.IntN(8)]) * time.Second)}
		switch kind {
		case "kill":
			h.process.Kill()
			harm.heal = h.launch
		case "freeze":
			h.process.Signal(syscall.SIGSTOP)
			harm.heal = func() { h.process.Signal(syscall.SIGCONT) }
		default:
			h.unplug()
			harm.heal = h.plugIn
		}
		harmed[h], caused = harm, caused+1
		counts[kind+" "+strings.TrimRight(h.name, "012")]++
	}
	w.t.Logf("seed %d: %v", *seed, counts)
}

// checkLedger checks that no attempt started twice, and that each task's result is that of its last attempt.
func (w *world) checkLedger(runs []proto.Run) {
	data, err := os.ReadFile(w.ledger)
	crewtest.Must(w.t, err)
	ranOn := map[string]string{}
	for line := range strings.Lines(string(data)) {
		fields := strings.Fields(line)
		attempt := strings.Join(fields[:3], "/")
		if ranOn[attempt] != "" {
			w.t.Errorf("%s started twice", attempt)
		}
		ranOn[attempt] = fields[3]
	}
	for _, run := range runs {
		if run.Status != proto.RunCompleted {
			w.t.Errorf("%s is %s", run.ID, run.Status)
		}
		for _, task := range run.Tasks[1:] {
			attempt := proto.AttemptID{Run: run.ID, Task: task.Name, Number: task.Attempt}
			if want := fmt.Sprint(task.Attempt, " ", ranOn[attempt.String()]); task.Outputs["by"] != want {
				w.t.Errorf("%s has the result of %q, and not of %q", attempt, task.Outputs["by"], want)
			}
		}
	}
	w.t.Logf("%d tasks in %d runs took %d attempts", len(runs)*width, len(runs), len(ranOn))
}

// checkEvents checks that a subscriber saw every event once, and nothing twice that must happen once.
func (w *world) checkEvents(stream string) {
	var seq uint64
	counts := map[events.Kind]int{}
	for line := range strings.Lines(stream) {
		if e := crewtest.Decode[events.Event](w.t, line); e.Seq != seq+1 {
			w.t.Fatalf("event %d came after %d", e.Seq, seq)
		} else {
			seq = e.Seq
			counts[e.Kind()]++
		}
	}
	runs := len(w.acknowledged)
	for kind, want := range map[events.Kind]int{"run.started": runs, "permission.resolved": runs, "task.completed": runs * (width + 1)} {
		if counts[kind] != want {
			w.t.Errorf("there are %d events of kind %s, want %d", counts[kind], kind, want)
		}
	}
	w.t.Logf("events: %v", counts)
}
