package resources

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/axcrew/axcrew/crewd/internal/manifest"
	"github.com/axcrew/axcrew/crewd/internal/scheduler"
	"github.com/axcrew/axcrew/events"
	"github.com/axcrew/axcrew/proto"
)

const (
	// maxHistory bounds the firings that a Schedule remembers.
	maxHistory = 20
	// maxFiring bounds the Schedules that are planned at once.
	maxFiring = 16
	// A time that is noticed later than onTime was missed. A restart or an election takes less.
	onTime = 2 * time.Minute
	// wallCheck bounds a wait for a Schedule: timers notice neither a machine's sleep nor its clock being set.
	wallCheck = 15 * time.Second
	// retryPause follows a firing that could not be written.
	retryPause = 500 * time.Millisecond
)

func isDue(next, now time.Time) bool { return !next.IsZero() && !now.Before(next) }

// FireSchedules fires each Schedule when it is due, until ctx ends.
func (s *Store) FireSchedules(ctx context.Context) {
	var (
		firings  errgroup.Group
		underWay sync.Map
	)
	firings.SetLimit(maxFiring)
	for ctx.Err() == nil {
		now, wait := s.parts.Clock().Truncate(time.Millisecond), wallCheck
		for state := range s.Catalog().Unpaused() {
			if state.Next.After(now) {
				wait = min(wait, state.Next.Sub(now))
			}
			if _, busy := underWay.Load(state.Schedule); busy || !isDue(state.Next, now) {
				continue
			}
			underWay.Store(state.Schedule, true)
			firings.Go(func() error {
				if err := s.fire(ctx, state.Schedule, now); err != nil && ctx.Err() == nil {
					time.Sleep(retryPause)
				}
				underWay.Delete(state.Schedule)
				s.askRecheck()
				return nil
			})
		}
		select {
		case <-ctx.Done():
		case <-s.recheck:
		case <-time.After(wait - s.parts.Clock().Sub(now)):
		}
	}
	_ = firings.Wait()
}

// fire starts a Schedule's run for the latest time that was due at now, or records why it does not. The run
// is written before the Schedule's state, so after a crash between the two, its key finds it again.
func (s *Store) fire(ctx context.Context, ref proto.Ref, now time.Time) error {
	before := s.Catalog()
	saved, missing := before.Get(ref)
	next := before.Schedule(ref).Next
	if missing != nil || !isDue(next, now) {
		return nil
	}
	firing := proto.Firing{Due: next}
	times, obstacle := calendarOf(saved.Schedule)
	if obstacle == nil {
		firing.Due = times.Latest(next, now.UTC())
	}
	if late := now.Sub(firing.Due); late > onTime && saved.Schedule.CatchUp == proto.CatchUpSkip {
		obstacle = cmp.Or(obstacle, fmt.Errorf("missed by %s", late.Round(time.Second)))
	}
	key := s.parts.Scheduler.LookUp(fmt.Sprintf("\n\n%s/%d", before.Schedule(ref).Key(), firing.Due.Unix()))
	return s.withPlan(ctx, saved, func(tx *scheduler.Tx, plan *proto.Plan, unplanned error) error {
		state := s.current.Schedule(ref)
		if latest, _ := s.current.Get(ref); latest.Source != saved.Source || !state.Next.Equal(next) {
			return nil // it was changed, paused or deleted while it was being planned
		}
		earlier, err := tx.Earlier(key)
		firing.Run, err = earlier.Run, cmp.Or(err, obstacle)
		if firing.Run == "" && err == nil {
			by := proto.Actor{Name: "schedule " + ref.Name, Role: proto.RoleOperator}
			firing.Run, err = s.start(tx, saved, events.RunPlanned{Plan: plan, Submitter: by, Key: key.Name}, unplanned)
		}
		if firing.Run == "" {
			problem, _, _ := strings.Cut(err.Error(), "\n")
			firing.Reason = proto.Glance(problem)
			s.parts.Logger.Warn("a schedule started no run", "schedule", ref.Name, "reason", firing.Reason)
		}
		advance(tx, remember(tx, state, firing), saved.Schedule)
		return nil
	})
}

// RunSchedule starts a Schedule's workflow now, even if it is paused. Its times stay as they are.
func (s *Store) RunSchedule(ctx context.Context, ref proto.Ref, by proto.Actor) (proto.Firing, error) {
	firing := proto.Firing{By: by}
	saved, err := s.Catalog().Get(ref)
	if err != nil {
		return firing, err
	}
	err = s.withPlan(ctx, saved, func(tx *scheduler.Tx, plan *proto.Plan, unplanned error) error {
		_, err := s.current.Get(ref)
		if err == nil {
			firing.Run, err = s.start(tx, saved, events.RunPlanned{Plan: plan, Submitter: by}, unplanned)
		}
		if err == nil {
			firing.Due = tx.Now
			tx.Emit(remember(tx, s.current.Schedule(ref), firing))
		}
		return err
	})
	return firing, err
}

// withPlan is [Store.WithPlan] for a Schedule.
func (s *Store) withPlan(ctx context.Context, schedule events.ResourceSaved, decide Planned) error {
	spec := schedule.Schedule
	return s.WithPlan(ctx, spec.Workflow, manifest.Arguments{Params: spec.Params, Atespace: schedule.Resource.Metadata.Atespace}, decide)
}

// start submits a Schedule's run, if the overlap rule lets it and there is a plan.
func (s *Store) start(tx *scheduler.Tx, schedule events.ResourceSaved, planned events.RunPlanned, unplanned error) (proto.RunID, error) {
	last, overlap := s.current.Schedule(schedule.Resource.Ref()).Run, schedule.Schedule.Overlap
	if r := tx.Crew.Run(last); r != nil && !r.Ended() && overlap == proto.OverlapSkip {
		return "", proto.Errorf(proto.CodeConflict, "the last run, %s, has not ended", last).WithHint("Cancel it, or change the Schedule's overlap.")
	}
	if unplanned != nil {
		return "", unplanned
	}
	if overlap == proto.OverlapReplace {
		cancelIfLive(tx, last, planned.Submitter)
	}
	planned.Plan.Author = proto.Author{Name: "schedule " + schedule.Resource.Metadata.Name}
	return tx.Submit(planned).ID(), nil
}

// remember announces a firing, and returns the state with it.
func remember(tx *scheduler.Tx, state events.ScheduleMoved, firing proto.Firing) events.ScheduleMoved {
	tx.Emit(events.ScheduleFired{Schedule: state.Schedule, Firing: firing})
	state.Run = cmp.Or(firing.Run, state.Run)
	state.History = slices.Concat([]proto.Firing{firing}, state.History[:min(len(state.History), maxHistory-1)])
	return state
}
