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
		r.addTasks(nil, p)
	case events.RunStarted:
		r.startedAt = e.Time
		r.open(e.Time)
	case events.RunAdmitted:
		r.queued = false
	case events.RunCancelling:
		r.applyCancelling(p, e.Time)
	case events.RunRetried:
		r.applyRetry(p, e.Time)
	case events.RunRevised:
		r.applyRevision(p, e.Time)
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
		t.due = e.Time.Add(t.queueTimeout())
		if t.tearsDown {
			t.tearDownBy = e.Time.Add(proto.MaxTeardown)
		}
		r.setStatus(t, proto.TaskReady)
	case events.TaskStarted:
		t.attempts, t.live, t.device, t.deviceName = e.Attempt, &attempt{}, e.Device, p.DeviceName
		t.skipped, t.recalled = 0, false
		r.beginTurn(t)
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
		r.endTurn(t, p.Result, e)
		t.live, t.due, t.result = nil, p.RetryAt, p.Result
		r.setStatus(t, proto.TaskPending)
	case events.TaskCompleted:
		r.finish(t, proto.TaskCompleted, p.Result, e)
	case events.TaskFailed:
		r.finish(t, proto.TaskFailed, p.Result, e)
	case events.TaskCancelled:
		r.finish(t, proto.TaskCancelled, p.Result, e)
	case events.TaskSkipped:
		r.finish(t, proto.TaskSkipped, proto.Result{Reason: p.Reason}, e)
	case events.TaskRequeued:
		r.requeue(t)
	case events.TasksAdded:
		r.addTasks(t, p)
	case events.TaskSuperseded:
		r.supersede(t)
	case events.TaskDelegated, events.TaskGathered:
		r.applyDelegation(t, e)
	case events.AgentUsage:
		r.charge(t, p.Spent, e.Time)
	case events.WorkspacePinned:
		r.bases[p.Repo] = p.Commit
	case events.WorkspacePushed:
		r.notePush(t, p)
	case events.WorkspaceChanged:
		r.changes[p.Commit] = cmp.Or(r.changes[p.Commit], &p.Change)
	case events.AgentSteered:
		r.hear(t, p.Message, proto.Steered)
	case events.TaskRevised:
		r.hear(t, p.Message, proto.Revised)
	case events.PermissionRequested:
		r.openApproval(t, p, e)
	case events.PermissionResolved:
		r.closeApproval(t, p.Resolution, e.Time)
		r.noteReply(p.Key, t, proto.Answered)
	}
}

// open starts the run, or starts it again after it has ended.
func (r *Run) open(at time.Time) {
	if !r.endedAt.IsZero() {
		r.idle += at.Sub(r.endedAt)
	}
	r.status, r.cancelling, r.endedAt = proto.RunRunning, nil, time.Time{}
	r.queued, r.openedAt = r.Plan.Concurrency != nil, at
}

// fix fills in the task's expressions and starting point, unless that has been done.
// It ignores errors, since [decision.advance] has failed any task that has one.
func (r *Run) fix(t *task) {
	if t.filled != nil {
		return
	}
	t.filled, _ = r.fill(t)
	t.start, _ = r.startOf(t, t.filled)
	t.seat(true)
	r.markContinuing(t)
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
		if parent := t.joiner(); parent != nil {
			parent.unended += change
		}
	}
	r.count(t, -1)
	t.status = status
	r.count(t, 1)
}

func (r *Run) finish(t *task, status proto.TaskStatus, result proto.Result, e events.Event) {
	r.endTurn(t, result, e)
	t.live, t.due, t.result, t.endedAt = nil, time.Time{}, result, e.Time
	t.seat(false)
	r.setStatus(t, status)
	t.afterFailure = status == proto.TaskFailed && !t.passes() || t.followsFailure()
	t.afterStart = t.followsAStart()
	r.handOn(t)
	r.passOnLateWork(t)
}

// requeue makes a task pending, as if it had never run.
func (r *Run) requeue(t *task) {
	t.seat(false)
	r.setStatus(t, proto.TaskPending)
	t.progress = progress{status: proto.TaskPending, asking: t.asking}
	if t.group != nil {
		t.group.next = 0
	}
	r.setTimer(t)
}

func (t *task) followsFailure() bool {
	return slices.ContainsFunc(t.upstream(), func(need *task) bool { return need.afterFailure })
}

func (r *Run) openApproval(t *task, p events.PermissionRequested, e events.Event) {
	r.fix(t)
	a := &proto.Approval{
		Resolution: proto.Resolution{RequestID: p.RequestID, Status: proto.ApprovalPending},
		Ask:        p.Ask, RunID: r.id, Workflow: r.Plan.Name, RunTitle: r.Plan.Title, TaskID: e.Task, Attempt: e.Attempt,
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
