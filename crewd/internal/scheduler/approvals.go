package scheduler

import (
	"context"
	"time"

	"github.com/axcrew/axcrew/dag"
	"github.com/axcrew/axcrew/events"
	"github.com/axcrew/axcrew/proto"
)

// PendingApprovals returns what people have yet to answer, oldest first.
func (s *Scheduler) PendingApprovals(ctx context.Context) ([]proto.Approval, error) {
	return Do(ctx, s, func(tx *Tx) ([]proto.Approval, error) { return tx.Crew.PendingApprovals(), nil })
}

// Resolve takes a person's answer. One that comes second is told what came first.
func (s *Scheduler) Resolve(ctx context.Context, id proto.RequestID, answer proto.Answer, by proto.Actor) (proto.Approval, error) {
	approval, err := Do(ctx, s, func(tx *Tx) (proto.Approval, error) {
		r := tx.Crew.Asker(id)
		if r == nil {
			return proto.Approval{}, nil
		}
		err := tx.Crew.Decide(r, func(r *dag.Run, now time.Time) ([]events.Event, error) { return r.Resolve(id, answer, by, now) })
		return r.Approval(id), err
	})
	if err != nil || approval.RequestID != "" {
		return approval, err
	}
	approval, err = s.parts.Index.Approval(id)
	if err != nil {
		return approval, err
	}
	return approval, dag.AlreadyResolved(approval.Resolution)
}
