package dag

import (
	"time"

	"github.com/axcrew/axcrew/events"
	"github.com/axcrew/axcrew/proto"
)

const (
	// A silent device keeps a task for a short time if that can safely be
	// tried elsewhere, and otherwise for about a night.
	lostAfterIfRepeatable = time.Minute
	lostAfterOtherwise    = 12 * time.Hour

	firstBackoff = time.Second
	maxBackoff   = time.Minute

	// stopTimeout is how long a device has to confirm that it has stopped an attempt.
	stopTimeout = 30 * time.Second

	// A device is not trusted to keep to its own, lower, bounds on what an attempt logs and asks at once.
	maxLogged = 256 << 20
	maxAsking = 1024

	budgetSpent = "the run's budget is spent"
)

// Bind gives a ready task to a device that has just claimed it.
func (r *Run) Bind(name string, device proto.DeviceID, deviceName string, now time.Time) []events.Event {
	d := r.decide(events.InputClaim, now)
	if t := r.byName[name]; t != nil && t.status == proto.TaskReady {
		d.record(events.Event{
			Time: now, Run: r.id, Task: name, Attempt: t.attempts + t.skipped + 1, Device: device,
			Payload: events.TaskStarted{DeviceName: deviceName},
		})
	}
	return d.events
}

// Report takes a device's news of an attempt. A repeated report changes
// nothing, and nor does one about an attempt that the device does not hold.
func (r *Run) Report(device proto.DeviceID, report proto.Report, now time.Time) []events.Event {
	t := r.held(report.Attempt, device)
	if t == nil || report.Serial <= t.live.serial {
		return nil
	}
	d := &decision{Run: r, now: now, serial: report.Serial}
	switch {
	case report.Result != nil:
		d.conclude(t, *report.Result)
	case report.Size() > proto.MaxReportBytes+4096, (report.Output != nil || report.Update != nil) && t.live.logged > maxLogged:
	case report.Output != nil:
		d.emit(t, events.Output(report.Output))
	case report.Update != nil:
		d.emit(t, events.AgentUpdate{RawMessage: report.Update})
	case report.Usage != nil:
		d.spend(t, *report.Usage)
	case report.Request != nil:
		d.askForAttempt(t, *report.Request)
	case report.Base != nil:
		d.settleBase(t, *report.Base)
	case report.Change != nil:
		d.emit(t, events.WorkspaceChanged{Change: *report.Change})
	case report.Push != nil:
		d.announce(t, *report.Push)
	case report.Finish != nil:
		d.finishAttempt(t, *report.Finish)
	case report.Delegation != nil:
		d.delegate(t, *report.Delegation)
	case report.Stage != "":
		d.reach(t, report.Stage)
	case report.Refused != "":
		d.emit(t, events.EgressRefused{Host: report.Refused})
	}
	return d.settle()
}

// finishAttempt closes an attempt to steering, unless its agent has yet to read some.
func (d *decision) finishAttempt(t *task, finish proto.Finish) {
	if !t.live.delivering && (finish.Read == nil || *finish.Read >= len(t.live.steering)) {
		d.emit(t, events.TaskDelivering{})
	}
}

// conclude ends the task's current attempt. One that succeeded before a stop reached it still counts,
// unless it has worked on what is now being revised, or would have sent that back but for a cancellation.
func (d *decision) conclude(t *task, result proto.Result) {
	if result.Cause == "" && t.stale {
		result.Cause, result.Reason = proto.CauseCancelled, overtakenReason
	}
	if result.Cause == "" && d.cancelling != nil {
		if message, err := d.objection(t, result); message != "" || err != nil {
			result.Cause, result.Reason = proto.CauseCancelled, d.cancelReason()
		}
	}
	stop, final := t.live.stop, result.Cause == "" || result.Cause == proto.CauseRevise
	if stop.Cause != "" && !final {
		result.Cause, result.Reason = stop.Cause, stop.Reason
	}
	switch {
	case final:
		d.judge(t, result)
	case t.stale, t.superseded, stop.Cause == proto.CauseCancelled, d.cancelling != nil && (!t.tearsDown || result.Cause == proto.CauseCancelled):
		d.end(t, events.TaskCancelled{Result: result})
	case t.hasRetriesLeft() && !t.tearsDown && result.Cause != proto.CauseBudget:
		backoff := min(firstBackoff<<min(t.failures, 10), maxBackoff)
		d.end(t, events.TaskRetrying{Result: result, RetryAt: d.now.Add(backoff)})
	default:
		d.judge(t, result)
	}
}

func (t *task) hasRetriesLeft() bool { return t.failures < t.spec.Retries }

// stop ends a task, or has its device do so if one can be reached.
func (d *decision) stop(t *task, cause proto.Cause, reason string) {
	result := proto.Result{Cause: cause, Reason: reason}
	switch {
	case t.status.Ended():
	case t.live == nil && cause == proto.CauseCancelled:
		d.end(t, events.TaskCancelled{Result: result})
	case t.live == nil:
		d.judge(t, result)
	case !t.live.lostAt.IsZero():
		d.conclude(t, result)
	case t.live.stop.Cause == "":
		d.emit(t, events.TaskStopping{Cause: cause, Reason: reason})
		d.withdraw(t)
	}
}

func (d *decision) spend(t *task, total proto.Spent) {
	wasOver := d.overBudget()
	d.emit(t, events.AgentUsage{Spent: total})
	d.holdToSharedBudget(t)
	if wasOver || !d.overBudget() {
		return
	}
	for _, other := range d.tasks {
		spends := other.spec.IsAgent() || other.spec.NeedsModel() && other.preparedAt.IsZero()
		if spends && other.status != proto.TaskPending {
			d.stop(other, proto.CauseBudget, budgetSpent)
		}
	}
}

func (r *Run) overBudget() bool { return r.Plan.Budget.SpentBy(r.spent) }

// Stall notes that the device which holds an attempt has been silent since the given time.
func (r *Run) Stall(id proto.AttemptID, device proto.DeviceID, since, now time.Time) []events.Event {
	d := r.decide(events.InputSilence, now)
	if t := r.held(id, device); t != nil {
		d.emit(t, events.TaskStalled{Since: since, LostAt: since.Add(t.lostAfter())})
		if t.live.stop.Cause != "" {
			d.conclude(t, proto.Result{Cause: t.live.stop.Cause})
		}
	}
	return d.settle()
}

// Stalled reports whether the task's attempt is held by a device that has been silent.
func (r *Run) Stalled(name string) bool {
	t := r.byName[name]
	return t.live != nil && !t.live.lostAt.IsZero()
}

func (t *task) lostAfter() time.Duration {
	if t.hasRetriesLeft() && !t.spec.IsAgent() {
		return t.spec.LostAfter.Or(lostAfterIfRepeatable)
	}
	return t.spec.LostAfter.Or(lostAfterOtherwise)
}

// Reconnect notes that the device which holds an attempt has been heard from.
func (r *Run) Reconnect(id proto.AttemptID, device proto.DeviceID, now time.Time) []events.Event {
	d := r.decide(events.InputContact, now)
	if t := r.held(id, device); t != nil && r.Stalled(id.Task) {
		d.emit(t, events.TaskReconnected{})
	}
	return d.events
}

// Abandon gives up on an attempt whose device can never report on it.
func (r *Run) Abandon(id proto.AttemptID, device proto.DeviceID, why events.TaskStopping, now time.Time) []events.Event {
	d := r.decide(events.InputLoss, now)
	if t := r.held(id, device); t != nil {
		d.emit(t, why)
		d.conclude(t, proto.Result{Cause: why.Cause})
	}
	return d.settle()
}
