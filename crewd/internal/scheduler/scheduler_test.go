package scheduler

import (
	"bytes"
	"errors"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/axcrew/axcrew/crewd/internal/readmodel"
	"github.com/axcrew/axcrew/dag"
	"github.com/axcrew/axcrew/dag/crew"
	"github.com/axcrew/axcrew/events"
	"github.com/axcrew/axcrew/events/feed"
	"github.com/axcrew/axcrew/proto"
)

// closings is a state that lists the invitations that were closed.
type closings struct{ decided, committed []proto.InvitationID }

func (c *closings) Restore(log []events.Event) {
	c.decided = nil
	for _, e := range log {
		c.Apply(e)
	}
	c.Committed(nil)
}

func (c *closings) Apply(e events.Event) {
	if closed, ok := e.Payload.(events.InvitationClosed); ok {
		c.decided = append(c.decided, closed.ID)
	}
}
func (c *closings) Settle(*Tx)               {}
func (c *closings) Committed([]events.Event) { c.committed = slices.Clone(c.decided) }

func TestReplacedSchedulerAnswersNothingAndForgetsWhatItDecided(t *testing.T) {
	log, state := newLog(t), &closings{}
	old := start(t, log, state)
	first := must(old.Fence(t.Context()))
	check(old.Record(t.Context(), events.InvitationClosed{ID: "kept"}))
	if second := must(start(t, log).Fence(t.Context())); second <= first {
		t.Errorf("term %d followed term %d", second, first)
	}
	err := old.Do(t.Context(), func(tx *Tx) error {
		tx.Emit(events.InvitationClosed{ID: "lost"})
		tx.AfterCommit(func() { t.Error("it took the write for done") })
		return nil
	})
	if proto.CodeOf(err) != proto.CodeUnavailable {
		t.Fatalf("got %v", err)
	}
	var known []proto.InvitationID
	for err != nil { // it refuses until it has read the log again
		known, err = Do(t.Context(), old, func(*Tx) ([]proto.InvitationID, error) { return slices.Concat(state.decided, state.committed), nil })
	}
	if !slices.Equal(known, []proto.InvitationID{"kept", "kept"}) {
		t.Errorf("its state has %v", known)
	}
}

func TestRefusalCostsNoOtherTransactionAnything(t *testing.T) {
	s, refusal := start(t, newLog(t)), errors.New("no")
	var all sync.WaitGroup
	for range 20 {
		all.Go(func() { submit(t.Context(), s, commands(1)) })
		all.Go(func() {
			if err := s.Do(t.Context(), func(*Tx) error { return refusal }); !errors.Is(err, refusal) {
				t.Errorf("got %v", err)
			}
		})
	}
	all.Wait()
	if n := must(s.Status(t.Context())).RunsRunning; n != 20 {
		t.Errorf("%d runs started", n)
	}
}

func TestKeyStartsOneRunHoweverLateItIsUsed(t *testing.T) {
	log := newLog(t)
	s, planned := start(t, log), commands(1)
	planned.Key = "k"
	early := s.LookUp("k")
	var all sync.WaitGroup
	for range 20 {
		all.Go(func() { submit(t.Context(), s, planned) })
	}
	all.Wait()
	id := submit(t.Context(), s, planned).ID
	for range 2 { // in the epoch of the look-up, and in the next
		earlier := must(Do(t.Context(), s, func(tx *Tx) (proto.RunID, error) {
			earlier, err := tx.Earlier(early)
			tx.Emit(events.HorizonMoved{})
			return earlier.Run, err
		}))
		if earlier != id {
			t.Errorf("the key belongs to %q, want %s", earlier, id)
		}
	}
	next := start(t, log)
	if again := submit(t.Context(), next, planned).ID; again != id || must(next.Status(t.Context())).RunsRunning != 1 {
		t.Errorf("there are several runs, such as %s and %s", id, again)
	}
}

func TestRetryOfAnEndedRunEndsTheEpoch(t *testing.T) {
	s := start(t, newLog(t))
	id := submit(t.Context(), s, commands(1)).ID
	must(s.Decide(t.Context(), id, func(r *dag.Run, now time.Time) ([]events.Event, error) { return r.Cancel(admin, now) }))
	epoch := s.Epoch()
	if run := must(s.GetRun(t.Context(), id)); run.Status != proto.RunCancelled || len(run.Tasks) != 1 || s.Epoch() != epoch {
		t.Fatalf("got %+v", run)
	}
	must(s.Decide(t.Context(), id, func(r *dag.Run, now time.Time) ([]events.Event, error) {
		return r.Retry(proto.RetryRequest{}, admin, now)
	}))
	if must(Do(t.Context(), s, func(tx *Tx) (bool, error) { return tx.Within(epoch), nil })) {
		t.Error("what the index said before the retry still counts")
	}
}

func TestLargeViewIsOfOneMoment(t *testing.T) {
	s, planned := start(t, newLog(t)), commands(3*viewStep)
	tasks := planned.Plan.Tasks
	tasks[0] = proto.TaskSpec{Name: "gate", Approval: "Go on?"}
	tasks[1].Needs = []string{"gate", "t2"}
	id := submit(t.Context(), s, planned).ID
	gate := must(s.PendingApprovals(t.Context()))[0].RequestID
	for name, change := range map[string]func(*dag.Run, time.Time) ([]events.Event, error){
		"a task ends": func(r *dag.Run, now time.Time) ([]events.Event, error) {
			return r.Resolve(gate, proto.Answer{Option: proto.AllowOnce}, admin, now)
		},
		"a task is suspended": func(r *dag.Run, now time.Time) ([]events.Event, error) { return r.Suspend("t5", admin, now) },
	} {
		draft := &draftView{id: id}
		check(s.Do(t.Context(), func(tx *Tx) error {
			s.advance(draft, tx.Crew.Run(id))
			return nil
		}))
		seq := must(s.Decide(t.Context(), id, change)).Seq
		want := must(Do(t.Context(), s, func(tx *Tx) (proto.Run, error) { return tx.Crew.View(tx.Crew.Run(id)), nil }))
		want.Seq = seq
		if got := must(s.finishView(t.Context(), draft)); !reflect.DeepEqual(got, want) {
			t.Errorf("when %s, the view starts\n%+v, want\n%+v", name, got.Tasks[:6], want.Tasks[:6])
		}
	}
}

func TestSinceGivesTheTasksThatChanged(t *testing.T) {
	log, planned := newLog(t), commands(4)
	planned.Plan.Tasks[0] = proto.TaskSpec{Name: "gate", Approval: "Go on?"}
	planned.Plan.Tasks[1].Needs = []string{"gate"}
	s := start(t, log)
	known := submit(t.Context(), s, planned)
	expect := func(want ...string) {
		t.Helper()
		changed := must(s.GetRunSince(t.Context(), known.ID, known.Seq))
		var got []string
		for _, task := range changed.Tasks {
			got = append(got, task.Name)
			known.Tasks[slices.IndexFunc(known.Tasks, func(old proto.Task) bool { return old.Name == task.Name })] = task
		}
		known.Seq = changed.Seq
		if whole := must(s.GetRun(t.Context(), known.ID)); !slices.Equal(got, want) || !reflect.DeepEqual(known.Tasks, whole.Tasks) {
			t.Fatalf("got %v, want %v, which make\n%+v of\n%+v", got, want, known.Tasks, whole.Tasks)
		}
	}
	decide := func(request crew.Request) { must(s.Decide(t.Context(), known.ID, request)) }
	expect()
	gate := must(s.PendingApprovals(t.Context()))[0].RequestID
	decide(func(r *dag.Run, now time.Time) ([]events.Event, error) { return r.Suspend("t3", admin, now) })
	expect("t3")
	decide(func(r *dag.Run, now time.Time) ([]events.Event, error) {
		return r.Resolve(gate, proto.Answer{Option: proto.AllowOnce}, admin, now)
	})
	expect("gate", "t1")
	must(Do(t.Context(), s, func(tx *Tx) (proto.Device, error) { return tx.Crew.Pair("dev_a", events.DevicePaired{Name: "a"}) }))
	expect("t1", "t2") // they wait for another reason now
	expect()
	decide(func(r *dag.Run, now time.Time) ([]events.Event, error) { return r.Cancel(admin, now) })
	expect("gate", "t1", "t2", "t3")
	expect()
}

func TestOutputCountsOnceThroughARestart(t *testing.T) {
	log := newLog(t)
	s := start(t, log)
	must(Do(t.Context(), s, func(tx *Tx) (proto.Device, error) { return tx.Crew.Pair("dev_1", events.DevicePaired{Name: "d"}) }))
	id := submit(t.Context(), s, commands(2)).ID
	var serial proto.Serial
	send := func(reports ...proto.Report) {
		serial++
		hello := &proto.Hello{Version: proto.Version, Features: proto.Features(), Journal: "j", Offer: proto.Offer{Slots: 2, Sandbox: "linux"}}
		replies := make(chan proto.SyncReply)
		s.Sync(t.Context(), "dev_1", proto.Sync{Serial: serial, Hello: hello, Reports: reports, Free: 2}, func(r proto.SyncReply) { replies <- r })
		if reply := <-replies; reply.Error != nil {
			t.Fatal(reply.Error)
		}
	}
	t0, t1 := proto.AttemptID{Run: id, Task: "t0", Number: 1}, proto.AttemptID{Run: id, Task: "t1", Number: 1}
	reports := []proto.Report{
		{Serial: 1, Attempt: t0, Output: bytes.Repeat([]byte("x"), 50_000)},
		{Serial: 2, Attempt: t1, Refused: "example.com"},
		{Serial: 3, Attempt: t1, Output: []byte("carried")},
	}
	send()
	send(reports...)

	s = start(t, log)
	send(append(reports, proto.Report{Serial: 4, Attempt: t0, Output: []byte("new")})...)
	if sent := must(Do(t.Context(), s, func(*Tx) (int, error) { return s.logged(t0), nil })); sent != 50_003 {
		t.Errorf("t0 has sent %d bytes", sent)
	}
	for task, want := range map[string]int{"t0": 2, "t1": 1, "": 3} {
		got := 0
		for _, err := range s.parts.Feed.History(t.Context(), feed.Filter{Run: id, Task: task, Kinds: []string{"task.output"}}) {
			check(err)
			got++
		}
		if got != want {
			t.Errorf("%q has %d pieces of output, want %d", task, got, want)
		}
	}
	if mismatch := must(s.Replay(t.Context(), id)).Mismatch; mismatch != "" {
		t.Error(mismatch)
	}
}

func TestCopiesInTheIndexChangeNothingThatIsRestored(t *testing.T) {
	log := newLog(t)
	s := start(t, log)
	stale := s.parts.Index
	large := commands(2)
	large.Plan.Tasks[1].Command = []string{strings.Repeat("x", maxCopied-3000)} // so that its later commits do not fit
	small, retried, deleted := submit(t.Context(), s, commands(2)).ID, submit(t.Context(), s, commands(2)).ID, submit(t.Context(), s, commands(2)).ID
	ids := []proto.RunID{small, retried, submit(t.Context(), s, large).ID}
	decide := func(id proto.RunID, request crew.Request) { must(s.Decide(t.Context(), id, request)) }
	toggle := func() {
		for _, id := range ids {
			for range 5 {
				decide(id, func(r *dag.Run, now time.Time) ([]events.Event, error) { return r.Suspend("t0", admin, now) })
				decide(id, func(r *dag.Run, now time.Time) ([]events.Event, error) { return r.Resume("t0", admin, now) })
			}
		}
	}
	toggle()
	decide(retried, func(r *dag.Run, now time.Time) ([]events.Event, error) { return r.Cancel(admin, now) })
	if left := must(stale.Copies(retried)); len(left) > 0 || len(must(stale.Copies(small))) != 11 {
		t.Errorf("an ended run has %d copies, and an unfinished one %d", len(left), len(must(stale.Copies(small))))
	}
	decide(retried, func(r *dag.Run, now time.Time) ([]events.Event, error) {
		return r.Retry(proto.RetryRequest{}, admin, now)
	})
	s = start(t, log) // another node leads for a while
	toggle()
	check(log.PurgeRuns(t.Context(), []proto.RunID{deleted}, nil))

	for range 2 { // the second time, with what the first has copied
		again := startWith(t, log, stale)
		for _, id := range ids {
			if got, want := must(again.GetRun(t.Context(), id)), must(s.GetRun(t.Context(), id)); !reflect.DeepEqual(got.Tasks, want.Tasks) {
				t.Errorf("got %+v, want %+v", got.Tasks, want.Tasks)
			}
		}
		if must(again.IsLive(t.Context(), deleted)) {
			t.Error("a deleted run is back")
		}
	}
}

func TestSizeOfARunIsCountedAsItWouldBeRead(t *testing.T) {
	log := newLog(t)
	s := start(t, log)
	id := submit(t.Context(), s, commands(2)).ID
	run := must(s.Decide(t.Context(), id, func(r *dag.Run, now time.Time) ([]events.Event, error) {
		ended, err := r.Cancel(admin, now)
		return append([]events.Event{{Time: now, Run: id, Task: "t0", Attempt: 1, Payload: events.TaskOutput{Text: strings.Repeat("noise\n", 10_000)}}}, ended...), err
	}))
	want := readmodel.LogSize{Seq: must(s.GetRun(t.Context(), run.ID)).Seq, Bytes: must(log.SizeOfRun(t.Context(), id, must(log.Head(t.Context())).Position))}
	if got := must(s.parts.Index.LogSizes())[id]; got != want || got.Bytes == 0 {
		t.Errorf("counted %+v, and read %+v", got, want)
	}
}

func TestTurnsOfAViewComeOutInTheOrderOfTheRun(t *testing.T) {
	var described describedTasks
	described.take(&draftView{since: 1, size: 5, positions: []int{2, 3}, view: proto.Run{Tasks: []proto.Task{{Name: "c"}, {Name: "stale"}}}})
	described.take(&draftView{since: 1, size: 6, positions: []int{0, 3, 5}, view: proto.Run{Tasks: []proto.Task{{Name: "a"}, {Name: "d"}, {Name: "f"}}}})
	if got, want := described.inOrder(), []proto.Task{{Name: "a"}, {Name: "c"}, {Name: "d"}, {Name: "f"}}; !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v", got)
	}
}
