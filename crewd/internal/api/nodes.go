package api

import (
	"context"

	"github.com/axcrew/axcrew/proto"
)

// Cluster is the gateway's nodes.
type Cluster interface {
	// Nodes is empty if there is only one.
	Nodes(context.Context) []proto.Node
	// Admit adds a node, if it can be one and redeem then succeeds.
	Admit(url string, redeem func() error) (*proto.NodeAdmission, error)
}
