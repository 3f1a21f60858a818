package scheduler

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/axcrew/axcrew/crewd/internal/access"
	"github.com/axcrew/axcrew/crewd/internal/readmodel"
	"github.com/axcrew/axcrew/dag"
	"github.com/axcrew/axcrew/dag/crew"
	"github.com/axcrew/axcrew/events"
	"github.com/axcrew/axcrew/events/eventlog"
	"github.com/axcrew/axcrew/proto"
)

// Submit starts a run, or joins the one that has the same key.
func (s *Scheduler) Submit(ctx context.Context, planned events.RunPlanned) (run proto.Run, joined bool, err error) {
	var (
		started *dag.Run
		earlier readmodel.Submission
	)
	run, err = do(ctx, s, func() (err error) {
		if earlier, joined, err = s.submission(planned.Key); err != nil || joined {
			return err
		}
		started = s.crew.Submit(proto.NewRunID(), planned)
		if planned.Key != "" {
			s.keys[planned.Key] = readmodel.Submission{Run: started.ID(), Digest: planned.Digest}
		}
		return nil
	}, func() proto.Run { return s.view(started) })
	switch {
	case err != nil:
		return proto.Run{}, false, err
	case !joined:
		return run, false, nil
	case earlier.Digest != planned.Digest:
		return proto.Run{}, false, proto.Errorf(proto.CodeConflict,
			"the key %q already belongs to %s, which has another file, parameters or commit", planned.Key, earlier.Run).
			WithHint("Use a new key for a new run.")
	}
	run, err = s.GetRun(ctx, earlier.Run)
	return run, true, err
}

func (s *Scheduler) submission(key string) (readmodel.Submission, bool, error) {
	if earlier, found := s.keys[key]; found || key == "" {
		return earlier, found, nil
	}
	return s.Index.Submission(key)
}

// view describes a run as committed. It returns the zero value for nil.
func (s *Scheduler) view(r *dag.Run) (view proto.Run) {
	if r != nil {
		view = s.crew.View(r)
		view.Seq = s.head.Seq
	}
	return view
}

// GetRun describes a run and its tasks.
func (s *Scheduler) GetRun(ctx context.Context, id proto.RunID) (proto.Run, error) {
	run, err := look(ctx, s, func() proto.Run { return s.view(s.crew.Run(id)) })
	if err != nil || run.ID != "" {
		return run, err
	}
	run, found, err := s.Index.EndedRun(id)
	if err == nil && !found {
		err = noSuchRun(id)
	}
	return run, err
}

// CheckRun refuses the ID of a run that does not exist. It costs the same for a run of any size.
func (s *Scheduler) CheckRun(ctx context.Context, id proto.RunID) error {
	if !id.Valid() {
		return noSuchRun(id)
	}
	found, err := s.Log.Has(ctx, eventlog.OfRun(id))
	if err != nil || found {
		return err
	}
	if archived, err := s.Log.Has(ctx, eventlog.OfArchive(id)); err != nil || archived {
		return cmp.Or(err, eventsGone(id))
	}
	return noSuchRun(id)
}

func eventsGone(id proto.RunID) error {
	return proto.Errorf(proto.CodeGone, "retention has deleted the events of %s", id).
		WithHint("Its outcome, commits and artifacts may remain: axcrew describe run %s", id)
}

func noSuchRun(id proto.RunID) error {
	return proto.Errorf(proto.CodeNotFound, "there is no run %q", id).WithHint("List them with: axcrew get runs")
}

// Replay derives a run's decisions again from its log.
func (s *Scheduler) Replay(ctx context.Context, id proto.RunID) (proto.Replay, error) {
	if err := s.CheckRun(ctx, id); err != nil {
		return proto.Replay{}, err
	}
	return dag.Replay(s.Log.Events(ctx, eventlog.OfRun(id), s.Feed.Head().Position))
}

// Cancel stops a run. See [dag.Run.Insist].
func (s *Scheduler) Cancel(ctx context.Context, id proto.RunID, key string, by proto.Actor) (proto.RunSummary, error) {
	return s.control(ctx, id, by, func(r *dag.Run, now time.Time) ([]events.Event, error) { return r.Insist(by, key, now) })
}

// Retry runs parts of a run again. See [dag.Run.Retry].
func (s *Scheduler) Retry(ctx context.Context, id proto.RunID, request proto.RetryRequest, by proto.Actor) (proto.RunSummary, error) {
	return s.control(ctx, id, by, func(r *dag.Run, now time.Time) ([]events.Event, error) { return r.Retry(request, by, now) })
}

// Steer passes a person's words to a running agent.
func (s *Scheduler) Steer(ctx context.Context, id proto.RunID, task, text string, by proto.Actor) error {
	_, err := s.control(ctx, id, by, func(r *dag.Run, now time.Time) ([]events.Event, error) { return r.Steer(task, text, by, now) })
	return err
}

// control applies a person's request to a run, which is read back from the log if it has ended.
func (s *Scheduler) control(ctx context.Context, id proto.RunID, by proto.Actor, request crew.Request) (proto.RunSummary, error) {
	if err := s.CheckRun(ctx, id); err != nil {
		return proto.RunSummary{}, err
	}
	// A long log takes seconds to read, so that is done here, and again in the loop only if it has changed meanwhile.
	restored := restoration{id: id}
	if ended, _ := look(ctx, s, func() bool { return s.crew.Run(id) == nil }); ended {
		_, _ = restored.from(ctx, s.Log)
	}
	var r *dag.Run
	return do(ctx, s, func() (err error) {
		if s.expiring(id) {
			return eventsGone(id)
		}
		if r = s.crew.Run(id); r == nil {
			r, err = restored.from(ctx, s.Log)
		}
		switch {
		case errors.Is(err, dag.ErrNoRun):
			return noSuchRun(id)
		case err == nil && r.Submitter.Token != by.Token:
			err = access.Require(by, access.Operate)
		}
		if err != nil {
			return err
		}
		return s.crew.Decide(r, request)
	}, func() proto.RunSummary {
		summary := r.Summary()
		summary.Seq = s.head.Seq
		return summary
	})
}

// restoration is a run as read from the log, which ended for it at end.
type restoration struct {
	id  proto.RunID
	run *dag.Run
	end eventlog.Position
}

// from returns the run as the log has it now.
func (r *restoration) from(ctx context.Context, log *eventlog.Log) (*dag.Run, error) {
	end, err := log.End(ctx, eventlog.OfRun(r.id))
	if err == nil && (r.run == nil || end != r.end) {
		r.run, err = dag.Restore(log.Events(ctx, eventlog.OfRun(r.id), end))
		r.end = end
	}
	return r.run, err
}
