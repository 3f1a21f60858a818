//go:build linux && chaos

// Package chaos kills, freezes and cuts off the nodes of a growing gateway and its devices, stalls their
// links and fills their disks while they work. It judges them by what the tasks wrote down and the clients were told.
package chaos

import (
	"cmp"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/axcrew/axcrew/e2e/internal/crewtest"
	"github.com/axcrew/axcrew/events"
	"github.com/axcrew/axcrew/proto"
)

var (
	faults = flag.Int("faults", 16, "how many faults to cause, at least")
	tasks  = flag.Int("tasks", 1000, "how many tasks to run, at least")
	edits  = flag.Int("edits", 4, "how many runs work on a repository")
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
	// acknowledged has the runs of plain tasks that a client was told had started.
	acknowledged []string
	project
	talks talks
}

func TestChaos(t *testing.T) {
	w := build(t)
	subscriber := w.client.Start("axcrew", "watch", "--json", "--after", "0")
	subscriber.AwaitSaid(`{"seq":1,`)
	var (
		trouble, submitting, approving sync.WaitGroup
		submitted, ended               atomic.Bool
	)
	trouble.Go(func() {
		w.causeFaults(func(caused int) bool { return caused >= *faults && submitted.Load() || t.Failed() })
	})
	defer trouble.Wait()
	approving.Go(func() { w.approveUntil(&ended) })
	defer approving.Wait()
	defer ended.Store(true)
	period := time.Duration(*faults) * faultEvery
	submitting.Go(func() { w.submitAll(period) })
	submitting.Go(func() { w.submitEdits(period) })
	submitting.Go(func() { w.talk(period) })
	submitting.Wait()
	submitted.Store(true)
	trouble.Wait()

	w.checkNothingGaveWay()
	plain, editing, talking := w.await(w.acknowledged), w.await(w.editing), w.await(w.talks.runs)
	last := crewtest.Decode[proto.Status](t, w.insist("status", "-o", "json")).Seq
	subscriber.AwaitSaid(fmt.Sprintf(`{"seq":%d,`, last))
	w.checkLedger(plain)
	w.checkEdits(w.checkEvents(subscriber.Stdout.String()))
	w.checkPushes(editing)
	w.checkTalks(talking)
}

// build starts a gateway of one node. Two more join while it works.
func build(t *testing.T) *world {
	n := newNetwork(t)
	w := &world{t: t, client: n.add("client"), ledger: filepath.Join(t.TempDir(), "ledger"), project: newProject(t), talks: talks{accepted: map[string][]string{}}}
	for i := range 3 {
		g := n.add(fmt.Sprint("gateway", i))
		g.command = []string{"axcrew", "up", "--url", "https://" + g.address + ":8765"}
		w.gateways = append(w.gateways, g)
	}
	first := w.gateways[0]
	first.launch()
	first.process.AwaitSaid("The gateway is up")
	for _, g := range w.gateways[1:] {
		g.command = append(g.command, "--join", first.Run("axcrew", "invite", "--role", "node", "--ttl", "1h"))
	}
	w.client.Run("axcrew", "login", first.Run("axcrew", "invite", "--role", "operator"))
	for i := range 3 {
		d := n.add(fmt.Sprint("device", i))
		d.relay(w.model.URL)
		d.Write(".ax/config.yaml", w.model.Config()+"crew: {allowUnsandboxed: true, repositories: ["+w.remote.Dir+"]}\n")
		d.Run("ax", "crew", "pair", first.Run("axcrew", "invite"), "--name", d.name)
		d.command = []string{"ax", "crew", "connect", "--slots", "16"}
		d.launch()
		w.devices = append(w.devices, d)
	}
	return w
}

// checkNothingGaveWay tells a run that retention has deleted, as it may when a disk is full, from one that is lost.
func (w *world) checkNothingGaveWay() {
	for _, g := range w.gateways {
		for _, p := range g.launched {
			if _, deletion, found := strings.Cut(p.Stderr.String(), `msg="deleted a run`); found {
				w.t.Fatalf("the runs hold too much for this test, since %s deleted a run%.200s", g.name, deletion)
			}
		}
	}
}

// await returns the runs once they have ended, and checks that they replay.
func (w *world) await(ids []string) (runs []proto.Run) {
	for _, id := range ids {
		w.insist("wait", id)
		runs = append(runs, crewtest.Decode[proto.Run](w.t, w.insist("get", "run", id, "-o", "json")))
		w.client.Run("axcrew", "replay", id)
	}
	return runs
}

func (w *world) approveUntil(ended *atomic.Bool) {
	for ; !ended.Load(); time.Sleep(faultEvery / 4) {
		for _, a := range crewtest.Decode[[]proto.Approval](w.t, cmp.Or(w.insist("get", "approvals", "-o", "json"), "[]")) {
			if a.Workflow == "talk" && rand.N(3) == 0 {
				w.reply(string(a.RunID), string(a.RequestID))
			} else {
				w.insist("approve", string(a.RequestID))
			}
		}
	}
}

// spread starts n runs over a period, each exactly once, and returns their IDs.
func (w *world) spread(n int, period time.Duration, file string, flags ...string) (ids []string) {
	began := time.Now()
	for i := 0; i < n && !w.t.Failed(); i++ {
		time.Sleep(time.Until(began.Add(period * time.Duration(i) / time.Duration(n))))
		key, id := fmt.Sprint(filepath.Base(file), i), ""
		crewtest.Eventually(w.t, func() bool { // a gateway whose disk is full refuses
			id = w.insist(slices.Concat([]string{"run", "--detach", "--key", key, file}, flags, []string{"--param", "key=" + key})...)
			return id != ""
		})
		ids = append(ids, id)
	}
	return ids
}

// insist repeats a command until it reaches the gateway, and returns its output.
func (w *world) insist(args ...string) string {
	for deadline := time.Now().Add(crewtest.Timeout); time.Now().Before(deadline); time.Sleep(faultEvery / 10) {
		if p := w.client.Start("axcrew", args...); p.Wait() != 4 {
			return strings.TrimSpace(p.Stdout.String())
		}
	}
	w.t.Fatalf("axcrew %s never got through", args)
	return ""
}

// submitAll spreads the runs over a period. A retry is slow, so that the attempt
// that it replaced can come back with a result while it is still running.
func (w *world) submitAll(period time.Duration) {
	var workflow strings.Builder
	workflow.WriteString("- {name: gate, approval: ok}\n")
	for i := range width {
		fmt.Fprintf(&workflow, `- {name: t%d, needs: [%s], sandbox: none, retries: 30, lostAfter: 1s, run: 'echo $AX_RUN $AX_TASK $AX_ATTEMPT $AX_DEVICE >> %s; `+
			`sleep $((AX_ATTEMPT > 1 ? 8 : 0)).1; echo "by=$AX_ATTEMPT $AX_DEVICE" > $AX_OUTPUT'}`+"\n", i, []string{"gate", fmt.Sprint("t", i-20)}[min(i/20, 1)], w.ledger)
	}
	file := w.client.Write("plain.yaml", crewtest.Workflow(workflow.String())+"  params: {key: }\n")
	w.acknowledged = w.spread((*tasks+width-1)/width, period, file)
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
// It returns what was reported as kept on a device.
func (w *world) checkEvents(stream string) map[proto.AttemptID]*proto.Kept {
	kept := map[proto.AttemptID]*proto.Kept{}
	var seq uint64
	counts := map[events.Kind]int{}
	for line := range strings.Lines(stream) {
		e := crewtest.Decode[events.Event](w.t, line)
		if e.Seq != seq+1 {
			w.t.Fatalf("event %d came after %d", e.Seq, seq)
		}
		seq = e.Seq
		if !slices.Contains(w.talks.runs, string(e.Run)) {
			counts[e.Kind()]++
		}
		if retrying, ok := e.Payload.(events.TaskRetrying); ok {
			kept[proto.AttemptID{Run: e.Run, Task: e.Task, Number: e.Attempt}] = retrying.Kept
		}
	}
	runs, completed := len(w.acknowledged)+len(w.editing), len(w.acknowledged)*(width+1)+len(w.editing)*editingTasks
	for kind, want := range map[events.Kind]int{"run.started": runs, "permission.resolved": runs, "task.completed": completed} {
		if counts[kind] != want {
			w.t.Errorf("there are %d events of kind %s, want %d", counts[kind], kind, want)
		}
	}
	w.t.Logf("events: %v", counts)
	return kept
}
