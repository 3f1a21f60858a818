package api

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/axcrew/axcrew/crewd/internal/access"
	"github.com/axcrew/axcrew/crewd/internal/manifest"
	"github.com/axcrew/axcrew/crewd/internal/objects"
	"github.com/axcrew/axcrew/dag"
	"github.com/axcrew/axcrew/dag/crew"
	"github.com/axcrew/axcrew/events"
	"github.com/axcrew/axcrew/proto"
)

// RunPath is the parameter of the routes about one run.
type RunPath struct {
	ID proto.RunID `path:"id"`
}

func (s *server) routeRuns() {
	handle(s, route{
		pattern: "POST /api/runs", id: "submitRun", summary: "Start a run of a workflow, or join the one with the same key",
		right: access.Submit, status: http.StatusCreated, maxBody: proto.MaxWorkflowBytes + 1,
	}, s.submit)

	handle(s, route{
		pattern: "POST /api/submissions", id: "submitRunWith", summary: "Like POST /api/runs, with parameters and changed files in the body",
		right: access.Submit, status: http.StatusCreated, maxBody: proto.MaxRunRequestBytes + 2*proto.MaxWorkflowBytes,
	}, func(ctx context.Context, in *struct {
		RunOptions
		FileName
		Body proto.Submission
	}) (*submitted, error) {
		return s.submitWith(ctx, &submission{RunOptions: in.RunOptions, FileName: in.FileName, RawBody: in.Body.Workflow}, in.Body.RunRequest)
	})

	handle(s, route{pattern: "GET /api/runs/{id}", id: "getRun", summary: "Describe a run and its tasks", right: access.Read},
		s.describeRun)

	handle(s, route{pattern: "DELETE /api/runs/{id}", id: "deleteRun", summary: "Delete a run that has ended, with its events, commits and artifacts", right: access.Operate},
		func(ctx context.Context, in *RunPath) (*none, error) {
			return nil, s.Keeper.Delete(ctx, in.ID, actor(ctx))
		})

	handle(s, route{pattern: "GET /api/runs/{id}/replay", id: "replayRun", summary: "Derive a run's decisions again from its log", right: access.Read},
		func(ctx context.Context, in *RunPath) (*body[proto.Replay], error) {
			return reply(s.Scheduler.Replay(ctx, in.ID))
		})

	handle(s, route{pattern: "POST /api/runs/{id}/cancel", id: "cancelRun", summary: "Stop a run", right: access.Submit},
		func(ctx context.Context, in *struct {
			RunPath
			Key string `header:"Idempotency-Key" maxLength:"256" doc:"A second request also stops the run's teardown, unless it has the same key."`
		}) (*body[proto.RunSummary], error) {
			return reply(s.decide(ctx, in.ID, func(r *dag.Run, now time.Time) ([]events.Event, error) {
				return r.Insist(actor(ctx), in.Key, now)
			}))
		})

	handle(s, route{pattern: "POST /api/runs/{id}/retry", id: "retryRun", summary: "Run again what did not complete", right: access.Submit},
		func(ctx context.Context, in *struct {
			RunPath
			Body *proto.RetryRequest
		}) (*body[proto.RunSummary], error) {
			return reply(s.decide(ctx, in.ID, func(r *dag.Run, now time.Time) ([]events.Event, error) {
				return r.Retry(*cmp.Or(in.Body, &proto.RetryRequest{}), actor(ctx), now)
			}))
		})

	handle(s, route{pattern: "POST /api/runs/{id}/tasks/{task}/steer", id: "steerTask", summary: "Tell a running agent something", right: access.Operate},
		func(ctx context.Context, in *struct {
			TaskPath
			Body proto.SteerRequest
		}) (*none, error) {
			_, err := s.decide(ctx, in.ID, func(r *dag.Run, now time.Time) ([]events.Event, error) {
				return r.Steer(in.Task, in.Body.Text, actor(ctx), now)
			})
			return nil, err
		})
}

// describedRun is a run or, if it has stored, the JSON of one.
type describedRun struct {
	proto.Run
	stored []byte
}

// describeRun sends a whole run that has ended as the index has it, since decoding a large one takes most of the time.
func (s *server) describeRun(ctx context.Context, in *struct {
	RunPath
	Since uint64 `query:"since" doc:"The seq of an earlier reply. Tasks that have not changed since may be left out."`
}) (*body[describedRun], error) {
	if in.Since == 0 {
		if live, err := s.Scheduler.IsLive(ctx, in.ID); err == nil && !live {
			if stored, err := s.Index.EndedRunJSON(in.ID); err != nil || stored != nil {
				return reply(describedRun{stored: stored}, err)
			}
		}
	}
	run, err := s.Scheduler.GetRunSince(ctx, in.ID, in.Since)
	return reply(describedRun{Run: run}, err)
}

// decide applies the caller's request to a run. One that another token submitted takes the right to operate.
func (s *server) decide(ctx context.Context, id proto.RunID, request crew.Request) (proto.RunSummary, error) {
	return s.Scheduler.Decide(ctx, id, func(r *dag.Run, now time.Time) ([]events.Event, error) {
		if err := access.Require(actor(ctx), access.Operate); err != nil && r.Submitter.Token != actor(ctx).Token {
			return nil, err
		}
		return request(r, now)
	})
}

// RunOptions is the parameters of the routes that start a run.
type RunOptions struct {
	Origin
	Key      string   `header:"Idempotency-Key" maxLength:"256"`
	Params   []string `query:"param,explode" doc:"NAME=VALUE"`
	Atespace string   `query:"atespace" doc:"Where saved resources are looked for, unless the workflow says."`
}

// FileName is the parameter of the routes that take a workflow to run.
type FileName struct {
	File string `query:"file" default:"workflow" maxLength:"1024" doc:"The name to use in messages about the workflow."`
}

type submission struct {
	RunOptions
	FileName
	RawBody []byte `contentType:"application/yaml"`
}

type submitted struct {
	Status int
	Body   proto.Run
}

func (s *server) submit(ctx context.Context, in *submission) (*submitted, error) {
	return s.submitWith(ctx, in, proto.RunRequest{})
}

func (s *server) submitWith(ctx context.Context, in *submission, request proto.RunRequest) (_ *submitted, err error) {
	if err := s.Room(); err != nil {
		return nil, err
	}
	params, err := mergeParams(in.Params, request.Params)
	if err != nil {
		return nil, err
	}
	submitter := actor(ctx)
	if in.Repository != "" {
		if in.Origin, submitter.Token, err = s.sentBefore(ctx, in.Origin); err != nil {
			return nil, err
		}
	}
	if in.Commit != "" {
		release := s.Keeper.HoldSource(objects.SourceOwner(submitter.Token, in.Lineage))
		defer func() { release(err == nil) }()
	}
	source, err := s.source(ctx, submitter.Token, in.Origin)
	if err != nil {
		return nil, err
	}
	done, err := s.Resources.AwaitPlanning(ctx, len(in.RawBody))
	if err != nil {
		return nil, err
	}
	defer done()
	plan, warnings, err := manifest.Plan(in.File, in.RawBody,
		manifest.Arguments{Params: params, Changed: request.Changed, Source: source, Atespace: in.Atespace, Saved: s.Resources.Catalog()})
	if err != nil {
		return nil, err
	}
	plan.Author = in.author(submitter)
	planned := events.RunPlanned{Plan: plan, Submitter: submitter, Key: in.Key}
	if in.Key != "" {
		submitted := fmt.Appendf(nil, "%x %q %s %s", sha256.Sum256(in.RawBody), params, in.Commit, plan.Atespace)
		if request.Changed != nil {
			submitted = fmt.Appendf(submitted, " %q", slices.Sorted(slices.Values(request.Changed)))
		}
		planned.Digest = fmt.Sprintf("%x", sha256.Sum256(submitted))
	}
	run, joined, err := s.Scheduler.Submit(ctx, planned)
	run.Warnings = warnings
	if joined {
		return &submitted{http.StatusOK, run}, err
	}
	return &submitted{http.StatusCreated, run}, err
}

// mergeParams returns the parameters of a query's NAME=VALUE pairs together with those of a body.
func mergeParams(pairs []string, inBody map[string]string) (map[string]string, error) {
	params := map[string]string{}
	for _, pair := range pairs {
		name, value, ok := strings.Cut(pair, "=")
		if _, twice := inBody[name]; twice {
			return nil, proto.Errorf(proto.CodeInvalid, "the parameter %.200q is in both the query and the body", name).WithHint("Give it once.")
		}
		if !ok {
			return nil, proto.Errorf(proto.CodeInvalid, "the parameter %q has no value", pair).WithHint("Write it as NAME=VALUE.")
		}
		params[name] = value
	}
	for name, value := range inBody {
		if strings.Contains(name, "=") {
			return nil, proto.Errorf(proto.CodeInvalid, "%.200q cannot name a parameter", name).WithHint(`Write them as {"params": {"NAME": "VALUE"}}.`)
		}
		params[name] = value
	}
	return params, nil
}
