package dag

import (
	"iter"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/axcrew/axcrew/events"
	"github.com/axcrew/axcrew/proto"
)

func logOf(all []events.Event) iter.Seq2[events.Event, error] {
	return func(yield func(events.Event, error) bool) {
		for _, e := range all {
			if !yield(e, nil) {
				return
			}
		}
	}
}

func startTwo() (*Run, []events.Event) {
	plan := &proto.Plan{Tasks: []proto.TaskSpec{{Name: "ended"}, {Name: "ready", Run: "true"}}}
	return Start("run", events.RunPlanned{Plan: plan}, time.Unix(1, 0))
}

func TestAddedTaskWaitsOnlyForNeedsThatHaveNotEnded(t *testing.T) {
	_, log := startTwo()
	r, err := Restore(logOf(append(log, events.Event{Payload: events.TasksAdded{Tasks: []proto.TaskSpec{
		{Name: "last", Needs: []string{"ended", "ready", "next"}}, {Name: "next", Needs: []string{"ready"}},
	}}})))
	if err != nil {
		t.Fatal(err)
	}
	if got := r.View().Tasks[2].Reason; got != "waiting for ready, next" {
		t.Errorf("the added task is %s", got)
	}
	now := time.Unix(2, 0)
	r.Bind("ready", "dev", "laptop", now)
	r.Report("dev", proto.Report{Serial: 1, Attempt: r.Standing("ready").Attempt, Result: &proto.Result{}}, now)
	if got := r.Summary(); got.Status != proto.RunCompleted || got.Counts[proto.TaskCompleted] != 4 {
		t.Errorf("the run is %s, with %v", got.Status, got.Counts)
	}
}

func TestReplayGoesByTheRecordedInput(t *testing.T) {
	r, log := startTwo()
	at := len(log)
	log = append(log, r.Expire(r.Deadline())...)
	for _, input := range []events.Input{events.InputDeadline, events.InputRequest, events.InputClaim, ""} {
		log := slices.Clone(log)
		log[at].Input = input
		outcome, err := Replay(logOf(log))
		if err != nil || (outcome.Mismatch == "") != (input == events.InputDeadline) {
			t.Errorf("with input %q: %+v, %v", input, outcome, err)
		}
	}
	if outcome, _ := Replay(logOf(log[:1])); !strings.Contains(outcome.Mismatch, "ends before") {
		t.Errorf("a log without tasks: %+v", outcome)
	}
}
