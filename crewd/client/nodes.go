package client

import (
	"context"
	"net/http"
)

// DeleteNode takes a node out of the gateway.
func (c *Client) DeleteNode(ctx context.Context, name string) error {
	_, err := c.do(ctx, request{method: http.MethodDelete, path: route("/api/nodes/%s", name)}, nil)
	return err
}
