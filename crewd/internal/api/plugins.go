package api

import (
	"context"

	"github.com/axcrew/axcrew/crewd/internal/access"
	"github.com/axcrew/axcrew/events"
	"github.com/axcrew/axcrew/proto"
)

func (s *server) routePlugins() {
	handle(s, route{pattern: "GET /api/plugins/agents", id: "getAgentSettings", summary: "Get the limits on subagents", right: access.Read},
		func(context.Context, *none) (*body[proto.AgentSettings], error) {
			return reply(s.Resources.Catalog().AgentSettings(), nil)
		})

	handle(s, route{pattern: "PUT /api/plugins/agents", id: "limitSubagents", summary: "Set the global limits on subagents, or a project's; {} removes them", right: access.Administer},
		func(ctx context.Context, in *struct {
			Project string `query:"project" maxLength:"256" doc:"A workflow's name."`
			Body    proto.Subagents
		}) (*body[proto.AgentSettings], error) {
			return reply(s.Resources.LimitSubagents(ctx, events.SubagentsLimited{Project: in.Project, Limits: in.Body, By: actor(ctx)}))
		})
}
