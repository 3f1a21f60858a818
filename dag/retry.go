package dag

import (
	"time"

	"github.com/axcrew/axcrew/events"
	"github.com/axcrew/axcrew/proto"
)

// Retry runs again what did not complete in a run that has ended. If the request names
// a task or a matrix, that and all that follow from it run again too, or only those. This
// also works in a running run, and takes an attempt from a silent device.
func (r *Run) Retry(request proto.RetryRequest, by proto.Actor, now time.Time) ([]events.Event, error) {
	return r.retry(events.RunRetried{By: by, From: request.From, Only: request.Only, GoesOn: true}, now)
}

func (r *Run) retry(retried events.RunRetried, now time.Time) ([]events.Event, error) {
	from := retried.From
	if retried.Only && from == "" {
		return nil, proto.Errorf(proto.CodeInvalid, "only needs a task to start from").WithHint("Name one with --from.")
	}
	if !r.Ended() && (from == "" || r.cancelling != nil) {
		return nil, proto.Errorf(proto.CodeConflict, "%s is still running", r.id).
			WithHint("Wait for it to end, or name a task with --from.")
	}
	if r.status == proto.RunCompleted && from == "" {
		return nil, proto.Errorf(proto.CodeConflict, "%s has completed, so there is nothing to retry", r.id).
			WithHint("To run a part of it again, name a task with --from.")
	}
	named, err := r.retryable(from)
	if err != nil {
		return nil, err
	}
	chosen := reach(named, followersOf)
	for _, t := range r.tasks {
		if r.Ended() && !retried.Only && !t.passes() {
			chosen[t] = true
		}
	}
	again, anew := rerunOf(chosen, named)
	for _, t := range again {
		if t.live != nil && t.live.lostAt.IsZero() {
			return nil, proto.Errorf(proto.CodeConflict, "task %q is still running on %s", t.spec.Name, t.deviceName).
				WithHint("Wait for it to end, or cancel the run first.")
		}
	}
	d := r.decide(events.InputRequest, now)
	retried.Tasks = namesOf(again)
	d.emit(nil, retried)
	d.restart(again, anew)
	return d.settle(), nil
}

// retryable returns the task or the matrix that a retry starts from, if it names one.
func (r *Run) retryable(name string) ([]*task, error) {
	t := r.byName[name]
	switch {
	case name == "":
		return nil, nil
	case t == nil && r.groups[name] != nil:
		return r.groups[name].members, nil
	case t == nil:
		return nil, r.noSuchTask(name)
	case t.superseded || t.isDelegated():
		return nil, proto.Errorf(proto.CodeConflict, "task %q cannot run again by itself", name).
			WithHint("Start from %s, which added it.", t.parent.spec.Name)
	}
	return []*task{t}, nil
}

// applyRetry lets an agent go on if it ran out of budget or time, or failed in the middle of a conversation. Any other starts afresh.
func (r *Run) applyRetry(p events.RunRetried, at time.Time) {
	if r.Ended() {
		r.open(at)
	}
	r.spent = proto.Usage{}
	clear(r.revisions)
	var goingOn, afresh []*task
	for _, name := range p.Tasks {
		t := r.byName[name]
		if th := t.thread; th != nil {
			ranOut := t.result.Cause == proto.CauseBudget || t.result.Cause == proto.CauseTimeout
			if p.GoesOn && (ranOut || th.continues && t.status != proto.TaskCompleted) {
				goingOn = append(goingOn, t)
			} else {
				afresh = append(afresh, t)
			}
			r.endTurn(t, proto.Result{Cause: proto.CauseLost, Reason: "its device was silent"}, events.Event{})
			th.continues = false
		}
		r.requeue(t)
	}
	resumeAgents(goingOn, afresh)
	r.noteStandingGates()
}

// resumeAgents lets agents go on, unless they have built on work that one of afresh now does again.
func resumeAgents(goingOn, afresh []*task) {
	var redone []*task
	for _, t := range afresh {
		t.discard()
		if t.thread.accepted != nil {
			redone = append(redone, t)
		}
	}
	behind := reach(redone, followersOf)
	for _, t := range goingOn {
		if behind[t] {
			t.discard()
		} else {
			t.goOn()
		}
	}
}

func (r *Run) noSuchTask(name string) error {
	return proto.Errorf(proto.CodeNotFound, "%s has no task %q", r.id, name).
		WithHint("List its tasks with: axcrew describe run %s", r.id)
}
