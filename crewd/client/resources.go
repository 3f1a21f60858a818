package client

import (
	"context"
	"iter"
	"net/http"

	"github.com/axcrew/axcrew/proto"
)

// Apply saves all the resources of a file, or none. The file's name is for
// messages, and the atespace, which may be empty, for documents that name none.
func (c *Client) Apply(ctx context.Context, file string, manifests []byte, atespace string) (proto.Applied, error) {
	return call[proto.Applied](ctx, c, request{
		method: http.MethodPost, path: "/api/apply", query: queryOf("file", file, "atespace", atespace), body: manifests, repeatable: true,
	})
}

// Resources lists the saved resources of a kind. An empty atespace matches all.
func (c *Client) Resources(ctx context.Context, kind proto.Kind, atespace string) iter.Seq2[proto.Resource, error] {
	return list[proto.Resource](ctx, c, route("/api/%ss", kind.Word()), queryOf("atespace", atespace))
}

// Resource returns a saved resource.
func (c *Client) Resource(ctx context.Context, ref proto.Ref) (proto.Resource, error) {
	return get[proto.Resource](ctx, c, route("/api/%ss/%s", ref.Kind.Word(), ref.Name), queryOf("atespace", ref.Atespace))
}

// Delete forgets a saved resource, and returns it. A Task's run is cancelled: see [Client.Wait].
func (c *Client) Delete(ctx context.Context, ref proto.Ref) (proto.Resource, error) {
	return call[proto.Resource](ctx, c, request{
		method: http.MethodDelete, path: route("/api/%ss/%s", ref.Kind.Word(), ref.Name), query: queryOf("atespace", ref.Atespace),
	})
}

// Suspend asks for a task to be set aside. Its status says when it is.
func (c *Client) Suspend(ctx context.Context, id proto.RunID, task string) (proto.RunSummary, error) {
	return call[proto.RunSummary](ctx, c, request{method: http.MethodPost, path: route("/api/runs/%s/tasks/%s/suspend", string(id), task), repeatable: true})
}

// Resume undoes [Client.Suspend].
func (c *Client) Resume(ctx context.Context, id proto.RunID, task string) (proto.RunSummary, error) {
	return call[proto.RunSummary](ctx, c, request{method: http.MethodPost, path: route("/api/runs/%s/tasks/%s/resume", string(id), task), repeatable: true})
}
