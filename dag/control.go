package dag

import (
	"time"

	"github.com/axcrew/axcrew/events"
	"github.com/axcrew/axcrew/proto"
)

// Cancel stops the run. It ends as soon as its devices confirm that its tasks
// have. Cancelling twice does no harm.
func (r *Run) Cancel(by proto.Actor, now time.Time) ([]events.Event, error) {
	if r.cancelling {
		return nil, nil
	}
	if r.Ended() {
		return nil, proto.Errorf(proto.CodeConflict, "%s has already %s", r.id, r.status).
			WithHint("See how it ended with: axcrew describe run %s", r.id)
	}
	d := r.decide(now)
	d.emit(nil, events.RunCancelling{By: by})
	for _, t := range r.tasks {
		d.stop(t, proto.CauseCancelled, "cancelled by "+by.Name)
	}
	return d.settle(), nil
}

// Retry runs again what did not complete in a run that has ended. If from names
// a task or a matrix, that and all that follow from it run again too, which
// also works in a running run, and takes an attempt from a silent device.
func (r *Run) Retry(from string, by proto.Actor, now time.Time) ([]events.Event, error) {
	if !r.Ended() && (from == "" || r.cancelling) {
		return nil, proto.Errorf(proto.CodeConflict, "%s is still running", r.id).
			WithHint("Wait for it to end, or name a task with --from.")
	}
	downstream := r.downstreamOf(from)
	if from != "" && len(downstream) == 0 {
		return nil, r.noSuchTask(from)
	}
	d := r.decide(now)
	retried := events.RunRetried{By: by, From: from}
	for _, t := range r.tasks {
		if !downstream[t] && (!r.Ended() || t.status == proto.TaskCompleted) {
			continue
		}
		if t.live != nil && t.live.lostAt.IsZero() {
			return nil, proto.Errorf(proto.CodeConflict, "task %q is still running on %s", t.spec.Name, t.deviceName).
				WithHint("Wait for it to end, or cancel the run first.")
		}
		retried.Tasks, d.unblocked = append(retried.Tasks, t.spec.Name), append(d.unblocked, t)
	}
	if r.status == proto.RunCompleted && from == "" {
		return nil, proto.Errorf(proto.CodeConflict, "%s has completed, so there is nothing to retry", r.id).
			WithHint("To run a part of it again, name a task with --from.")
	}
	d.emit(nil, retried)
	for _, t := range d.unblocked {
		d.withdraw(t)
	}
	return d.settle(), nil
}

// downstreamOf returns the named task, or matrix, with all that depend on it.
func (r *Run) downstreamOf(name string) map[*task]bool {
	found := map[*task]bool{}
	var next []*task
	for _, t := range r.tasks {
		if name != "" && (t.spec.Name == name || t.spec.Group == name) {
			next = append(next, t)
		}
	}
	for i := 0; i < len(next); i++ {
		if t := next[i]; !found[t] {
			found[t] = true
			next = append(next, t.dependants...)
		}
	}
	return found
}

// Steer passes a person's words to a running agent.
func (r *Run) Steer(name, text string, by proto.Actor, now time.Time) ([]events.Event, error) {
	t := r.byName[name]
	switch {
	case t == nil:
		return nil, r.noSuchTask(name)
	case !t.spec.IsAgent():
		return nil, proto.Errorf(proto.CodeConflict, "task %q is not an agent", name).
			WithHint("Only a task with a prompt can be steered.")
	case t.live == nil:
		return nil, proto.Errorf(proto.CodeConflict, "task %q is %s", name, t.status).
			WithHint("An agent can be steered only while it is running.")
	}
	d := r.decide(now)
	d.emit(t, events.AgentSteered{Text: text, By: by})
	return d.events, nil
}

func (r *Run) noSuchTask(name string) error {
	return proto.Errorf(proto.CodeNotFound, "%s has no task %q", r.id, name).
		WithHint("List its tasks with: axcrew describe run %s", r.id)
}
