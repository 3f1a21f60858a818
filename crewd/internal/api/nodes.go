package api

import (
	"context"

	"github.com/axcrew/axcrew/crewd/internal/access"
	"github.com/axcrew/axcrew/proto"
)

// Cluster is the gateway's nodes.
type Cluster interface {
	// Nodes is empty if there is only one.
	Nodes(context.Context) []proto.Node
	// Admit adds a node, if it can be one and redeem then succeeds.
	Admit(url string, redeem func() error) (*proto.NodeAdmission, error)
	// DeleteNode takes a node out, unless that would cost data or the majority. It may be repeated.
	DeleteNode(ctx context.Context, name string) error
}

func (s *server) routeNodes() {
	handle(s, route{pattern: "DELETE /api/nodes/{name}", id: "deleteNode", summary: "Take a node out of the gateway", right: access.Administer},
		func(ctx context.Context, in *struct {
			Name string `path:"name" maxLength:"512" doc:"The node's URL, its HOST:PORT, or its host."`
		}) (*none, error) {
			return nil, s.Cluster.DeleteNode(ctx, in.Name)
		})
}
