package api

import (
	"context"
	"errors"

	"github.com/axcrew/axcrew/crewd/internal/access"
	"github.com/axcrew/axcrew/crewd/internal/manifest"
	"github.com/axcrew/axcrew/proto"
)

func (s *server) routeValidate() {
	handle(s, route{
		pattern: "POST /api/validate", id: "validateWorkflow", summary: "Check a workflow without running it",
		right: access.Submit, maxBody: proto.MaxWorkflowBytes + 1,
	}, func(ctx context.Context, in *struct {
		Atespace string `query:"atespace" doc:"Where saved resources are looked for, unless the workflow says."`
		RawBody  []byte `contentType:"application/yaml"`
	}) (*body[proto.Validation], error) {
		done, err := s.Resources.AwaitPlanning(ctx, len(in.RawBody))
		if err != nil {
			return nil, err
		}
		defer done()
		plan, _, err := manifest.Plan("workflow", in.RawBody, manifest.Arguments{Partial: true, Atespace: in.Atespace, Saved: s.Resources.Catalog()})
		if refusal, ok := errors.AsType[*proto.Error](err); ok && len(refusal.Problems) > 0 {
			return reply(proto.Validation{Problems: refusal.Problems}, nil)
		} else if err != nil {
			return nil, err
		}
		verdict := proto.Validation{Problems: []proto.Problem{}, Workflow: plan.Name, Tasks: len(plan.Tasks)}
		if len(plan.Repos) == 1 {
			verdict.NoSubmodules, verdict.NoLFS = plan.Repos[0].NoSubmodules, plan.Repos[0].NoLFS
		}
		docs, _, err := manifest.Validate("workflow", in.RawBody, nil) // a plan has only the parameters' values
		for _, doc := range docs {
			verdict.Params = append(verdict.Params, doc.Resource.Params...)
		}
		return reply(verdict, err)
	})
}
