package scheduler

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"time"

	"github.com/axcrew/axcrew/crewd/internal/catalog"
	"github.com/axcrew/axcrew/crewd/internal/manifest"
	"github.com/axcrew/axcrew/crewd/internal/readmodel"
	"github.com/axcrew/axcrew/dag"
	"github.com/axcrew/axcrew/events"
	"github.com/axcrew/axcrew/proto"
)

// Catalog returns the saved resources as committed. It must not be changed.
func (s *Scheduler) Catalog() *catalog.Catalog { return s.saved.Load() }

// drafted returns the catalog with this batch's changes.
func (s *Scheduler) drafted() *catalog.Catalog {
	if s.draft == nil {
		s.draft = s.Catalog().Clone()
	}
	return s.draft
}

func (s *Scheduler) emitResource(p events.Payload) {
	e := events.Event{Time: s.now, Payload: p}
	s.drafted().Apply(e)
	s.own = append(s.own, e)
}

// Apply saves documents in one commit, and starts the run of each Task that is new or has changed.
func (s *Scheduler) Apply(ctx context.Context, docs []manifest.Document, by proto.Actor, author proto.Author) ([]proto.AppliedResource, error) {
	digests := make([]string, len(docs))
	for i, doc := range docs {
		if doc.Resource.Kind == proto.KindTask {
			plan, _ := json.Marshal(doc.Plan)
			doc.Plan.Author = author // it is left out of the digest: who applies a Task is no change to it
			digests[i] = fmt.Sprintf("%x", sha256.Sum256(plan))
		}
	}
	return change(ctx, s, func() ([]proto.AppliedResource, error) {
		applied := make([]proto.AppliedResource, len(docs))
		for i, doc := range docs {
			applied[i] = s.save(doc, digests[i], by)
		}
		s.pauseWithdrawn() // the token may have been revoked while this request was on its way
		return applied, nil
	})
}

func (s *Scheduler) save(doc manifest.Document, digest string, by proto.Actor) proto.AppliedResource {
	ref := doc.Resource.Ref()
	old, missing := s.drafted().Get(ref)
	applied := proto.AppliedResource{Ref: ref, Outcome: proto.Configured, Run: old.Run}
	saved := events.ResourceSaved{Resource: doc.Resource, Source: doc.Source, Schedule: doc.Schedule, Run: old.Run, Digest: digest, Suspend: doc.Suspend}
	switch saved.Resource.Metadata.CreationTimestamp = old.Resource.Metadata.CreationTimestamp; {
	case missing != nil:
		applied.Outcome, saved.Resource.Metadata.CreationTimestamp = proto.Created, s.now
	case old.Source == doc.Source && (doc.Schedule == nil || s.drafted().Author(ref).Token == by.Token):
		applied.Outcome = proto.Unchanged
		return applied
	case digest != "" && sameButForSuspend(old.Resource.Spec, doc.Resource.Spec):
		saved.Digest = old.Digest // what it names may have changed since, and that must not cost it its workspace
	}
	if saved.Digest != old.Digest {
		s.cancelLive(old.Run, by)
		saved.Run, old.Suspend = s.startTask(ref, doc.Plan, digest, by), false
	} else {
		saved.Resource.Status = old.Resource.Status
	}
	if doc.Suspend != old.Suspend {
		s.decideOnLive(saved.Run, switchTask(ref.Name, doc.Suspend, by))
	}
	if doc.Schedule != nil {
		state := s.drafted().Schedule(ref)
		if missing != nil {
			state = events.ScheduleMoved{Schedule: ref}
		}
		if state.Reason != "" { // it has a new author
			state.Paused, state.Reason = false, ""
		}
		s.advance(state, doc.Schedule)
	}
	applied.Run = saved.Run
	s.emitResource(saved)
	s.emitResource(events.ResourceApplied{Resource: applied, By: by})
	return applied
}

func sameButForSuspend(a, b json.RawMessage) bool {
	rest := func(spec json.RawMessage) string {
		var fields map[string]json.RawMessage
		_ = json.Unmarshal(spec, &fields) // a saved spec is an object
		delete(fields, "suspend")
		sorted, _ := json.Marshal(fields)
		return string(sorted)
	}
	return rest(a) == rest(b)
}

// startTask starts an applied Task's run. That is written before the Task is,
// so after a crash between the two, the key lets a second apply find the run.
func (s *Scheduler) startTask(ref proto.Ref, plan *proto.Plan, digest string, by proto.Actor) proto.RunID {
	key := fmt.Sprintf("%s%d/%s", taskKeyPrefix(ref), s.drafted().Version(ref), digest)
	if earlier, found, _ := s.submission(key); found {
		return earlier.Run
	}
	id := s.crew.Submit(proto.NewRunID(), events.RunPlanned{Plan: plan, Submitter: by, Key: key, Digest: digest}).ID()
	s.keys[key] = readmodel.Submission{Run: id, Digest: digest}
	return id
}

// decideOnLive does nothing to a run that has ended, or is ending.
func (s *Scheduler) decideOnLive(id proto.RunID, request func(*dag.Run, time.Time) ([]events.Event, error)) {
	if r := s.crew.Run(id); r != nil {
		_ = s.crew.Decide(r, request)
	}
}

func (s *Scheduler) cancelLive(id proto.RunID, by proto.Actor) {
	s.decideOnLive(id, func(r *dag.Run, now time.Time) ([]events.Event, error) { return r.Cancel(by, now) })
}

// Delete forgets a resource, and cancels a Task's run. It returns the resource as it was.
func (s *Scheduler) Delete(ctx context.Context, ref proto.Ref, by proto.Actor) (events.ResourceSaved, error) {
	return change(ctx, s, func() (events.ResourceSaved, error) {
		saved, err := s.drafted().Get(ref)
		if err == nil {
			s.cancelLive(saved.Run, by)
			s.emitResource(events.ResourceDeleted{Resource: ref, By: by})
		}
		return saved, err
	})
}

// Describe returns a resource, with its status if it is a Task or a Schedule.
func (s *Scheduler) Describe(ctx context.Context, saved events.ResourceSaved) (proto.Resource, error) {
	if saved.Schedule != nil {
		return s.describeSchedule(ctx, saved.Resource)
	}
	if saved.Run == "" || saved.Resource.Status != nil {
		return saved.Resource, nil
	}
	run, err := s.GetRun(ctx, saved.Run)
	switch {
	case err == nil:
		saved.Resource.Status = catalog.Status(run)
	case proto.CodeOf(err) == proto.CodeNotFound: // the gateway died between deleting the run and keeping its status
		saved.Resource.Status, err = catalog.Unknown(saved.Run), nil
	}
	return saved.Resource, err
}

// keepStatus stores the last status of the applied Task, if any, whose run is about to be deleted.
func (s *Scheduler) keepStatus(run proto.Run) {
	for _, saved := range s.drafted().TasksOf(run.ID) {
		saved.Resource.Status = catalog.Status(run)
		s.emitResource(saved)
	}
}
