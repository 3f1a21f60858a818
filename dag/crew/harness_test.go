package crew

import (
	"encoding/json"
	"fmt"
	"iter"
	"slices"
	"strings"
	"time"

	"github.com/axcrew/axcrew/dag"
	"github.com/axcrew/axcrew/events"
	"github.com/axcrew/axcrew/proto"
)

var (
	dawn  = time.Date(2027, 1, 2, 6, 0, 0, 0, time.UTC)
	admin = proto.Actor{Token: "tok_1", Name: "admin", Role: proto.RoleAdmin}
)

type failer interface {
	Helper()
	Fatalf(string, ...any)
}

// world is a crew with a log and a clock. Events pass through JSON, as they do in a real log.
type world struct {
	t failer
	*Crew
	clock  time.Time
	log    []events.Event
	unseen int
	woken  []proto.DeviceID
	runIDs []proto.RunID
	serial proto.Serial
}

func newWorld(t failer) *world {
	w := &world{t: t, Crew: New(), clock: dawn}
	w.Resume(dawn)
	return w
}

func (w *world) commit() {
	decided := w.Drain()
	w.woken = append(w.woken, decided.Wake...)
	for _, e := range decided.Events {
		data, err := json.Marshal(e)
		if err == nil {
			err = json.Unmarshal(data, &e)
		}
		if err != nil {
			w.t.Fatalf("%v", err)
		}
		w.log = append(w.log, e)
	}
}

// pass lets time go by with the gateway running, and with the given devices sending heartbeats.
func (w *world) pass(d time.Duration, alive ...*machine) {
	for end := w.clock.Add(d); w.clock.Before(end); {
		next := dag.Earliest(end, w.Deadline())
		if len(alive) > 0 {
			next = dag.Earliest(next, w.clock.Add(proto.Heartbeat))
		}
		w.clock = next
		w.Tick(w.clock)
		w.commit()
		for _, m := range alive {
			m.sync(0)
		}
	}
}

func (w *world) logOf(id proto.RunID) iter.Seq2[events.Event, error] {
	return func(yield func(events.Event, error) bool) {
		for _, e := range w.log {
			if e.Run == id && !yield(e, nil) {
				return
			}
		}
	}
}

// restart replaces the crew with what the log says, after some downtime.
func (w *world) restart(downtime time.Duration) {
	w.Crew, w.clock = New(), w.clock.Add(downtime)
	for _, e := range w.log {
		w.Apply(e)
	}
	w.Tick(w.clock)
	for _, id := range w.runIDs {
		if r := w.restored(id); !r.Ended() {
			w.Adopt(r)
		}
	}
	w.Resume(w.clock)
	w.commit()
}

func (w *world) restored(id proto.RunID) *dag.Run {
	r, err := dag.Restore(w.logOf(id))
	if err != nil {
		w.t.Fatalf("%v", err)
	}
	return r
}

func (w *world) run(id proto.RunID) *dag.Run {
	if r := w.Run(id); r != nil {
		return r
	}
	return w.restored(id)
}

func (w *world) submit(tasks ...proto.TaskSpec) proto.RunID {
	return w.submitPlan(proto.Plan{Tasks: tasks})
}

func (w *world) submitPlan(plan proto.Plan) proto.RunID {
	id := proto.RunID(fmt.Sprint("run", len(w.runIDs)+1))
	w.runIDs = append(w.runIDs, id)
	w.Submit(id, events.RunPlanned{Plan: &plan, Submitter: admin})
	w.commit()
	return id
}

func (w *world) request(id proto.RunID, request Request) error {
	defer w.commit()
	return w.Decide(w.run(id), request)
}

func (w *world) cancel(id proto.RunID) error {
	return w.request(id, func(r *dag.Run, now time.Time) ([]events.Event, error) { return r.Cancel(admin, now) })
}

func (w *world) retry(id proto.RunID, from string) error {
	return w.request(id, func(r *dag.Run, now time.Time) ([]events.Event, error) {
		return r.Retry(proto.RetryRequest{From: from}, admin, now)
	})
}

func (w *world) answer(a proto.Approval, option proto.Option) error {
	return w.request(a.RunID, func(r *dag.Run, now time.Time) ([]events.Event, error) {
		return r.Resolve(a.RequestID, proto.Answer{Option: option}, admin, now)
	})
}

func (w *world) task(id proto.RunID, name string) proto.Task {
	tasks := w.View(w.run(id)).Tasks
	return tasks[slices.IndexFunc(tasks, func(t proto.Task) bool { return t.Name == name })]
}

// expect checks the runs' events since the last call, written as "kind" or "kind:task", and that the log replays.
func (w *world) expect(want string) {
	w.t.Helper()
	var got []string
	for _, e := range w.log[w.unseen:] {
		if e.Run != "" && !e.Kind().Private() {
			got = append(got, strings.TrimSuffix(string(e.Kind())+":"+e.Task, ":"))
		}
	}
	w.unseen = len(w.log)
	if !slices.Equal(got, strings.Fields(want)) {
		w.t.Fatalf("events:\n got %s\nwant %s", strings.Join(got, " "), want)
	}
	w.checkReplay()
}

func (w *world) skip() { w.unseen = len(w.log) }

func (w *world) checkReplay() {
	w.t.Helper()
	for _, id := range w.runIDs {
		if outcome, err := dag.Replay(w.logOf(id)); err != nil || outcome.Mismatch != "" {
			w.t.Fatalf("replay of %s: %v %s", id, err, outcome.Mismatch)
		}
	}
}

// machine speaks for a device.
type machine struct {
	*world
	id      proto.DeviceID
	daemon  string
	hello   proto.Hello
	holding []proto.Assignment
	// orders are those of the last reply.
	orders []proto.Order
}

func (w *world) pair(name string, labels proto.Labels) *machine {
	m := &machine{world: w, id: proto.DeviceID(name), hello: proto.Hello{
		Version: proto.Version, Features: proto.Features(), Journal: "first", Labels: labels,
		Offer: proto.Offer{Sandbox: "namespaces", Models: []string{"m"}, Capacity: proto.Capacity{MilliCPU: 4000}},
	}}
	if _, err := w.Pair(m.id, events.DevicePaired{Name: name, PublicKey: name, Labels: proto.Labels{"name": name}}); err != nil {
		w.t.Fatalf("%v", err)
	}
	m.sync(0)
	return m
}

func (m *machine) send(hello bool, free int, reports []proto.Report) proto.SyncReply {
	m.serial++
	sync := proto.Sync{Daemon: m.daemon, Serial: m.serial, Free: free, Reports: reports}
	if hello {
		sync.Hello = new(m.hello)
		for _, a := range m.holding {
			sync.Hello.Holding = append(sync.Hello.Holding, a.Attempt)
		}
	}
	defer m.commit()
	return m.Sync(m.id, sync)
}

// sync claims up to free tasks, and returns their names.
func (m *machine) sync(free int, reports ...proto.Report) string {
	reply := m.send(false, free, reports)
	if reply.NeedHello {
		reply = m.send(true, free, reports)
	}
	m.holding, m.orders = append(m.holding, reply.Assignments...), reply.Orders
	var names []string
	for _, a := range reply.Assignments {
		names = append(names, a.Attempt.Task)
	}
	return strings.Join(names, " ")
}

func (m *machine) about(task string, r proto.Report) proto.Report {
	m.serial++
	r.Serial = m.serial
	r.Attempt = m.holding[slices.IndexFunc(m.holding, func(a proto.Assignment) bool { return a.Attempt.Task == task })].Attempt
	return r
}

func (m *machine) finish(task string, result proto.Result) {
	report := m.about(task, proto.Report{Result: &result})
	m.sync(0, report)
	m.holding = slices.DeleteFunc(m.holding, func(a proto.Assignment) bool { return a.Attempt == report.Attempt })
}

func shell(name string, needs ...string) proto.TaskSpec {
	return proto.TaskSpec{Name: name, Run: "true", Needs: needs}
}

func with(t proto.TaskSpec, change func(*proto.TaskSpec)) proto.TaskSpec {
	change(&t)
	return t
}

var (
	success = proto.Result{}
	failure = proto.Result{Cause: proto.CauseExit, Reason: "exit code 1", ExitCode: new(1)}
)

func same[T comparable](t failer, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("got %v, want %v", got, want)
	}
}
