package dag

import (
	"fmt"
	"slices"
	"time"

	"github.com/axcrew/axcrew/dag/expr"
	"github.com/axcrew/axcrew/events"
	"github.com/axcrew/axcrew/proto"
)

// Cancel stops the run, apart from its teardown tasks. It ends as soon as its
// devices confirm that its tasks have. Cancelling twice does no harm.
func (r *Run) Cancel(by proto.Actor, now time.Time) ([]events.Event, error) {
	if r.cancelling != nil {
		return nil, nil
	}
	return r.Insist(by, "", now)
}

// Insist is [Run.Cancel], except that it also stops the teardown of a run that an
// earlier request has cancelled. A request with the same key as that one is no new request.
func (r *Run) Insist(by proto.Actor, key string, now time.Time) ([]events.Event, error) {
	earlier := r.cancelling
	switch {
	case earlier == nil && r.Ended():
		return nil, proto.Errorf(proto.CodeConflict, "%s has already %s", r.id, r.status).
			WithHint("See how it ended with: axcrew describe run %s", r.id)
	case earlier != nil && (r.Ended() || !earlier.Teardown || key != "" && key == earlier.Key):
		return nil, nil
	}
	return r.cancel(events.RunCancelling{By: by, Key: key, Teardown: earlier == nil}, now), nil
}

func (r *Run) cancel(request events.RunCancelling, now time.Time) []events.Event {
	d := r.decide(events.InputRequest, now)
	d.emit(nil, request)
	// A task on the way to a teardown is cancelled only once its needs have ended, so that the teardown comes after them.
	// One that has grown likewise ends after its tasks.
	ahead := r.aheadOfTeardown()
	for _, t := range r.tasks {
		waits := (ahead[t] || t.growth != nil) && t.status == proto.TaskPending && t.unended > 0
		if !t.tearsDown && !waits {
			d.stop(t, proto.CauseCancelled, r.cancelReason())
		}
	}
	return d.settle()
}

// aheadOfTeardown returns the tasks that are upstream of one.
func (r *Run) aheadOfTeardown() map[*task]bool {
	var needs []*task
	for _, t := range r.tasks {
		if t.tearsDown {
			needs = append(needs, t.needs...)
		}
	}
	return reach(needs, needsOf)
}

func (r *Run) cancelReason() string { return "cancelled by " + r.cancelling.By.Name }

// applyCancelling picks the tasks that the request spares.
func (r *Run) applyCancelling(request events.RunCancelling, at time.Time) {
	r.cancelling = &request
	for _, t := range r.tasks {
		t.tearsDown = request.Teardown && t.isTeardown() && !t.stale && (t.status == proto.TaskPending && t.due.IsZero() || t.isUnderWay() && t.followsAStart())
		if t.tearsDown && t.isUnderWay() {
			t.tearDownBy = at.Add(proto.MaxTeardown)
			r.setTimer(t)
		}
	}
}

// isTeardown reports whether the task is one that cleans up after others, whatever becomes of them.
func (t *task) isTeardown() bool {
	s := t.spec
	return (s.Run != "" || len(s.Command) > 0) && !s.NeedsModel() && s.Approval == "" && !t.suspend && expr.Always(s.If)
}

func (t *task) isTearingDown() bool {
	return t.tearsDown && !t.status.Ended() && (t.live == nil || t.live.stop.Cause == "")
}

func (t *task) isUnderWay() bool { return t.status == proto.TaskReady || t.status == proto.TaskRunning }

// followsAStart reports whether any task upstream has started, and so may have left something to clean up.
func (t *task) followsAStart() bool {
	return slices.ContainsFunc(sourcesOf(t), func(need *task) bool { return need.device != "" || need.afterStart })
}

var teardownTooLong = fmt.Sprintf("a cancelled run's teardown has at most %s", proto.Duration(proto.MaxTeardown))
