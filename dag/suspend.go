package dag

import (
	"time"

	"github.com/axcrew/axcrew/events"
	"github.com/axcrew/axcrew/proto"
)

// Suspend sets a task aside. One that is running stays with its device, which
// stops it and keeps its workspace. Suspending twice does no harm.
func (r *Run) Suspend(name string, by proto.Actor, now time.Time) ([]events.Event, error) {
	t, err := r.suspendable(name)
	if err != nil || t.suspend {
		return nil, err
	}
	d := r.decide(events.InputRequest, now)
	d.emit(t, events.TaskSuspending{By: by})
	if t.status == proto.TaskReady {
		d.emit(t, events.TaskSuspended{})
	}
	return d.events, nil
}

// Resume undoes [Run.Suspend].
func (r *Run) Resume(name string, by proto.Actor, now time.Time) ([]events.Event, error) {
	t, err := r.suspendable(name)
	if err != nil || !t.suspend {
		return nil, err
	}
	d := r.decide(events.InputRequest, now)
	d.emit(t, events.TaskResuming{By: by})
	switch {
	case t.status != proto.TaskSuspended:
	case t.live == nil:
		d.emit(t, events.TaskReady{})
	case r.Stalled(name): // its device's silence has not counted until now
		d.emit(t, events.TaskStalled{Since: now, LostAt: now.Add(t.lostAfter())})
	}
	return d.events, nil
}

func (r *Run) suspendable(name string) (*task, error) {
	switch t := r.byName[name]; {
	case t == nil:
		return nil, r.noSuchTask(name)
	case t.status.Ended():
		return nil, proto.Errorf(proto.CodeConflict, "task %q has already ended: it is %s", name, t.status).
			WithHint("To run it again: axcrew retry %s --from %s", r.id, name)
	case !t.spec.NeedsDevice() || t.spec.Push != "":
		return nil, proto.Errorf(proto.CodeConflict, "task %q has no command or agent to suspend", name).
			WithHint("Suspend a task that it needs instead.")
	default:
		return t, nil
	}
}

// setAside reports whether the task waits for nothing but a person's word to resume.
func (t *task) setAside() bool { return t.suspend && t.status == proto.TaskSuspended }

// reach takes a device's word on the stage that an attempt is at, unless that is no news.
func (d *decision) reach(t *task, stage proto.Stage) {
	switch suspended := t.status == proto.TaskSuspended; {
	case stage == proto.StagePrepared && t.preparedAt.IsZero():
		d.emit(t, events.TaskPrepared{})
	case stage == proto.StageSuspended && !suspended:
		d.emit(t, events.TaskSuspended{})
	case stage == proto.StageResumed && suspended:
		d.emit(t, events.TaskResumed{})
	}
}

func (r *Run) applySuspension(t *task, e events.Event) {
	switch e.Payload.(type) {
	case events.TaskSuspending:
		t.suspend = true
	case events.TaskResuming:
		t.suspend = false
	case events.TaskSuspended:
		r.fix(t)
		t.due, t.switchedAt = time.Time{}, e.Time
		r.setStatus(t, proto.TaskSuspended)
	case events.TaskResumed:
		t.switchedAt = e.Time
		if r.setStatus(t, proto.TaskRunning); len(t.asking) > 0 {
			r.setStatus(t, proto.TaskWaiting)
		}
	}
}

// Enter records that a person asks for a shell inside a task. Whether the
// sandbox of one that has ended is still there, only its device knows.
func (r *Run) Enter(name string, entry events.TaskEntered, now time.Time) ([]events.Event, error) {
	t := r.byName[name]
	switch {
	case t == nil:
		return nil, r.noSuchTask(name)
	case !t.spec.Debug:
		return nil, proto.Errorf(proto.CodeConflict, "task %q does not allow ssh or forward", name).WithHint("Give it `debug: true`, or start `axcrew do` with --debug.")
	case t.device == "" || t.status == proto.TaskSuspended || t.status == proto.TaskCancelled:
		return nil, proto.Errorf(proto.CodeConflict, "task %q is not running, so it has no sandbox", name).
			WithHint("See why with: axcrew describe task %s/%s", r.id, name)
	}
	d := r.decide(events.InputRequest, now)
	d.record(events.Event{Time: now, Run: r.id, Task: name, Attempt: t.attempts, Device: t.device, Payload: entry})
	return d.events, nil
}
