package scheduler

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/axcrew/axcrew/crewd/internal/calendar"
	"github.com/axcrew/axcrew/crewd/internal/manifest"
	"github.com/axcrew/axcrew/crewd/internal/readmodel"
	"github.com/axcrew/axcrew/events"
	"github.com/axcrew/axcrew/proto"
)

const (
	// maxHistory bounds the firings that a Schedule remembers.
	maxHistory = 20
	// A time that is noticed later than onTime was missed. A restart or an election takes less.
	onTime = 2 * time.Minute
	// wallCheck bounds a wait for a Schedule: timers notice neither a machine's sleep nor its clock being set.
	wallCheck = 15 * time.Second
)

func calendarOf(spec *proto.ScheduleSpec) (calendar.Calendar, error) {
	zone, err := calendar.Zone(spec.TimeZone)
	if err != nil {
		return calendar.Calendar{}, err
	}
	return calendar.Parse(spec.Cron, zone)
}

// advance records a Schedule's state, with the first time after now as its next.
func (s *Scheduler) advance(state events.ScheduleMoved, spec *proto.ScheduleSpec) {
	state.Next = time.Time{}
	if times, err := calendarOf(spec); err == nil && !state.Paused {
		state.Next = times.Next(s.now)
	}
	s.emitResource(state)
}

// fireSchedules deals with each Schedule that is due.
func (s *Scheduler) fireSchedules() {
	s.postponed = false
	if s.nextDue.IsZero() || s.now.Before(s.nextDue) {
		return
	}
	for _, saved := range s.drafted().List(proto.KindSchedule, "") {
		state, spec := s.drafted().Schedule(saved.Resource.Ref()), saved.Schedule
		if state.Next.IsZero() || s.now.Before(state.Next) {
			continue
		}
		done, ok := s.tryPlanning(s.drafted().WorkflowBytes(state.Schedule))
		if !ok {
			s.postponed = true
			continue
		}
		firing := proto.Firing{Due: state.Next}
		times, err := calendarOf(spec)
		if err == nil {
			firing.Due = times.Latest(state.Next, s.now)
			firing.Run, err = s.startDue(state, spec, firing.Due)
		}
		done()
		if err != nil {
			problem, _, _ := strings.Cut(err.Error(), "\n")
			firing.Reason = proto.Glance(problem)
			s.Logger.Warn("a schedule started no run", "schedule", state.Schedule.Name, "reason", firing.Reason)
		}
		s.advance(s.remember(state, firing), spec)
	}
}

// startDue starts the run for a time that is due. That is written before the
// Schedule's state is, so after a crash between the two, the key finds it again.
func (s *Scheduler) startDue(state events.ScheduleMoved, spec *proto.ScheduleSpec, due time.Time) (proto.RunID, error) {
	key := fmt.Sprintf("\n\n%s/%d", state.Key(), due.Unix())
	if earlier, found, err := s.submission(key); found || err != nil {
		return earlier.Run, err
	}
	if late := s.now.Sub(due); late > onTime && spec.CatchUp == proto.CatchUpSkip {
		return "", fmt.Errorf("missed by %s", late.Round(time.Second))
	}
	id, err := s.startScheduled(state, spec, proto.Actor{Name: "schedule " + state.Schedule.Name, Role: proto.RoleOperator}, key)
	if err == nil {
		s.keys[key] = readmodel.Submission{Run: id}
	}
	return id, err
}

// startScheduled starts the workflow as it is saved now, if the overlap rule lets it.
func (s *Scheduler) startScheduled(state events.ScheduleMoved, spec *proto.ScheduleSpec, by proto.Actor, key string) (proto.RunID, error) {
	if last := s.crew.Run(state.Run); last != nil && !last.Ended() && spec.Overlap == proto.OverlapSkip {
		return "", proto.Errorf(proto.CodeConflict, "the last run, %s, has not ended", state.Run).WithHint("Cancel it, or change the Schedule's overlap.")
	}
	if err := s.Room(); err != nil {
		return "", err
	}
	atespace := state.Schedule.Atespace
	workflow, err := s.drafted().Get(proto.Ref{Kind: proto.KindWorkflow, Atespace: atespace, Name: spec.Workflow})
	if err != nil {
		return "", err
	}
	plan, _, err := manifest.Plan(spec.Workflow, []byte(workflow.Source), manifest.Arguments{Params: spec.Params, Atespace: atespace, Saved: s.drafted()})
	if err != nil {
		return "", err
	}
	if spec.Overlap == proto.OverlapReplace {
		s.cancelLive(state.Run, by)
	}
	plan.Author = proto.Author{Name: "schedule " + state.Schedule.Name}
	return s.crew.Submit(proto.NewRunID(), events.RunPlanned{Plan: plan, Submitter: by, Key: key}).ID(), nil
}

// remember announces a firing, and returns the state with it.
func (s *Scheduler) remember(state events.ScheduleMoved, firing proto.Firing) events.ScheduleMoved {
	s.emit(events.ScheduleFired{Schedule: state.Schedule, Firing: firing})
	if firing.Run != "" {
		state.Run = firing.Run
	}
	state.History = slices.Concat([]proto.Firing{firing}, state.History[:min(len(state.History), maxHistory-1)])
	return state
}

// RunSchedule starts a Schedule's workflow now, even if it is paused. Its times stay as they are.
func (s *Scheduler) RunSchedule(ctx context.Context, ref proto.Ref, by proto.Actor) (proto.Firing, error) {
	done, err := s.AwaitPlanning(ctx, s.Catalog().WorkflowBytes(ref))
	if err != nil {
		return proto.Firing{}, err
	}
	defer done()
	return change(ctx, s, func() (proto.Firing, error) {
		saved, err := s.drafted().Get(ref)
		state, firing := s.drafted().Schedule(ref), proto.Firing{Due: s.now, By: by}
		if err == nil {
			firing.Run, err = s.startScheduled(state, saved.Schedule, by, "")
		}
		if err == nil {
			s.emitResource(s.remember(state, firing))
		}
		return firing, err
	})
}

// PauseSchedule pauses a Schedule, or resumes it and makes it the actor's. The times that pass meanwhile are not caught up.
func (s *Scheduler) PauseSchedule(ctx context.Context, ref proto.Ref, paused bool, by proto.Actor) (events.ResourceSaved, error) {
	return change(ctx, s, func() (events.ResourceSaved, error) {
		saved, err := s.drafted().Get(ref)
		if err != nil {
			return saved, err
		}
		state := s.drafted().Schedule(ref)
		if state.Paused != paused || state.Reason != "" || !paused && s.drafted().Author(ref).Token != by.Token {
			s.switchSchedule(saved, events.ScheduleSwitched{Schedule: ref, Paused: paused, By: by})
			s.pauseWithdrawn() // the token may have been revoked while this request was on its way
		}
		return saved, nil
	})
}

func (s *Scheduler) switchSchedule(saved events.ResourceSaved, switched events.ScheduleSwitched) {
	state := s.drafted().Schedule(switched.Schedule)
	state.Paused, state.Reason = switched.Paused, switched.Reason
	s.advance(state, saved.Schedule)
	s.emitResource(switched)
}

// pauseWithdrawn pauses the Schedules whose authors have had their access taken away.
func (s *Scheduler) pauseWithdrawn() {
	for _, saved := range s.drafted().List(proto.KindSchedule, "") {
		ref := saved.Resource.Ref()
		if author := s.drafted().Author(ref); !s.drafted().Schedule(ref).Paused && s.Access.Withdrawn(author.Token) {
			reason := fmt.Sprintf("the token of its author, %s (%s), was revoked", author.Name, author.Token)
			s.switchSchedule(saved, events.ScheduleSwitched{Schedule: ref, Paused: true, Reason: reason})
			s.Logger.Warn("a schedule is paused", "schedule", ref.Name, "reason", reason)
		}
	}
}

func (s *Scheduler) describeSchedule(ctx context.Context, schedule proto.Resource) (proto.Resource, error) {
	schedule.Status = s.Catalog().ScheduleStatus(schedule.Ref())
	for i, firing := range schedule.Status.History {
		if firing.Run == "" {
			continue
		}
		run, err := s.GetRun(ctx, firing.Run)
		if err != nil && proto.CodeOf(err) != proto.CodeNotFound {
			return schedule, err
		}
		schedule.Status.History[i].Status = run.Status
	}
	return schedule, nil
}
