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
		func(ctx context.Context, in *attemptPath) (*body[proto.Work], error) { return reply(s.workOf(ctx, in)) })

	handle(s, route{pattern: "GET /api/runs/{id}/tasks/{task}/diff", id: "getDiff", summary: "Show what an attempt changed, as a unified diff", right: access.Read},
		func(ctx context.Context, in *attemptPath) (*huma.StreamResponse, error) {
			work, err := s.workOf(ctx, in)
			if err != nil || work.Diff == "" {
				return &huma.StreamResponse{Body: func(response huma.Context) { response.SetHeader("Content-Type", plainText) }}, err
			}
			return s.download(ctx, plainText, ObjectPath{proto.ObjectBlob, work.Diff}.key(in.ID))
		})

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

// workOf returns an empty record for an attempt that left nothing.
func (s *server) workOf(ctx context.Context, in *attemptPath) (proto.Work, error) {
	run, err := s.Scheduler.GetRun(ctx, in.ID)
	if err != nil {
		return proto.Work{}, err
	}
	i := slices.IndexFunc(run.Tasks, func(t proto.Task) bool { return t.Name == in.Task })
	if i < 0 || in.Attempt > run.Tasks[i].Attempt {
		return proto.Work{}, proto.Errorf(proto.CodeNotFound, "%s has no such task or attempt", run.ID).
			WithHint("List them with: axcrew describe run %s", run.ID)
	}
	work, err := s.work(ctx, proto.AttemptID{Run: run.ID, Task: in.Task, Number: cmp.Or(in.Attempt, run.Tasks[i].Attempt)})
	if proto.CodeOf(err) == proto.CodeNotFound {
		err = nil
	}
	return work, err
}
