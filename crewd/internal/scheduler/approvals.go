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
	return look(ctx, s, func() []proto.Approval { return s.crew.PendingApprovals() })
}

// Approval returns an approval, pending or not.
func (s *Scheduler) Approval(id proto.RequestID) (proto.Approval, error) {
	approval, found, err := s.Index.Approval(id)
	if err == nil && !found {
		err = proto.Errorf(proto.CodeNotFound, "there is no approval %q", id).WithHint("List them with: axcrew get approvals")
	}
	return approval, err
}

// Resolve takes a person's answer. One that comes second is told what came first.
func (s *Scheduler) Resolve(ctx context.Context, id proto.RequestID, answer proto.Answer, by proto.Actor) (proto.Approval, error) {
	approval, err := change(ctx, s, func() (proto.Approval, error) {
		r := s.crew.Asker(id)
		if r == nil {
			return proto.Approval{}, nil
		}
		err := s.crew.Decide(r, func(r *dag.Run, now time.Time) ([]events.Event, error) { return r.Resolve(id, answer, by, now) })
		return r.Approval(id), err
	})
	if err != nil || approval.RequestID != "" {
		return approval, err
	}
	if approval, err = s.Approval(id); err != nil {
		return approval, err
	}
	return approval, dag.AlreadyResolved(approval.Resolution)
}
