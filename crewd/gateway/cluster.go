package gateway

import (
	"context"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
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
	// conformEvery is how often the leader checks the replicas, when the nodes have not changed.
	conformEvery = 10 * time.Second
)

// clustered is what a node has once it is one of several.
type clustered struct {
	*cluster.Roll
	broker *broker.Broker
	// outdated is set when another node knows better what the cluster is.
	outdated atomic.Bool
}

// enterCluster opens the node's replica. It does not wait for the other nodes.
func (n *node) enterCluster(ctx context.Context, members cluster.Members) (err error) {
	if n.store, err = n.openReplica(ctx, members); err != nil {
		return err
	}
	return n.callRoll(members)
}

func (n *node) openReplica(ctx context.Context, members cluster.Members) (*store, error) {
	certificate, _, err := pairing.Certificate(n.dir)
	if err != nil {
		return nil, err
	}
	routes := &broker.Cluster{
		Name: members.ClusterName(), Server: members.ServerName(members.Self), Certificate: certificate,
		Listen: cluster.RouteAddress(n.port.Addr().String()), Self: cluster.RouteAddress(members.Self),
	}
	for _, node := range members.Others() {
		routes.Others = append(routes.Others, cluster.RouteAddress(node))
	}
	return openStore(ctx, n.replicaDir(), routes, n.Logger)
}

// callRoll makes the node known. The first node's old store may go now that the cluster has its data.
func (n *node) callRoll(members cluster.Members) error {
	roll, err := cluster.NewRoll(n.store.broker.Log, n.replicaDir(), members, n.Logger)
	if err != nil {
		return err
	}
	c := &clustered{Roll: roll, broker: n.store.broker}
	n.store.spawn(func(ctx context.Context) { n.watchMembership(ctx, c) })
	n.cluster.Store(c)
	return removeStore(n.dir)
}

// stands reports whether the node's replica is still the store that it should have.
func (c *clustered) stands() bool {
	members := c.Members()
	return c.broker.Healthy() && !c.outdated.Load() && members.Left == "" && len(members.Nodes) > 1
}

// keepRole has a node of a cluster lead or follow, until ctx ends or its replica must be closed.
func (n *node) keepRole(ctx context.Context) {
	roll, self := n.cluster.Load(), n.port.url
	n.Logger.Info("waiting for a majority of the nodes", "nodes", strings.Join(roll.Members().Nodes, ","))
	var (
		following string // this node itself, while it leads
		calledAt  time.Time
	)
	for poll := time.Tick(leaderPoll); ctx.Err() == nil && roll.stands(); <-poll {
		leader := roll.Leader()
		if n.store.broker.Leads(eventlog.StreamName) && roll.MayLead() {
			leader = self
		} else if leader == self {
			leader = ""
		}
		if now := time.Now(); n.lease != nil {
			n.lease.Renew(now, roll.Unrivalled(now))
		}
		if leader != following || !n.lease.Holds(time.Now()) {
			following, calledAt = n.changeRole(ctx, leader), time.Time{}
		}
		if time.Since(calledAt) >= cluster.Beat {
			roll.Call(n.term)
			n.noteNodes(roll.Members().Nodes)
			n.keepBallast()
			calledAt = time.Now()
		}
	}
}

// changeRole returns the leader that the node now has: the given one, or none if that failed.
func (n *node) changeRole(ctx context.Context, leader string) string {
	var err error
	n.term, n.lease = 0, nil
	switch leader {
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
		n.term, n.lease = 0, nil
		if ctx.Err() == nil {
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

// replicate keeps a replica on each node, and on no other.
func (n *node) replicate(ctx context.Context) {
	var (
		c         = n.cluster.Load()
		conformed []string
		checkedAt time.Time
	)
	for tick := time.Tick(cluster.Beat); ctx.Err() == nil; <-tick {
		nodes := c.Members().Nodes
		if slices.Equal(nodes, conformed) && time.Since(checkedAt) < conformEvery {
			continue
		}
		if err := c.conform(ctx); err != nil {
			n.Logger.Debug("the replicas are not yet those of the nodes", "error", err)
			continue
		}
		conformed, checkedAt = nodes, time.Now()
	}
}

// conform takes a step towards JetStream having the same nodes as the roll, and returns nil once it has.
func (c *clustered) conform(ctx context.Context) error {
	members := c.Members()
	if len(members.Nodes) == 1 {
		return nil // the data is about to leave the cluster
	}
	if err := c.broker.Expel(ctx, members.FormerServers()...); err != nil {
		return err
	}
	return c.broker.Replicate(ctx, min(len(members.Nodes), cluster.MaxNodes), streams()...)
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
	members := c.Members()
	for _, node := range members.Nodes {
		nodes = append(nodes, proto.Node{URL: node, Leader: node == n.port.url, Current: current[members.ServerName(node)]})
	}
	return nodes
}
