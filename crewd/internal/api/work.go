package api

import (
	"cmp"
	"context"
	"slices"

	"github.com/danielgtaylor/huma/v2"

	"github.com/axcrew/axcrew/crewd/internal/access"
	"github.com/axcrew/axcrew/proto"
)

type attemptPath struct {
	RunPath
	Task    string `path:"task"`
	Attempt int    `query:"attempt" minimum:"0" doc:"The default is the latest."`
}

const plainText = "text/plain; charset=utf-8"

func (s *server) routeWork() {
	handle(s, route{pattern: "GET /api/runs/{id}/tasks/{task}/work", id: "getWork", summary: "List the commits and artifacts that an attempt left", right: access.Read},
		func(ctx context.Context, in *attemptPath) (*body[proto.Work], error) {
			work, _, err := s.workOf(ctx, in)
			return reply(work, err)
		})

	handle(s, route{pattern: "GET /api/runs/{id}/tasks/{task}/diff", id: "getDiff", summary: "Show what an attempt changed, as a unified diff", right: access.Read},
		s.diffOfAttempt)

	handle(s, route{pattern: "GET /api/runs/{id}/artifacts", id: "listArtifacts", summary: "List the artifacts of each task's latest attempt", right: access.Read},
		func(ctx context.Context, in *struct {
			RunPath
			Paging
			Task string `query:"task"`
		}) (*body[proto.Page[proto.Artifact]], error) {
			run, err := s.Scheduler.GetRun(ctx, in.ID)
			if err != nil {
				return nil, err
			}
			var all []proto.Artifact
			for _, t := range run.Tasks {
				if t.Artifacts == 0 || in.Task != "" && t.Name != in.Task {
					continue
				}
				work, err := s.work(ctx, proto.AttemptID{Run: run.ID, Task: t.Name, Number: t.Attempt})
				if err != nil {
					return nil, err
				}
				for _, artifact := range work.Artifacts {
					artifact.Task = t.Name
					all = append(all, artifact)
				}
			}
			return pageOf(all, in.Paging)
		})
}

func (s *server) diffOfAttempt(ctx context.Context, in *attemptPath) (*huma.StreamResponse, error) {
	work, ended, err := s.workOf(ctx, in)
	switch {
	case err != nil:
		return nil, err
	case work.Patch != "":
		return s.download(ctx, plainText, ObjectPath{proto.ObjectDiff, work.Patch}.key(in.ID))
	case work.Diff != "":
		return s.download(ctx, plainText, ObjectPath{proto.ObjectBlob, work.Diff}.key(in.ID))
	case !ended:
		return nil, proto.Errorf(proto.CodeConflict, "task %q has not ended, so it has no diff yet", in.Task).
			WithHint("Wait for it with: axcrew wait %s", in.ID)
	case len(work.Commits) > 0:
		return nil, proto.Errorf(proto.CodeNotFound, "task %q has sent its commits, but no diff", in.Task).
			WithHint("Get them with: axcrew pull %s/%s", in.ID, in.Task)
	}
	return sizedStream(plainText, 0, func(huma.Context) {}), nil
}

// findAttempt returns a task, and the number of the attempt that is meant.
func (s *server) findAttempt(ctx context.Context, in *attemptPath) (_ proto.Task, number int, _ error) {
	run, err := s.Scheduler.GetRun(ctx, in.ID)
	if err != nil {
		return proto.Task{}, 0, err
	}
	i := slices.IndexFunc(run.Tasks, func(t proto.Task) bool { return t.Name == in.Task })
	if i < 0 || in.Attempt > run.Tasks[i].Attempt {
		return proto.Task{}, 0, proto.Errorf(proto.CodeNotFound, "%s has no such task or attempt", run.ID).
			WithHint("List them with: axcrew describe run %s", run.ID)
	}
	return run.Tasks[i], cmp.Or(in.Attempt, run.Tasks[i].Attempt), nil
}

// workOf returns an empty record for an attempt that has left nothing, and reports whether it has ended.
func (s *server) workOf(ctx context.Context, in *attemptPath) (work proto.Work, ended bool, err error) {
	task, number, err := s.findAttempt(ctx, in)
	if err != nil {
		return work, false, err
	}
	read := func(number int) (proto.Work, error) {
		work, err := s.work(ctx, proto.AttemptID{Run: in.ID, Task: in.Task, Number: number})
		if proto.CodeOf(err) == proto.CodeNotFound {
			err = nil
		}
		return work, err
	}
	ended = task.Status.Ended() || task.Cause != "" || number < task.Attempt
	work, err = read(number)
	// A revision that has handed on no commit leaves its agent's work where an earlier attempt did.
	for in.Attempt == 0 && ended && err == nil && len(work.Commits) == 0 && task.Conversation > 0 && number > task.Conversation {
		var earlier proto.Work
		number--
		earlier, err = read(number)
		work.Commits, work.Patch = earlier.Commits, earlier.Patch
	}
	return work, ended, err
}
