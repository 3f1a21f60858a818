package resources

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/axcrew/axcrew/crewd/internal/calendar"
	"github.com/axcrew/axcrew/crewd/internal/scheduler"
	"github.com/axcrew/axcrew/events"
	"github.com/axcrew/axcrew/proto"
)

func calendarOf(spec *proto.ScheduleSpec) (calendar.Calendar, error) {
	zone, err := calendar.Zone(spec.TimeZone)
	if err != nil {
		return calendar.Calendar{}, err
	}
	return calendar.Parse(spec.Cron, zone)
}

// advance records a Schedule's state, with the first time after now as its next.
func advance(tx *scheduler.Tx, state events.ScheduleMoved, spec *proto.ScheduleSpec) {
	state.Next = time.Time{}
	if times, err := calendarOf(spec); err == nil && !state.Paused {
		state.Next = times.Next(tx.Now)
	}
	tx.Emit(state)
}

// PauseSchedule pauses a Schedule, or resumes it and makes it the actor's. The times that pass meanwhile are not caught up.
func (s *Store) PauseSchedule(ctx context.Context, ref proto.Ref, paused bool, by proto.Actor) (events.ResourceSaved, error) {
	return scheduler.Do(ctx, s.parts.Scheduler, func(tx *scheduler.Tx) (events.ResourceSaved, error) {
		saved, err := s.current.Get(ref)
		if err != nil {
			return saved, err
		}
		state := s.current.Schedule(ref)
		if state.Paused != paused || state.Reason != "" || !paused && s.current.Author(ref).Token != by.Token {
			s.switchSchedule(tx, events.ScheduleSwitched{Schedule: ref, Paused: paused, By: by})
		}
		return saved, nil
	})
}

func (s *Store) switchSchedule(tx *scheduler.Tx, switched events.ScheduleSwitched) {
	saved, _ := s.current.Get(switched.Schedule)
	state := s.current.Schedule(switched.Schedule)
	state.Paused, state.Reason = switched.Paused, switched.Reason
	advance(tx, state, saved.Schedule)
	tx.Emit(switched)
}

// pauseWithdrawn pauses the Schedules whose authors have had their access taken away.
func (s *Store) pauseWithdrawn(tx *scheduler.Tx) {
	for _, state := range slices.Collect(s.current.Unpaused()) {
		if reason := s.WhyWithdrawn(s.current.Author(state.Schedule)); reason != "" {
			s.switchSchedule(tx, events.ScheduleSwitched{Schedule: state.Schedule, Paused: true, Reason: reason})
			s.parts.Logger.Warn("a schedule is paused", "schedule", state.Schedule.Name, "reason", reason)
		}
	}
}

// WhyWithdrawn says that an author's access has been taken away, if it has.
func (s *Store) WhyWithdrawn(author proto.Actor) string {
	if !s.parts.Access.Withdrawn(author.Token) {
		return ""
	}
	return fmt.Sprintf("the token of its author, %s (%s), was revoked", author.Name, author.Token)
}

func (s *Store) describeSchedule(ctx context.Context, schedule proto.Resource) (_ proto.Resource, err error) {
	schedule.Status = s.Catalog().ScheduleStatus(schedule.Ref())
	for i, history := 0, schedule.Status.History; i < len(history) && err == nil; i++ {
		history[i].Status, err = s.statusOf(ctx, history[i].Run)
	}
	return schedule, err
}

// statusOf is empty for no run, and for one that has been deleted.
func (s *Store) statusOf(ctx context.Context, id proto.RunID) (proto.RunStatus, error) {
	if id == "" {
		return "", nil
	}
	run, err := s.parts.Scheduler.GetRun(ctx, id)
	if proto.CodeOf(err) == proto.CodeNotFound {
		err = nil
	}
	return run.Status, err
}
