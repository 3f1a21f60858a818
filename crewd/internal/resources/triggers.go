package resources

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/axcrew/axcrew/proto"
)

// NoteWebhook has a Trigger's status show that its forge has just posted to it.
func (s *Store) NoteWebhook(ref proto.Ref) {
	s.hooked.Store(ref, s.parts.Clock().UTC().Truncate(time.Second))
}

func (s *Store) describeTrigger(ctx context.Context, trigger proto.Resource) (_ proto.Resource, err error) {
	ref, saved := trigger.Ref(), s.Catalog()
	state := saved.Trigger(ref)
	status := &proto.ResourceStatus{
		Phase: proto.PhaseListening, Reason: cmp.Or(state.Moved.Error, state.Reported.Error), Author: saved.Author(ref),
		Deliveries: slices.Clone(state.Moved.Deliveries), Conditions: []proto.Condition{},
	}
	if why := s.WhyWithdrawn(status.Author); why != "" {
		status.Phase, status.Reason = proto.PhasePaused, why+". Apply it again to take it over"
	} else if state.Login == nil {
		status.Phase, status.Reason = proto.PhasePending, "it has no token for its repository. Give it one with: axcrew trigger token "+ref.Name
	}
	if at, ok := s.hooked.Load(ref); ok {
		status.Hooked = at.(time.Time)
	}
	for i := 0; i < len(status.Deliveries) && err == nil; i++ {
		delivery := &status.Deliveries[i]
		delivery.Status, err = s.statusOf(ctx, delivery.Run)
		status.ID = cmp.Or(status.ID, delivery.Run)
	}
	trigger.Status = status
	return trigger, err
}
