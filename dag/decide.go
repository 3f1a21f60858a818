package dag

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/axcrew/axcrew/dag/expr"
	"github.com/axcrew/axcrew/events"
	"github.com/axcrew/axcrew/proto"
)

// decision gathers the events that follow from one input.
type decision struct {
	*Run
	now    time.Time
	events []events.Event
	// input, or the serial of a device's report, goes on the first event.
	input  events.Input
	serial proto.Serial
	// unblocked holds tasks that may be able to move on.
	unblocked []*task
}

func (r *Run) decide(input events.Input, now time.Time) *decision {
	return &decision{Run: r, now: now, input: input}
}

// Start begins a run. Its plan must have passed [Check].
func Start(id proto.RunID, submitted events.RunPlanned, now time.Time) (*Run, []events.Event) {
	planned, added := splitPlan(submitted)
	d := newRun(id, planned).decide(events.InputSubmission, now)
	d.emit(nil, planned)
	d.emit(nil, added)
	d.emit(nil, events.RunStarted{Workflow: planned.Plan.Name, Tasks: len(d.tasks), Submitter: planned.Submitter})
	d.unblocked = slices.Clone(d.tasks)
	return d.Run, d.settle()
}

// splitPlan returns the two events that record a submission.
func splitPlan(planned events.RunPlanned) (events.RunPlanned, events.TasksAdded) {
	plan := *planned.Plan
	added := events.TasksAdded{Tasks: plan.Tasks}
	planned.Plan, plan.Tasks = &plan, nil
	return planned, added
}

// emit applies and records an event about t, or about the run if t is nil.
func (d *decision) emit(t *task, p events.Payload) {
	e := events.Event{Time: d.now, Run: d.id, Payload: p}
	if t != nil {
		e.Task = t.spec.Name
		if t.live != nil {
			e.Attempt, e.Device = t.attempts, t.device
		}
	}
	d.record(e)
}

func (d *decision) record(e events.Event) {
	if len(d.events) == 0 {
		e.Input, e.Serial = d.input, d.serial
	}
	d.apply(e)
	d.events = append(d.events, e)
}

// settle moves on whatever can, ends the run if nothing is left, and returns the decision's events.
func (d *decision) settle() []events.Event {
	for ; len(d.unblocked) > 0; d.unblocked = d.unblocked[1:] {
		if t := d.unblocked[0]; t.status == proto.TaskPending && t.unended == 0 && t.due.IsZero() {
			d.advance(t)
		}
	}
	if d.Ended() || d.unfinished() {
		return d.events
	}
	switch {
	case d.cancelling != nil:
		d.emit(nil, events.RunCancelled{})
	case d.counts[proto.TaskFailed] > 0:
		d.emit(nil, events.RunFailed{Reason: d.failure()})
	case d.counts[proto.TaskCancelled] > 0: // a retry has left them alone
		d.emit(nil, events.RunCancelled{})
	default:
		d.emit(nil, events.RunCompleted{})
	}
	return d.events
}

func (r *Run) unfinished() bool {
	for status := range r.counts {
		if !status.Ended() {
			return true
		}
	}
	return false
}

func (r *Run) failure() string {
	first := r.tasks[slices.IndexFunc(r.tasks, func(t *task) bool { return t.status == proto.TaskFailed })]
	reason := fmt.Sprintf("task %q failed: %s", first.spec.Name, first.result.Reason)
	if others := r.counts[proto.TaskFailed] - 1; others > 0 {
		reason += fmt.Sprintf(" (%d more failed)", others)
	}
	return reason
}

// advance takes a task whose needs have ended to its next state.
func (d *decision) advance(t *task) {
	if d.cancelling != nil && (!t.tearsDown || !t.followsAStart() || t.suspend || t.overdueGate() != nil) {
		d.stop(t, proto.CauseCancelled, d.cancelReason())
		return
	}
	spec := t.filled
	if spec == nil {
		skip, err := d.whySkip(t)
		if err == nil && skip == "" {
			spec, err = d.fill(t)
			err = cmp.Or(err, checkHeads(meet(t.needs)))
		}
		if err != nil {
			d.end(t, events.TaskFailed{Result: proto.Result{Cause: proto.CauseSetup, Reason: err.Error()}})
			return
		}
		if skip != "" {
			d.end(t, events.TaskSkipped{Reason: skip})
			return
		}
	}
	switch {
	case (spec.IsAgent() || spec.NeedsModel()) && d.overBudget():
		d.stop(t, proto.CauseBudget, budgetSpent)
	case !t.approved && (t.spec.Approval != "" || t.overdueGate() != nil):
		d.askAtGate(t, spec)
	case spec.NeedsDevice() && t.suspend:
		d.emit(t, events.TaskSuspended{})
	case spec.NeedsDevice():
		d.emit(t, events.TaskReady{})
	case t.spec.NeedsDevice():
		d.end(t, events.TaskFailed{Result: proto.Result{Cause: proto.CauseSetup, Reason: "its prompt or branch is empty"}})
	default:
		d.end(t, events.TaskCompleted{})
	}
}

// whySkip returns the reason to skip a task, or "" if it should run.
func (r *Run) whySkip(t *task) (string, error) {
	blocker := t.firstIncomplete()
	run := blocker == nil
	if t.spec.If != "" {
		var err error
		if run, err = expr.Test(t.spec.If, r.scope(t)); err != nil {
			return "", fmt.Errorf("if: %w", err)
		}
	}
	switch {
	case run:
		return "", nil
	case blocker == nil:
		return "its condition is false: " + t.spec.If, nil
	case blocker.status == proto.TaskFailed:
		return fmt.Sprintf("it needs %q, which failed", blocker.spec.Name), nil
	default:
		return fmt.Sprintf("it needs %q, which was %s", blocker.spec.Name, blocker.status), nil
	}
}

func (t *task) firstIncomplete() *task {
	for _, need := range t.needs {
		if need.status != proto.TaskCompleted {
			return need
		}
	}
	return nil
}

// end records how a task or its attempt ended, and withdraws what it was asking.
func (d *decision) end(t *task, p events.Payload) {
	d.emit(t, p)
	d.withdraw(t)
	for _, next := range t.dependants {
		if next.unended == 0 {
			d.unblocked = append(d.unblocked, next)
		}
	}
}
