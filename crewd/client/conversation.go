package client

import (
	"context"
	"crypto/rand"
	"net/http"
	"net/url"
	"strconv"

	"github.com/axcrew/axcrew/proto"
	"github.com/axcrew/axcrew/proto/acp"
)

// Reply steers, answers or revises an agent, once, however often the request has to be sent.
func (c *Client) Reply(ctx context.Context, id proto.RunID, r proto.Reply) (proto.Replied, error) {
	return call[proto.Replied](ctx, c, request{method: http.MethodPost, path: route("/api/runs/%s/reply", id), body: r, key: rand.Text(), repeatable: true})
}

// Conversation returns what a task's agent has been told, said and done, as the entries of an [acp.Conversation].
func (c *Client) Conversation(ctx context.Context, id proto.RunID, task proto.Task) ([]acp.Update, error) {
	path := route("/api/runs/%s/tasks/%s/conversation", string(id), task.Name)
	return get[[]acp.Update](ctx, c, path, url.Values{"from": {strconv.Itoa(task.Conversation)}})
}
