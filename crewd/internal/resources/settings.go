package resources

import (
	"context"

	"github.com/axcrew/axcrew/crewd/internal/scheduler"
	"github.com/axcrew/axcrew/events"
	"github.com/axcrew/axcrew/proto"
)

// SaveNotifier adds a notifier, which is told of what happens from now on. One that it replaces hands on its cursor.
func (s *Store) SaveNotifier(ctx context.Context, name string, spec proto.NotifierSpec, by proto.Actor) (proto.Notifier, error) {
	return scheduler.Do(ctx, s.parts.Scheduler, func(tx *scheduler.Tx) (proto.Notifier, error) {
		saved := events.NotifierSaved{Name: name, Spec: spec, After: tx.Seq()}
		if old, err := s.current.Notifier(name); err == nil {
			saved.After = old.Seq
		}
		tx.Emit(saved)
		tx.Emit(events.NotifierChanged{Name: name, By: by})
		return s.current.Notifier(name)
	})
}

// DeleteNotifier forgets a notifier, and returns it as it was.
func (s *Store) DeleteNotifier(ctx context.Context, name string, by proto.Actor) (proto.Notifier, error) {
	return scheduler.Do(ctx, s.parts.Scheduler, func(tx *scheduler.Tx) (proto.Notifier, error) {
		old, err := s.current.Notifier(name)
		if err == nil {
			tx.Emit(events.NotifierChanged{Name: name, Deleted: true, By: by})
		}
		return old, err
	})
}

// LimitSubagents changes the limits for attempts that start from now on. A project without limits is forgotten.
func (s *Store) LimitSubagents(ctx context.Context, limited events.SubagentsLimited) (proto.AgentSettings, error) {
	return scheduler.Do(ctx, s.parts.Scheduler, func(tx *scheduler.Tx) (proto.AgentSettings, error) {
		tx.Emit(limited)
		return s.current.AgentSettings(), nil
	})
}
