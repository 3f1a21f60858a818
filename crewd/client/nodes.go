package client

import (
	"context"
	"net/http"
)

// DeleteNode takes a node out of the gateway. Its name is its URL, its HOST:PORT, or its host.
func (c *Client) DeleteNode(ctx context.Context, name string) error {
	_, err := c.do(ctx, request{method: http.MethodDelete, path: route("/api/nodes/%s", name), repeatable: true}, nil)
	return err
}
