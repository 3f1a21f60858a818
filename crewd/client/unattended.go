package client

import (
	"context"
	"iter"
	"net/http"

	"github.com/axcrew/axcrew/proto"
)

// RunSchedule starts a Schedule's workflow now.
func (c *Client) RunSchedule(ctx context.Context, ref proto.Ref) (proto.Firing, error) {
	return call[proto.Firing](ctx, c, request{method: http.MethodPost, path: route("/api/schedules/%s/runs", ref.Name), query: queryOf("atespace", ref.Atespace)})
}

// PauseSchedule keeps a Schedule from firing, or lets it fire again.
func (c *Client) PauseSchedule(ctx context.Context, ref proto.Ref, paused bool) (proto.Resource, error) {
	verb := "resume"
	if paused {
		verb = "pause"
	}
	return call[proto.Resource](ctx, c, request{
		method: http.MethodPost, path: route("/api/schedules/%s/%s", ref.Name, verb), query: queryOf("atespace", ref.Atespace), repeatable: true,
	})
}

// Notifiers lists where approvals and finished runs are posted.
func (c *Client) Notifiers(ctx context.Context) iter.Seq2[proto.Notifier, error] {
	return list[proto.Notifier](ctx, c, "/api/notifiers", queryOf())
}

// SaveNotifier adds a notifier, or replaces the one of that name.
func (c *Client) SaveNotifier(ctx context.Context, name string, spec proto.NotifierSpec) (proto.Notifier, error) {
	return call[proto.Notifier](ctx, c, request{method: http.MethodPut, path: route("/api/notifiers/%s", name), body: spec, repeatable: true})
}

// DeleteNotifier forgets a notifier, and returns it.
func (c *Client) DeleteNotifier(ctx context.Context, name string) (proto.Notifier, error) {
	return call[proto.Notifier](ctx, c, request{method: http.MethodDelete, path: route("/api/notifiers/%s", name)})
}

// ConnectTrigger gives a Trigger its forge's token.
func (c *Client) ConnectTrigger(ctx context.Context, ref proto.Ref, login proto.TriggerLogin) (proto.Webhook, error) {
	return call[proto.Webhook](ctx, c, request{
		method: http.MethodPut, path: route("/api/triggers/%s/token", ref.Name), query: queryOf("atespace", ref.Atespace), body: login, repeatable: true,
	})
}
