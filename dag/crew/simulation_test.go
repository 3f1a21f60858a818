package crew

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/axcrew/axcrew/dag"
	"github.com/axcrew/axcrew/events"
	"github.com/axcrew/axcrew/proto"
)

var (
	histories = flag.Uint64("histories", 200, "how many histories to simulate")
	firstSeed = flag.Uint64("first-seed", 0, "the seed of the first of them")
)

// TestSimulation plays seeded histories in which messages are lost, repeated and
// delayed, both sides crash, the clock jumps, and people cancel, retry, suspend and answer.
// In three of four, graphs also grow, and agents get replies and revisions.
func TestSimulation(t *testing.T) {
	for seed := *firstSeed; seed < *firstSeed+*histories; seed++ {
		s := &simulation{world: newWorld(seeded{t, seed}), Rand: rand.New(rand.NewPCG(seed, 0)), started: map[proto.AttemptID]bool{}}
		if seed%4 != 0 {
			s.talk = newTalk()
		}
		s.play()
	}
}

type seeded struct {
	*testing.T
	seed uint64
}

func (s seeded) Fatalf(format string, args ...any) {
	s.Helper()
	s.T.Fatalf("seed %d: %s", s.seed, fmt.Sprintf(format, args...))
}

type simulation struct {
	*world
	*rand.Rand
	fleet []*simulated
	// delayed holds requests that are still on their way.
	delayed []func()
	started map[proto.AttemptID]bool
	printed map[proto.AttemptID]int
	// talk is nil in a history that has only what the log's first format had.
	*talk
}

// simulated follows the device's side of the protocol.
type simulated struct {
	*machine
	needHello          bool
	running, suspended []proto.AttemptID
	outbox             []proto.Report
}

func pick[T any](s *simulation, items []T) T { return items[s.IntN(len(items))] }

func (s *simulation) play() {
	s.printed = map[proto.AttemptID]int{}
	for i := range 1 + s.IntN(3) {
		s.fleet = append(s.fleet, &simulated{machine: s.pair(fmt.Sprint("d", i), nil)})
	}
	s.submitRandom()
	for range 200 {
		s.step()
	}
	s.checkRestore()

	// With the faults over and every question answered, all runs must end.
	for round := 0; len(s.runs) > 0; round++ {
		if round == 2000 {
			s.t.Fatalf("runs are stuck: %+v", s.View(s.Run(s.unfinished())).Tasks)
		}
		for _, a := range s.PendingApprovals() {
			_ = s.answer(a, proto.AllowOnce)
		}
		for _, id := range s.runIDs {
			for name := range s.run(id).Names() {
				s.switchTask(id, name, (*dag.Run).Resume)
			}
		}
		for _, d := range s.fleet {
			for _, id := range slices.Clone(d.running) {
				s.succeed(d, id)
			}
			s.exchange(d, "")
		}
		s.pass(time.Second)
	}
	s.checkLog()
	s.checkReplay()
	if s.talk != nil {
		s.checkMessages()
		return
	}
	s.rewriteInFirstFormat(s.IntN(2 * len(s.log)))
	s.checkReplay()
}

// rewriteInFirstFormat makes the log what it would be if the gateway had been upgraded after n events.
func (s *simulation) rewriteInFirstFormat(n int) {
	var log []events.Event
	for i, e := range s.log {
		if i < n {
			e.Input = ""
		}
		if added, ok := e.Payload.(events.TasksAdded); ok && log[len(log)-1].Input == "" {
			log[len(log)-1].Payload.(events.RunPlanned).Plan.Tasks = added.Tasks
			continue
		}
		log = append(log, e)
	}
	s.log = log
}

func (s *simulation) unfinished() proto.RunID {
	return s.runIDs[slices.IndexFunc(s.runIDs, func(id proto.RunID) bool { return s.Run(id) != nil })]
}

func (s *simulation) submitRandom() {
	var tasks []proto.TaskSpec
	for i := range 1 + s.IntN(6) {
		t := shell(fmt.Sprint("t", i))
		for _, earlier := range tasks {
			if s.IntN(3) == 0 {
				t.Needs = append(t.Needs, earlier.Name)
			}
		}
		t.Retries, t.Priority = s.IntN(2), s.IntN(2)
		t.If, t.Approval = pick(s, []string{"", "", "", "always()", "failure()"}), pick(s, []string{"", "", "", "ok?"})
		t.Run, t.ApprovalTimeout = pick(s, []string{"true", "true", "true", ""}), proto.Duration(time.Minute)
		tasks = append(tasks, t)
	}
	if s.talk != nil {
		s.submitPlan(s.enrich(tasks))
	} else {
		s.submit(tasks...)
	}
}

func (s *simulation) step() {
	d, run := pick(s, s.fleet), pick(s, s.runIDs)
	switch n := s.IntN(124); {
	case n >= 112:
		s.speak(run)
	case n >= 100:
		s.switchTask(run, pick(s, []string{"t0", "t1"}), pick(s, []switcher{(*dag.Run).Suspend, (*dag.Run).Suspend, (*dag.Run).Resume}))
	case n < 35:
		s.exchange(d, pick(s, []string{"", "", "", "", "request lost", "reply lost", "delayed"}))
	case n < 65 && len(d.running) > 0:
		s.work(d, pick(s, d.running))
	case n < 70:
		s.submitRandom()
	case n < 74 && len(s.delayed) > 0:
		pick(s, s.delayed)()
	case n < 80:
		s.pass(pick(s, []time.Duration{time.Second, 15 * time.Second, 2 * time.Minute}))
	case n < 83:
		s.checkRestore()
		s.restart(pick(s, []time.Duration{0, time.Hour}))
		s.delayed = nil // their connections are gone
	case n < 85:
		s.clock = s.clock.Add(pick(s, []time.Duration{-time.Second, 8 * time.Hour}))
		s.Tick(s.clock)
		s.commit()
	case n < 88: // the device crashes
		for d.needHello = true; len(d.running) > 0; {
			s.end(d, d.running[0], proto.Result{Cause: proto.CauseUnknown})
		}
	case n < 90:
		_ = s.request(run, func(r *dag.Run, now time.Time) ([]events.Event, error) {
			return r.Insist(admin, pick(s, []string{"a", "b"}), now)
		})
	case n < 94:
		request := proto.RetryRequest{From: pick(s, []string{"", "t0", "t1"}), Only: s.IntN(4) == 0}
		_ = s.request(run, func(r *dag.Run, now time.Time) ([]events.Event, error) { return r.Retry(request, admin, now) })
	case len(s.pending) > 0:
		_ = s.answer(pick(s, s.PendingApprovals()), pick(s, []proto.Option{proto.AllowOnce, proto.AllowOnce, proto.RejectOnce}))
	}
}

type switcher func(*dag.Run, string, proto.Actor, time.Time) ([]events.Event, error)

func (s *simulation) switchTask(id proto.RunID, name string, do switcher) {
	_ = s.request(id, func(r *dag.Run, now time.Time) ([]events.Event, error) { return do(r, name, admin, now) })
}

func (s *simulation) obey(d *simulated, order proto.Order) {
	id := order.Attempt
	s.hear(order)
	running, suspended := slices.Index(d.running, id), slices.Index(d.suspended, id)
	switch {
	case suspended >= 0 && (order.Stop != "" || !order.Suspend):
		d.running, d.suspended = append(d.running, id), slices.Delete(d.suspended, suspended, suspended+1)
		if order.Stop == "" {
			s.post(d, id, proto.Report{Stage: proto.StageResumed})
		} else {
			s.end(d, id, proto.Result{Cause: order.Stop})
		}
	case running >= 0 && order.Stop != "":
		s.end(d, id, proto.Result{Cause: order.Stop})
	case running >= 0 && order.Suspend:
		d.running, d.suspended = slices.Delete(d.running, running, running+1), append(d.suspended, id)
		s.post(d, id, proto.Report{Stage: proto.StageSuspended})
	}
}

func (s *simulation) post(d *simulated, id proto.AttemptID, r proto.Report) {
	s.serial++
	r.Serial, r.Attempt = s.serial, id
	d.outbox = append(d.outbox, r)
}

func (s *simulation) work(d *simulated, id proto.AttemptID) {
	switch n := s.IntN(6); {
	case n == 5 && s.isAgent(id):
		s.delegate(d, id)
	case n == 5:
		s.post(d, id, pick(s, []proto.Report{{Stage: proto.StagePrepared}, {Finish: &proto.Finish{}}}))
	case n < 2:
		s.printed[id]++
		s.post(d, id, proto.Report{Output: fmt.Append(nil, s.printed[id])})
	case n == 2:
		s.post(d, id, proto.Report{Request: &proto.Request{Key: fmt.Sprint(s.IntN(2))}})
	case s.IntN(3) > 0:
		s.succeed(d, id)
	default:
		s.end(d, id, pick(s, []proto.Result{failure, failure, {Cause: proto.CauseBudget, Reason: "spent"}}))
	}
}

func (s *simulation) end(d *simulated, id proto.AttemptID, result proto.Result) {
	d.running = slices.DeleteFunc(d.running, func(other proto.AttemptID) bool { return other == id })
	s.post(d, id, proto.Report{Result: &result})
}

func (s *simulation) exchange(d *simulated, fault string) {
	s.serial++
	sync := proto.Sync{Serial: s.serial, Reports: d.outbox, Free: max(2-len(d.running), 0)}
	if d.needHello {
		sync.Hello = new(d.hello)
		sync.Hello.Holding = slices.Concat(d.running, d.suspended)
		for _, r := range d.outbox {
			sync.Hello.Holding = append(sync.Hello.Holding, r.Attempt)
		}
	}
	deliver := func() proto.SyncReply {
		defer s.commit()
		return s.Sync(d.id, sync)
	}
	d.needHello = true
	if fault == "request lost" {
		return
	}
	s.delayed = append(s.delayed, func() { deliver() })
	if fault == "delayed" {
		return
	}
	reply := deliver()
	if fault == "reply lost" || reply.NeedHello || reply.Error != nil {
		return
	}
	d.needHello, d.outbox = false, nil
	for _, order := range reply.Orders {
		s.obey(d, order)
	}
	for _, a := range reply.Assignments {
		if s.started[a.Attempt] {
			s.t.Fatalf("%s started twice", a.Attempt)
		}
		s.started[a.Attempt], d.running = true, append(d.running, a.Attempt)
		s.begin(a)
	}
}

// checkRestore checks that the log holds all of each run's state.
func (s *simulation) checkRestore() {
	for id, r := range s.runs {
		if live, restored := r.View(), s.restored(id).View(); !reflect.DeepEqual(live, restored) {
			s.t.Fatalf("the log gives\n%+v\ninstead of\n%+v", restored, live)
		}
	}
}

// checkLog checks that an attempt has at most one result, and that its output arrived once and in order.
func (s *simulation) checkLog() {
	ended, lines := map[proto.AttemptID]bool{}, map[proto.AttemptID]int{}
	for _, e := range s.log {
		id := proto.AttemptID{Run: e.Run, Task: e.Task, Number: e.Attempt}
		switch p := e.Payload.(type) {
		case events.TaskOutput:
			if lines[id]++; p.Text != fmt.Sprint(lines[id]) || ended[id] {
				s.t.Fatalf("%s: line %d of the output is %q", id, lines[id], p.Text)
			}
		case events.TaskCompleted, events.TaskFailed, events.TaskCancelled, events.TaskRetrying:
			if id.Number > 0 && ended[id] {
				s.t.Fatalf("%s has two results", id)
			}
			if ended[id] = true; e.Kind() == "task.completed" && lines[id] != s.printed[id] {
				s.t.Fatalf("%s completed with %d of its %d lines", id, lines[id], s.printed[id])
			}
		}
	}
}
