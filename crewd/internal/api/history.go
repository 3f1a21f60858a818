package api

import (
	"context"
	"time"

	"github.com/axcrew/axcrew/crewd/internal/access"
	"github.com/axcrew/axcrew/crewd/internal/calendar"
	"github.com/axcrew/axcrew/crewd/internal/readmodel"
	"github.com/axcrew/axcrew/proto"
)

type runSearch struct {
	Paging
	Status   proto.RunStatus `query:"status" enum:"running,completed,failed,cancelled"`
	Workflow string          `query:"workflow"`
	Words    string          `query:"q" maxLength:"256" doc:"Words, or parts of them, that must all be in a run's ID, workflow, title, parameters or prompts."`
	Mine     bool            `query:"mine" doc:"Only those that were started under the caller's name."`
	Waiting  bool            `query:"waiting" doc:"Only those that wait for an answer which the caller may give."`
}

func (s *server) routeHistory() {
	handle(s, route{pattern: "GET /api/runs", id: "listRuns", summary: "List or search runs, newest first", right: access.Read}, s.searchRuns)

	handle(s, route{pattern: "GET /api/history/workflows", id: "listWorkflowsRun", summary: "List the names of the workflows that have runs", right: access.Read},
		paged(func(context.Context) ([]string, error) { return s.Index.Workflows() }))

	handle(s, route{pattern: "GET /api/spending", id: "getSpending", summary: "Add up what agents have spent, by day, workflow, person and model", right: access.Read},
		func(_ context.Context, in *struct {
			Days int    `query:"days" default:"30" minimum:"1" maximum:"366" doc:"How many, ending with today."`
			Zone string `query:"zone" default:"UTC" maxLength:"128" doc:"The time zone whose days they are, such as Europe/Berlin."`
		}) (*body[proto.Spending], error) {
			zone, err := calendar.Zone(in.Zone)
			if err != nil {
				return nil, proto.Errorf(proto.CodeInvalid, "%v", err)
			}
			return reply(s.Index.Spending(in.Days, time.Now().In(zone)))
		})
}

func (s *server) searchRuns(ctx context.Context, in *runSearch) (*body[proto.Page[proto.RunSummary]], error) {
	if mayAnswer := access.Require(actor(ctx), access.Approve) == nil; in.Waiting && !mayAnswer {
		return pageOf([]proto.RunSummary{}, Paging{Limit: in.Limit})
	}
	filter := readmodel.RunFilter{Status: in.Status, Workflow: in.Workflow, Words: in.Words, Waiting: in.Waiting}
	if in.Mine {
		filter.Person = actor(ctx).Name
	}
	return reply(s.Index.Runs(filter, in.forIndex()))
}
