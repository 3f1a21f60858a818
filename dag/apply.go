package dag

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"slices"
	"time"

	"github.com/axcrew/axcrew/events"
	"github.com/axcrew/axcrew/proto"
)

// ErrNoRun is returned for a log without events.
var ErrNoRun = errors.New("no such run")

// Restore rebuilds a run from its log.
func Restore(log iter.Seq2[events.Event, error]) (*Run, error) {
	var r *Run
	for e, err := range upgraded(log, new(bool)) {
		if err != nil {
			return nil, err
		}
		if r != nil {
			r.apply(e)
			continue
		}
		planned, ok := e.Payload.(events.RunPlanned)
		if !ok {
			return nil, fmt.Errorf("the log of %s starts with %s instead of its plan", e.Run, e.Kind())
		}
		r = newRun(e.Run, planned)
	}
	if r == nil {
		return nil, ErrNoRun
	}
	return r, nil
}

// apply is the only way in which a run changes.
func (r *Run) apply(e events.Event) {
	if t := r.byName[e.Task]; t != nil {
		r.applyToTask(t, e)
		r.setTimer(t)
		return
	}
	switch p := e.Payload.(type) {
	case events.TasksAdded:
		r.addTasks(p.Tasks)
	case events.RunStarted:
		r.startedAt = e.Time
	case events.RunCancelling:
		r.applyCancelling(p, e.Time)
	case events.RunRetried:
		r.status, r.cancelling, r.endedAt, r.spent = proto.RunRunning, nil, time.Time{}, proto.Usage{}
		for _, name := range p.Tasks {
			t := r.byName[name]
			r.setStatus(t, proto.TaskPending)
			t.progress = progress{status: proto.TaskPending, asking: t.asking}
			r.setTimer(t)
		}
		r.noteStandingGates()
	case events.RunRestored:
		r.applyDoubt()
	case events.RunCompleted:
		r.status, r.endedAt = proto.RunCompleted, e.Time
	case events.RunFailed:
		r.status, r.endedAt = proto.RunFailed, e.Time
	case events.RunCancelled:
		r.status, r.endedAt = proto.RunCancelled, e.Time
	}
}

func (r *Run) applyToTask(t *task, e events.Event) {
	if e.Serial != 0 && t.live != nil {
		t.live.serial = e.Serial
	}
	switch p := e.Payload.(type) {
	case events.TaskReady:
		r.fix(t)
		t.due = e.Time.Add(t.spec.QueueTimeout.Or(proto.DefaultQueueTimeout))
		if t.tearsDown {
			t.tearDownBy = e.Time.Add(proto.MaxTeardown)
		}
		r.setStatus(t, proto.TaskReady)
	case events.TaskStarted:
		t.attempts, t.live, t.device, t.deviceName = e.Attempt, &attempt{}, e.Device, p.DeviceName
		t.skipped = 0
		t.startedAt, t.preparedAt, t.due, t.result = e.Time, time.Time{}, time.Time{}, proto.Result{}
		r.setStatus(t, proto.TaskRunning)
	case events.TaskPrepared:
		t.preparedAt = e.Time
	case events.TaskSuspending, events.TaskSuspended, events.TaskResuming, events.TaskResumed:
		r.applySuspension(t, e)
	case events.TaskOutput:
		t.live.logged += len(p.Text) + len(p.Data)
	case events.AgentUpdate:
		t.live.logged += len(p.RawMessage)
	case events.TaskStalled:
		t.live.lostAt = p.LostAt
	case events.TaskReconnected:
		t.live.lostAt = time.Time{}
	case events.TaskStopping:
		t.live.stop, t.live.stopBy = p, e.Time.Add(stopTimeout)
	case events.TaskDelivering:
		t.live.delivering = true
	case events.TaskRetrying:
		t.failures++
		t.live, t.due, t.result = nil, p.RetryAt, p.Result
		r.setStatus(t, proto.TaskPending)
	case events.TaskCompleted:
		r.finish(t, proto.TaskCompleted, p.Result, e.Time)
	case events.TaskFailed:
		r.finish(t, proto.TaskFailed, p.Result, e.Time)
	case events.TaskCancelled:
		r.finish(t, proto.TaskCancelled, p.Result, e.Time)
	case events.TaskSkipped:
		r.finish(t, proto.TaskSkipped, proto.Result{Reason: p.Reason}, e.Time)
	case events.AgentUsage:
		more := p.Minus(t.live.usage)
		t.live.usage, t.usage, r.usage, r.spent = p.Usage, t.usage.Plus(more), r.usage.Plus(more), r.spent.Plus(more)
	case events.WorkspacePinned:
		r.bases[p.Repo] = p.Commit
	case events.WorkspaceChanged:
		r.changes[p.Commit] = cmp.Or(r.changes[p.Commit], &p.Change)
	case events.AgentSteered:
		t.live.steering = append(t.live.steering, p.Text)
	case events.PermissionRequested:
		r.openApproval(t, p, e)
	case events.PermissionResolved:
		r.closeApproval(t, p.Resolution, e.Time)
	}
}

// fix settles the task's expressions and starting point for good. The decision that led here has seen that it can be done.
func (r *Run) fix(t *task) {
	if t.filled == nil {
		t.filled, _ = r.fill(t)
		t.start = meet(t.needs)
	}
}

func (r *Run) setStatus(t *task, status proto.TaskStatus) {
	if t.status.Ended() != status.Ended() {
		change := 1
		if status.Ended() {
			change = -1
		}
		for _, d := range t.dependants {
			d.unended += change
		}
	}
	if r.counts[t.status]--; r.counts[t.status] == 0 {
		delete(r.counts, t.status)
	}
	r.counts[status]++
	t.status = status
}

func (r *Run) finish(t *task, status proto.TaskStatus, result proto.Result, at time.Time) {
	t.live, t.due, t.result, t.endedAt = nil, time.Time{}, result, at
	t.afterFailure = status == proto.TaskFailed || t.followsFailure()
	t.afterStart = t.followsAStart()
	r.setStatus(t, status)
	r.handOn(t)
	r.passOnLateWork(t)
}

func (t *task) followsFailure() bool {
	return slices.ContainsFunc(t.needs, func(need *task) bool { return need.afterFailure })
}

func (r *Run) openApproval(t *task, p events.PermissionRequested, e events.Event) {
	r.fix(t)
	a := &proto.Approval{
		Resolution: proto.Resolution{RequestID: p.RequestID, Status: proto.ApprovalPending},
		Ask:        p.Ask, RunID: r.id, Workflow: r.Plan.Name, TaskID: e.Task, Attempt: e.Attempt,
		DeviceID: e.Device, RequestedAt: e.Time, ExpiresAt: p.ExpiresAt,
	}
	if t.live != nil {
		a.DeviceName = t.deviceName
	}
	r.approvals, r.byRequestID[p.RequestID] = append(r.approvals, a), a
	t.asking = append(t.asking, a)
	r.setStatus(t, proto.TaskWaiting)
}

func (r *Run) closeApproval(t *task, resolution proto.Resolution, at time.Time) {
	a := r.byRequestID[resolution.RequestID]
	a.Resolution, a.ResolvedAt = resolution, at
	t.asking = slices.DeleteFunc(t.asking, func(other *proto.Approval) bool { return other == a })
	switch {
	case t.status == proto.TaskSuspended && t.live != nil:
		t.live.resolutions = append(t.live.resolutions, resolution)
	case t.status != proto.TaskWaiting: // the task has moved on, which is what closed the approval
	case t.live == nil:
		t.approved = resolution.Status == proto.ApprovalAllowed
		r.setStatus(t, proto.TaskPending)
	default:
		t.live.resolutions = append(t.live.resolutions, resolution)
		if len(t.asking) == 0 {
			r.setStatus(t, proto.TaskRunning)
		}
	}
}
