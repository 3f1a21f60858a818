package dag

import (
	"slices"
	"time"

	"github.com/axcrew/axcrew/events"
	"github.com/axcrew/axcrew/proto"
)

// Retry runs again what did not complete in a run that has ended. If the request names
// a task or a matrix, that and all that follow from it run again too, or only those. This
// also works in a running run, and takes an attempt from a silent device.
func (r *Run) Retry(request proto.RetryRequest, by proto.Actor, now time.Time) ([]events.Event, error) {
	from := request.From
	if request.Only && from == "" {
		return nil, proto.Errorf(proto.CodeInvalid, "only needs a task to start from").WithHint("Name one with --from.")
	}
	if !r.Ended() && (from == "" || r.cancelling != nil) {
		return nil, proto.Errorf(proto.CodeConflict, "%s is still running", r.id).
			WithHint("Wait for it to end, or name a task with --from.")
	}
	downstream := r.downstreamOf(from)
	if from != "" && len(downstream) == 0 {
		return nil, r.noSuchTask(from)
	}
	d := r.decide(events.InputRequest, now)
	retried := events.RunRetried{By: by, From: from, Only: request.Only}
	for _, t := range r.tasks {
		if !downstream[t] && (request.Only || !r.Ended() || t.status == proto.TaskCompleted) {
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
	var named []*task
	for _, t := range r.tasks {
		if name != "" && (t.spec.Name == name || t.spec.Group == name) {
			named = append(named, t)
		}
	}
	return reach(named, dependantsOf)
}

func dependantsOf(t *task) []*task { return t.dependants }
func needsOf(t *task) []*task      { return t.needs }

// reach returns the tasks, with all that next leads to from them.
func reach(tasks []*task, next func(*task) []*task) map[*task]bool {
	found := map[*task]bool{}
	for tasks = slices.Clone(tasks); len(tasks) > 0; tasks = tasks[1:] {
		if t := tasks[0]; !found[t] {
			found[t] = true
			tasks = append(tasks, next(t)...)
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
	case t.live.delivering:
		return nil, proto.Errorf(proto.CodeConflict, "the agent of task %q has finished, and would not read this", name).
			WithHint("An agent can be steered only while it is running.")
	}
	d := r.decide(events.InputRequest, now)
	d.emit(t, events.AgentSteered{Text: text, By: by})
	return d.events, nil
}

func (r *Run) noSuchTask(name string) error {
	return proto.Errorf(proto.CodeNotFound, "%s has no task %q", r.id, name).
		WithHint("List its tasks with: axcrew describe run %s", r.id)
}
