package dag

import (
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
	// vacated holds groups that may have a seat free.
	vacated []*group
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
	for len(d.unblocked)+len(d.vacated) > 0 && (!d.queued || d.cancelling != nil || d.AtGate()) {
		if len(d.unblocked) == 0 {
			g := d.vacated[0]
			d.vacated = d.vacated[1:]
			d.fillSeats(g)
			continue
		}
		t := d.unblocked[0]
		d.unblocked = d.unblocked[1:]
		if t.canAdvance() {
			d.advance(t)
		}
	}
	if d.Ended() || d.unfinished() {
		return d.events
	}
	switch {
	case d.cancelling != nil:
		d.emit(nil, events.RunCancelled{})
	case d.failed > 0:
		d.emit(nil, events.RunFailed{Reason: d.failure()})
	case d.cancelled > 0: // a retry has left them alone
		d.emit(nil, events.RunCancelled{})
	default:
		d.emit(nil, events.RunCompleted{})
	}
	return d.events
}

func (t *task) canAdvance() bool {
	return t.status == proto.TaskPending && t.unended == 0 && t.due.IsZero()
}

// unblock has a task looked at, and its group, in which it may have left a seat.
func (d *decision) unblock(t *task) {
	d.unblocked = append(d.unblocked, t)
	if t.spec.MaxParallel > 0 && t.group != nil {
		d.vacated = append(d.vacated, t.group)
	}
}

func (r *Run) failure() string {
	first := r.tasks[slices.IndexFunc(r.tasks, func(t *task) bool { return t.status == proto.TaskFailed && !t.isExcused() })]
	reason := fmt.Sprintf("task %q failed: %s", first.spec.Name, first.result.Reason)
	if others := r.failed - 1; others > 0 {
		reason += fmt.Sprintf(" (%d more failed)", others)
	}
	return reason
}

// advance takes a task whose needs have ended to its next state.
func (d *decision) advance(t *task) {
	if t.growth != nil {
		d.join(t)
		return
	}
	if d.cancelling != nil && (!t.tearsDown || !t.followsAStart() || t.suspend || t.overdueGate() != nil) {
		d.stop(t, proto.CauseCancelled, d.cancelReason())
		return
	}
	spec := t.filled
	if spec == nil {
		spec = d.prepare(t)
	}
	if spec == nil {
		return
	}
	switch {
	case (spec.IsAgent() || spec.NeedsModel()) && d.overBudget():
		d.stop(t, proto.CauseBudget, budgetSpent)
	case !t.approved && (t.spec.Approval != "" || t.overdueGate() != nil):
		d.askAtGate(t, spec)
	case spec.Fan != nil || spec.Uses != "":
		d.grow(t, spec)
	case spec.NeedsDevice() && t.suspend:
		d.emit(t, events.TaskSuspended{})
	case spec.NeedsDevice():
		d.emit(t, events.TaskReady{})
	case t.spec.NeedsDevice():
		d.stop(t, proto.CauseSetup, "its prompt or branch is empty")
	default:
		d.judge(t, proto.Result{})
	}
}

// prepare returns the task's spec, filled in. It returns nil if the task has to wait for a seat, or has ended here.
func (d *decision) prepare(t *task) *proto.TaskSpec {
	var spec *proto.TaskSpec
	skip, err := d.whySkip(t)
	if err == nil && skip == "" && !t.lacksSeat() {
		spec, err = d.fill(t)
	}
	if err == nil && spec != nil {
		_, err = d.startOf(t, spec)
	}
	switch {
	case err != nil:
		d.stop(t, proto.CauseSetup, err.Error())
		return nil
	case skip != "":
		d.end(t, events.TaskSkipped{Reason: skip})
	}
	return spec
}

// whySkip returns the reason to skip a task, or "" if it should run.
func (r *Run) whySkip(t *task) (string, error) {
	if t.spec.Skip != "" {
		return t.spec.Skip, nil
	}
	if r.AtGate() && t.spec.Name != r.Plan.Gate {
		return "the run was not allowed to start", nil
	}
	blocker, test := firstIncomplete(t.needs), expr.Test
	if t.spec.Fan != nil {
		test = expr.TestAny
	}
	run := blocker == nil
	if t.spec.If != "" {
		var err error
		if run, err = test(t.spec.If, r.scope(t)); err != nil {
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

func firstIncomplete(tasks []*task) *task {
	if i := slices.IndexFunc(tasks, func(t *task) bool { return !t.passes() }); i >= 0 {
		return tasks[i]
	}
	return nil
}

// end records how a task or its attempt ended, and withdraws what it was asking.
func (d *decision) end(t *task, p events.Payload) {
	d.emit(t, p)
	d.withdraw(t)
	d.endDelegations(t)
	for _, next := range followersOf(t) {
		if next.unended == 0 {
			d.unblocked = append(d.unblocked, next)
		}
	}
	if t.spec.MaxParallel > 0 {
		d.unblock(t)
	}
	d.comeBack(t)
}
