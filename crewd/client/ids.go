package client

import (
	"cmp"
	"context"

	"github.com/axcrew/axcrew/proto"
)

// FindID returns the ID that a person means by a name: a whole ID, the start of one, or [proto.Last].
// An empty kind finds a run or an approval, and [proto.KindOfID] tells which. A whole ID costs no request, and may not exist.
func (c *Client) FindID(ctx context.Context, kind proto.IDKind, name string) (string, error) {
	if cmp.Or(kind, proto.KindOfID(name)).IsWhole(name) {
		return name, nil
	}
	named, err := get[proto.Named](ctx, c, route("/api/ids/%s", name), queryOf("kind", string(kind)))
	return named.ID, err
}

// FindRun is [Client.FindID] for a run.
func (c *Client) FindRun(ctx context.Context, name string) (proto.RunID, error) {
	id, err := c.FindID(ctx, proto.RunIDs, name)
	return proto.RunID(id), err
}

// FindApproval is [Client.FindID] for an approval.
func (c *Client) FindApproval(ctx context.Context, name string) (proto.RequestID, error) {
	id, err := c.FindID(ctx, proto.ApprovalIDs, name)
	return proto.RequestID(id), err
}
