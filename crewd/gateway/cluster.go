package gateway

import (
	"context"
	"fmt"
	"net/http"
	"path/filepath"
	"strings"
	"time"

	"github.com/axcrew/axcrew/crewd/internal/broker"
	"github.com/axcrew/axcrew/crewd/internal/cluster"
	"github.com/axcrew/axcrew/events/eventlog"
	"github.com/axcrew/axcrew/pairing"
	"github.com/axcrew/axcrew/proto"
)

const (
	// leaderPoll is how often a node looks at whether JetStream has made it the log's leader.
	leaderPoll = 50 * time.Millisecond
	// indexLag is how often a follower brings its index up to date, so that it can take over quickly.
	indexLag = 30 * time.Second
)

// clustered is what a node has once it is one of several.
type clustered struct {
	*cluster.Roll
	broker *broker.Broker
}

// enterCluster opens the node's replica. It does not wait for the other nodes.
func (n *node) enterCluster(ctx context.Context, members cluster.Members) error {
	if members.Self != n.port.url {
		return fmt.Errorf("this node is known to its cluster as %s, and not as %s\nStart it with --url %[1]s", members.Self, n.port.url)
	}
	if err := n.openReplica(ctx, members); err != nil {
		return err
	}
	return n.callRoll(members)
}

func (n *node) openReplica(ctx context.Context, members cluster.Members) error {
	certificate, _, err := pairing.Certificate(n.dir)
	if err != nil {
		return err
	}
	routes := &broker.Cluster{Listen: cluster.RouteAddress(n.port.Addr().String()), Self: cluster.RouteAddress(members.Self), Certificate: certificate}
	for _, node := range members.Nodes {
		if node != members.Self {
			routes.Others = append(routes.Others, cluster.RouteAddress(node))
		}
	}
	n.store, err = openStore(ctx, filepath.Join(n.dir, clusterDir), routes, n.Logger)
	return err
}

// callRoll makes the node known. The first node's old store may go now that the cluster has its data.
func (n *node) callRoll(members cluster.Members) error {
	roll, err := cluster.NewRoll(n.store.broker.Log, filepath.Join(n.dir, clusterDir), members, n.Logger)
	if err != nil {
		return err
	}
	n.cluster.Store(&clustered{roll, n.store.broker})
	return n.removeLoneStore()
}

// keepRole has a node of a cluster lead or follow, until ctx ends or its store fails.
func (n *node) keepRole(ctx context.Context) {
	roll, self := n.cluster.Load(), n.port.url
	n.Logger.Info("waiting for a majority of the nodes", "nodes", strings.Join(roll.Members().Nodes, ","))
	var (
		following string // this node itself, while it leads
		calledAt  time.Time
	)
	for poll := time.Tick(leaderPoll); ctx.Err() == nil && n.store.broker.Healthy(); <-poll {
		leader := roll.Leader()
		if n.store.broker.Leads(eventlog.StreamName) {
			leader = self
		} else if leader == self {
			leader = ""
		}
		if leader != following {
			following, calledAt = n.changeRole(ctx, leader), time.Time{}
		}
		if time.Since(calledAt) >= cluster.Beat {
			roll.Call(n.term)
			n.noteNodes(roll.Members().Nodes)
			n.keepBallast()
			n.store.broker.Settle(streams()...)
			calledAt = time.Now()
		}
	}
}

// changeRole returns the leader that the node now has: the given one, or none if that failed.
func (n *node) changeRole(ctx context.Context, leader string) string {
	var err error
	switch n.term = 0; leader {
	case "":
		n.Logger.Warn("no node leads")
		_ = n.role.end()
		return ""
	case n.port.url:
		if err = n.assume(ctx, n.lead); err == nil {
			n.role.spawn(n.replicate)
		}
	default:
		err = n.assume(ctx, func(context.Context) (http.Handler, error) { return n.follow(leader) })
	}
	if err != nil {
		if n.term = 0; ctx.Err() == nil {
			n.Logger.Warn("cannot take over yet", "error", err)
		}
		return ""
	}
	n.Logger.Info("leader", "node", leader)
	return leader
}

func (n *node) follow(leader string) (http.Handler, error) {
	n.role.spawn(func(ctx context.Context) {
		for tick := time.Tick(indexLag); ; {
			if _, err := n.openScheduler(ctx); err != nil && ctx.Err() == nil {
				n.Logger.Debug("cannot bring the index up to date", "error", err)
			}
			select {
			case <-ctx.Done():
				return
			case <-tick:
			}
		}
	})
	transport := pairing.NewWatched(n.port.pin)
	n.role.onClose(func() error {
		transport.CloseIdleConnections()
		return nil
	})
	return passOn(leader, transport, n.Logger)
}

// replicate has each node that joins get a replica.
func (n *node) replicate(ctx context.Context) {
	c, replicas := n.cluster.Load(), 0
	for tick := time.Tick(cluster.Beat); ctx.Err() == nil; <-tick {
		if nodes := min(len(c.Members().Nodes), cluster.MaxNodes); nodes > replicas {
			if err := c.broker.Replicate(ctx, nodes, streams()...); err == nil {
				replicas = nodes
			} else {
				n.Logger.Debug("cannot add a replica yet", "error", err)
			}
		}
	}
}

// noteNodes tells clients, and this machine's commands, of all the nodes.
func (n *node) noteNodes(nodes []string) {
	if list := strings.Join(nodes, ","); list != n.front.nodeList() {
		n.front.nodes.Store(&list)
		if _, err := n.saveCredentials(); err != nil {
			n.Logger.Warn("cannot save the nodes' addresses for commands", "error", err)
		}
	}
}

// Nodes implements [api.Cluster].
func (n *node) Nodes(ctx context.Context) (nodes []proto.Node) {
	c := n.cluster.Load()
	if c == nil {
		return nil
	}
	current, _ := c.broker.Replicated(ctx, streams()...) // none is known to be, then
	for _, node := range c.Members().Nodes {
		nodes = append(nodes, proto.Node{URL: node, Leader: node == n.port.url, Current: current[cluster.RouteAddress(node)]})
	}
	return nodes
}
