package scheduler

import (
	"context"

	"github.com/axcrew/axcrew/events"
	"github.com/axcrew/axcrew/proto"
)

// SaveNotifier adds a notifier, which is told of what happens from now on. One that it replaces hands on its cursor.
func (s *Scheduler) SaveNotifier(ctx context.Context, name string, spec proto.NotifierSpec, by proto.Actor) (proto.Notifier, error) {
	return change(ctx, s, func() (proto.Notifier, error) {
		saved := events.NotifierSaved{Name: name, Spec: spec, After: s.head.Seq}
		if old, err := s.drafted().Notifier(name); err == nil {
			saved.After = old.Seq
		}
		s.emitResource(saved)
		s.emitResource(events.NotifierChanged{Name: name, By: by})
		return s.drafted().Notifier(name)
	})
}

// DeleteNotifier forgets a notifier, and returns it as it was.
func (s *Scheduler) DeleteNotifier(ctx context.Context, name string, by proto.Actor) (proto.Notifier, error) {
	return change(ctx, s, func() (proto.Notifier, error) {
		old, err := s.drafted().Notifier(name)
		if err == nil {
			s.emitResource(events.NotifierChanged{Name: name, Deleted: true, By: by})
		}
		return old, err
	})
}

// MoveNotifier records how far a notifier has come.
func (s *Scheduler) MoveNotifier(ctx context.Context, moved events.NotifierMoved) error {
	_, err := change(ctx, s, func() (events.Mark, error) {
		s.emitResource(moved)
		return moved, nil
	})
	return err
}
