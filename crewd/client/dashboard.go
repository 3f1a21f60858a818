package client

import (
	"context"
	"net/http"

	"github.com/axcrew/axcrew/proto"
)

// SignInLink returns a link that signs one browser in to the dashboard, with this client's name and role.
func (c *Client) SignInLink(ctx context.Context) (proto.SignInLink, error) {
	return call[proto.SignInLink](ctx, c, request{method: http.MethodPost, path: "/api/session/links", repeatable: true})
}

// LimitSubagents sets a project's limits or, if project is empty, the global ones.
func (c *Client) LimitSubagents(ctx context.Context, project string, limits proto.Subagents) (proto.AgentSettings, error) {
	return call[proto.AgentSettings](ctx, c, request{
		method: http.MethodPut, path: "/api/plugins/agents", query: queryOf("project", project), body: limits, repeatable: true,
	})
}
