package scheduler

import (
	"context"
	"time"

	"github.com/axcrew/axcrew/dag"
	"github.com/axcrew/axcrew/dag/crew"
	"github.com/axcrew/axcrew/events"
	"github.com/axcrew/axcrew/proto"
)

// SetSuspended suspends or resumes a task.
func (s *Scheduler) SetSuspended(ctx context.Context, id proto.RunID, task string, suspended bool, by proto.Actor) (proto.RunSummary, error) {
	return s.control(ctx, id, by, switchTask(task, suspended, by))
}

func switchTask(task string, suspended bool, by proto.Actor) crew.Request {
	return func(r *dag.Run, now time.Time) ([]events.Event, error) {
		if suspended {
			return r.Suspend(task, by, now)
		}
		return r.Resume(task, by, now)
	}
}

// Enter records that a person asks for a shell inside a task. The event names the attempt and its device.
func (s *Scheduler) Enter(ctx context.Context, id proto.RunID, task string, entry events.TaskEntered) (events.Event, error) {
	var decided []events.Event
	_, err := s.control(ctx, id, entry.By, func(r *dag.Run, now time.Time) (_ []events.Event, err error) {
		decided, err = r.Enter(task, entry, now)
		return decided, err
	})
	if err != nil {
		return events.Event{}, err
	}
	return decided[0], nil
}
