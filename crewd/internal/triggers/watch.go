package triggers

import (
	"context"
	"reflect"
	"slices"
	"time"

	"github.com/axcrew/axcrew/events"
	"github.com/axcrew/axcrew/proto"
	"github.com/axcrew/axcrew/proto/forge"
	"github.com/axcrew/axcrew/proto/sleep"
)

const (
	// lostHookCheck is how often a Trigger with webhooks looks anyway, since forges do not send a failed one again.
	lostHookCheck = 5 * time.Minute
	// A webhook can come before the API shows its event, so it is followed by further looks, the first after settleTime.
	settleTime = 2 * time.Second
	// minGap keeps a burst of webhooks from using up a rate limit.
	minGap        = 250 * time.Millisecond
	maxDeliveries = 50
)

// watch looks at the forge, now and again, until ctx ends.
func (t trigger) watch(ctx context.Context, saved events.TriggerMoved) {
	usual := t.spec.Poll.Or(lostHookCheck)
	for state, failures, wait := saved, 0, usual; ctx.Err() == nil; {
		next, delivered, err := t.catchUp(ctx, state)
		if err == nil && differs(next, saved) {
			if err = t.record(ctx, append(delivered, next)...); err == nil {
				saved = next
			}
		}
		if err == nil {
			state = next
		} else if state.Error = proto.Glance(err.Error()); state.Error != saved.Error && ctx.Err() == nil && t.record(ctx, state) == nil {
			saved = state
		}
		pause := minGap
		if failures++; err == nil {
			failures = 0
		} else if ctx.Err() == nil {
			pause, wait = forge.Pause(err, failures), 0
			t.Logger.Warn("a trigger cannot look at its forge", "trigger", t.ref.Name, "error", err)
		}
		if !sleep.For(ctx, pause) {
			return
		}
		select {
		case <-ctx.Done():
		case <-t.nudgeOf(t.ref):
			wait = min(settleTime, usual)
		case <-time.After(wait - pause):
			if wait *= 15; wait == 0 || wait > usual {
				wait = usual
			}
		}
	}
}

// catchUp deals with all that has happened since a state, and returns the next. Until that is recorded,
// each look finds the same events again, and knows those that have had their effect by their keys.
func (t trigger) catchUp(ctx context.Context, state events.TriggerMoved) (next events.TriggerMoved, delivered []events.Payload, err error) {
	sight, found, err := t.look(ctx, state.Sight)
	next = events.TriggerMoved{Trigger: t.ref, Sight: sight, Deliveries: state.Deliveries}
	for i := 0; i < len(found) && err == nil; i++ {
		var delivery proto.Delivery
		found[i].previous = previousRun(state.Deliveries, found[i])
		delivery, err = t.deliver(ctx, found[i])
		delivered = append(delivered, events.TriggerDelivered{Trigger: t.ref, Delivery: delivery})
		next.Deliveries = slices.Concat([]proto.Delivery{delivery}, next.Deliveries[:min(len(next.Deliveries), maxDeliveries-1)])
	}
	return next, delivered, err
}

// previousRun returns the last run for the same kind of event on the same subject, among deliveries that are newest first.
func previousRun(deliveries []proto.Delivery, e event) proto.RunID {
	for _, d := range deliveries {
		if d.Kind == e.kind && d.Subject == e.subject() && d.Run != "" {
			return d.Run
		}
	}
	return ""
}

// differs reports whether a state is worth a write.
func differs(state, saved events.TriggerMoved) bool {
	if state.Sight.Seq < saved.Sight.Seq+maxUnsaved {
		state.Sight.Seq = saved.Sight.Seq
	}
	return !reflect.DeepEqual(state, saved)
}
