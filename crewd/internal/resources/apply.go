package resources

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"time"

	"github.com/axcrew/axcrew/crewd/internal/catalog"
	"github.com/axcrew/axcrew/crewd/internal/manifest"
	"github.com/axcrew/axcrew/crewd/internal/scheduler"
	"github.com/axcrew/axcrew/dag"
	"github.com/axcrew/axcrew/dag/crew"
	"github.com/axcrew/axcrew/events"
	"github.com/axcrew/axcrew/proto"
)

// Save saves documents in one commit, and starts the run of each Task that is new or has changed.
func (s *Store) Save(ctx context.Context, docs []manifest.Document, by proto.Actor, author proto.Author) ([]proto.AppliedResource, error) {
	versions := make([]taskVersion, len(docs))
	for i, doc := range docs {
		if ref := doc.Resource.Ref(); ref.Kind == proto.KindTask {
			plan, _ := json.Marshal(doc.Plan)
			doc.Plan.Author = author // it is left out of the digest: who applies a Task is no change to it
			digest := fmt.Sprintf("%x", sha256.Sum256(plan))
			versions[i] = taskVersion{digest, s.parts.Scheduler.LookUp(taskKey(s.Catalog(), ref, digest))}
		}
	}
	return scheduler.Do(ctx, s.parts.Scheduler, func(tx *scheduler.Tx) ([]proto.AppliedResource, error) {
		applied := make([]proto.AppliedResource, len(docs))
		for i, doc := range docs {
			applied[i] = s.save(tx, doc, versions[i], by)
		}
		return applied, nil
	})
}

// taskVersion is the digest of a Task's plan, and the key that its run is likely to get. Other kinds have the zero value.
type taskVersion struct {
	digest string
	key    scheduler.Key
}

func (s *Store) save(tx *scheduler.Tx, doc manifest.Document, version taskVersion, by proto.Actor) proto.AppliedResource {
	ref := doc.Resource.Ref()
	old, missing := s.current.Get(ref)
	applied := proto.AppliedResource{Ref: ref, Outcome: proto.Configured, Run: old.Run}
	saved := events.ResourceSaved{Resource: doc.Resource, Source: doc.Source, Schedule: doc.Schedule, Trigger: doc.Trigger, Run: old.Run, Digest: version.digest, Suspend: doc.Suspend}
	saved.Resource.Metadata.CreationTimestamp = old.Resource.Metadata.CreationTimestamp
	switch {
	case missing != nil:
		applied.Outcome, saved.Resource.Metadata.CreationTimestamp = proto.Created, tx.Now
	case old.Source == doc.Source && (doc.Schedule == nil && doc.Trigger == nil || s.current.Author(ref).Token == by.Token):
		applied.Outcome = proto.Unchanged
		return applied
	case version.digest != "" && sameButForSuspend(old.Resource.Spec, doc.Resource.Spec):
		saved.Digest = old.Digest // or a change to a resource that it names would restart it, and lose its workspace
	}
	if saved.Digest != old.Digest {
		cancelIfLive(tx, old.Run, by)
		saved.Run, old.Suspend = s.startTask(tx, ref, doc.Plan, version, by), false
	} else {
		saved.Resource.Status = old.Resource.Status
	}
	if doc.Suspend != old.Suspend {
		tx.DecideIfLive(saved.Run, SwitchTask(ref.Name, doc.Suspend, by))
	}
	if doc.Schedule != nil {
		state := s.current.Schedule(ref)
		if missing != nil {
			state = events.ScheduleMoved{Schedule: ref}
		}
		if state.Reason != "" { // it has a new author
			state.Paused, state.Reason = false, ""
		}
		advance(tx, state, doc.Schedule)
	}
	applied.Run = saved.Run
	tx.Emit(saved)
	tx.Emit(events.ResourceApplied{Resource: applied, By: by})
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

// startTask starts an applied Task's run. The run is written before the Task,
// so after a crash between the two, the key lets a second apply find the run.
func (s *Store) startTask(tx *scheduler.Tx, ref proto.Ref, plan *proto.Plan, version taskVersion, by proto.Actor) proto.RunID {
	key := version.key
	if name := taskKey(s.current, ref, version.digest); name != key.Name {
		key = scheduler.Key{Name: name}
	}
	if earlier, _ := tx.Earlier(key); earlier.Run != "" {
		return earlier.Run
	}
	return tx.Submit(events.RunPlanned{Plan: plan, Submitter: by, Key: key.Name, Digest: version.digest}).ID()
}

func taskKey(saved *catalog.Catalog, ref proto.Ref, digest string) string {
	return fmt.Sprintf("%s%d/%s", TaskKeyPrefix(ref), saved.Version(ref), digest)
}

// TaskKeyPrefix starts the keys of an applied Task's runs. No header can hold a line break, so no submission has such a key.
func TaskKeyPrefix(ref proto.Ref) string { return "\n" + ref.Atespace + "/" + ref.Name + "/" }

// SwitchTask returns the request to suspend or resume a task.
func SwitchTask(task string, suspended bool, by proto.Actor) crew.Request {
	return func(r *dag.Run, now time.Time) ([]events.Event, error) {
		if suspended {
			return r.Suspend(task, by, now)
		}
		return r.Resume(task, by, now)
	}
}

func cancelIfLive(tx *scheduler.Tx, id proto.RunID, by proto.Actor) {
	tx.DecideIfLive(id, func(r *dag.Run, now time.Time) ([]events.Event, error) { return r.Cancel(by, now) })
}

// Delete forgets a resource, and cancels a Task's run. It returns the resource as it was.
func (s *Store) Delete(ctx context.Context, ref proto.Ref, by proto.Actor) (events.ResourceSaved, error) {
	return scheduler.Do(ctx, s.parts.Scheduler, func(tx *scheduler.Tx) (events.ResourceSaved, error) {
		saved, err := s.current.Get(ref)
		if err == nil {
			cancelIfLive(tx, saved.Run, by)
			tx.Emit(events.ResourceDeleted{Resource: ref, By: by})
		}
		return saved, err
	})
}

// Describe returns a resource, with its status if it is a Task, a Schedule or a Trigger.
func (s *Store) Describe(ctx context.Context, saved events.ResourceSaved) (proto.Resource, error) {
	if saved.Schedule != nil {
		return s.describeSchedule(ctx, saved.Resource)
	}
	if saved.Trigger != nil {
		return s.describeTrigger(ctx, saved.Resource)
	}
	if saved.Run == "" {
		return saved.Resource, nil
	}
	run, err := s.parts.Scheduler.GetRun(ctx, saved.Run)
	switch {
	case err == nil:
		saved.Resource.Status = catalog.Status(run)
	case proto.CodeOf(err) == proto.CodeNotFound: // a log of format 1 may have the deletion without the kept status
		saved.Resource.Status, err = cmp.Or(saved.Resource.Status, catalog.Unknown(saved.Run)), nil
	}
	return saved.Resource, err
}

// KeepStatus stores the last status of the applied Task, if any, whose run is about to be deleted.
func (s *Store) KeepStatus(tx *scheduler.Tx, run proto.Run) {
	for _, saved := range s.current.TasksOf(run.ID) {
		saved.Resource.Status = catalog.Status(run)
		tx.Emit(saved)
	}
}
