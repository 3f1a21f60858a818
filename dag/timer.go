package dag

import (
	"fmt"
	"time"

	"github.com/axcrew/axcrew/events"
	"github.com/axcrew/axcrew/proto"
)

// Deadline returns the earliest time at which [Run.Expire] has work, or the zero time.
func (r *Run) Deadline() time.Time {
	if t, ok := r.timers.Min(); ok {
		return t.deadline
	}
	return time.Time{}
}

// Expire acts on every deadline that has passed. A task's own `timeout` is not
// among them: only its device knows how long it has really been running.
func (r *Run) Expire(now time.Time) []events.Event {
	d := r.decide(events.InputDeadline, now)
	for t, ok := r.timers.Min(); ok && !t.deadline.After(now); t, ok = r.timers.Min() {
		d.expire(t)
	}
	return d.settle()
}

// expire acts on the task's earliest deadline.
func (d *decision) expire(t *task) {
	switch {
	case len(t.asking) > 0 && t.deadline.Equal(t.asking[0].ExpiresAt):
		d.lapse(t.asking[0], proto.ApprovalExpired)
	case t.isTearingDown() && t.deadline.Equal(t.tearDownBy):
		d.stop(t, proto.CauseCancelled, teardownTooLong)
	case t.live != nil:
		d.conclude(t, proto.Result{
			Cause:  proto.CauseLost,
			Reason: fmt.Sprintf("outcome unknown: %s was silent for more than %s", t.deviceName, proto.Duration(t.lostAfter())),
		})
	case t.status == proto.TaskReady:
		d.stop(t, proto.CauseQueueTimeout, fmt.Sprintf("no device took it within %s", proto.Duration(t.queueTimeout())))
	default: // its back-off is over
		d.advance(t)
	}
}

func (t *task) queueTimeout() time.Duration { return t.spec.QueueTimeout.Or(proto.DefaultQueueTimeout) }

func (r *Run) setTimer(t *task) {
	deadline := t.due
	if len(t.asking) > 0 {
		deadline = Earliest(deadline, t.asking[0].ExpiresAt)
	}
	if t.live != nil {
		deadline = Earliest(deadline, t.live.stopBy)
	}
	if t.isTearingDown() {
		deadline = Earliest(deadline, t.tearDownBy)
	}
	if t.live != nil && !t.setAside() {
		deadline = Earliest(deadline, t.live.lostAt)
	}
	if deadline.IsZero() {
		r.timers.Remove(t)
		return
	}
	t.deadline = deadline
	r.timers.Put(t)
}

// Earliest returns the earlier of two deadlines, where the zero time means never.
func Earliest(a, b time.Time) time.Time {
	if a.IsZero() || !b.IsZero() && b.Before(a) {
		return b
	}
	return a
}
