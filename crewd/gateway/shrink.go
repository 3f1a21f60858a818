package gateway

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/axcrew/axcrew/crewd/internal/cluster"
	"github.com/axcrew/axcrew/events/eventlog"
	"github.com/axcrew/axcrew/proto"
	"github.com/axcrew/axcrew/proto/sleep"
)

// shrinkTimeout is how long a request to delete a node waits for JetStream, which goes on regardless.
const shrinkTimeout = 20 * time.Second

// DeleteNode implements [api.Cluster].
func (n *node) DeleteNode(ctx context.Context, name string) error {
	n.changing.Lock()
	defer n.changing.Unlock()
	members, err := n.members()
	if err != nil {
		return err
	}
	node, err := members.Find(name)
	if err != nil {
		return err
	}
	c, present := n.cluster.Load(), slices.Contains(members.Nodes, node)
	switch {
	case present && len(members.Nodes) == 1:
		return proto.Errorf(proto.CodeConflict, "%s is the gateway's only node, and has the only copy of its data", node).WithHint("Add another node first.")
	case present && c == nil:
		return proto.Errorf(proto.CodeUnavailable, "a node is joining").WithHint("Try again in a minute.")
	case c == nil:
		return nil
	case present:
		if err := n.remove(ctx, c, node); err != nil {
			return err
		}
	}
	return c.awaitConformity(ctx)
}

func (n *node) remove(ctx context.Context, c *clustered, node string) error {
	if err := n.checkRest(ctx, c, node); err != nil {
		return err
	}
	if node == n.port.url {
		if err := c.broker.StepDown(eventlog.StreamName); err != nil {
			return err
		}
		return proto.Errorf(proto.CodeUnavailable, "%s leads, and is handing over to another node", node).WithHint("Try again.")
	}
	n.Logger.Info("deleting a node", "node", node)
	if n.newcomer.url == node {
		n.newcomer = newcomer{}
	}
	return c.Remove(node)
}

// checkRest refuses unless the gateway can do without a node.
func (n *node) checkRest(ctx context.Context, c *clustered, node string) error {
	nodes := n.Nodes(ctx)
	// The node stops at once, so the rest must be a majority even while it still counts.
	spare := max(len(nodes)-1-(len(nodes)/2+1), 0)
	away := slices.DeleteFunc(c.Away(), func(other string) bool { return other == node })
	if len(away) > spare {
		return proto.Errorf(proto.CodeConflict, "without %s, too few nodes would be up. Away: %s", node, strings.Join(away, ", ")).
			WithHint("Start those, or delete them first.")
	}
	var behind []string
	for _, other := range nodes {
		if other.URL != node && !other.Current {
			behind = append(behind, other.URL)
		}
	}
	if len(behind) > spare { // as all are for a moment after an election
		return proto.Errorf(proto.CodeUnavailable, "without %s, too few nodes would have all the data. Behind: %s", node, strings.Join(behind, ", ")).
			WithHint("Try again once `axcrew status` shows none behind.")
	}
	if len(nodes) == 2 && node != n.port.url {
		return n.checkRoomToDetach()
	}
	return nil
}

func (c *clustered) awaitConformity(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, shrinkTimeout)
	defer cancel()
	for c.conform(ctx) != nil {
		if !sleep.For(ctx, cluster.Beat) {
			return proto.Errorf(proto.CodeUnavailable, "the node is being deleted, but the others have yet to agree on that").WithHint("Try again.")
		}
	}
	return nil
}
