package gateway

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/axcrew/axcrew/crewd/internal/cluster"
	"github.com/axcrew/axcrew/pairing"
)

// askEvery is how often a node asks those that are away whether it still belongs to the gateway.
const askEvery = time.Second

func (n *node) replicaDir() string { return filepath.Join(n.dir, clusterDir) }

// members returns what the node has saved, which has epoch 0 and only itself if it has never grown.
func (n *node) members() (cluster.Members, error) {
	members, err := cluster.Load(n.replicaDir())
	if errors.Is(err, fs.ErrNotExist) || err == nil && members.Lone && members.Self != n.port.url { // a lone node may move
		return cluster.Members{Self: n.port.url, Epoch: members.Epoch, Nodes: []string{n.port.url}, Lone: true}, nil
	}
	return members, err
}

func (n *node) peers() (cluster.Peers, error) {
	_, pin, err := pairing.Certificate(n.dir)
	if err != nil {
		return cluster.Peers{}, err
	}
	secret, err := os.ReadFile(filepath.Join(n.dir, tokenKeyFile))
	return cluster.Peers{Dir: n.replicaDir(), Pin: pin, Secret: secret}, err
}

// open opens the store that has the gateway's data: the node's own, or its cluster's replica.
func (n *node) open(ctx context.Context) error {
	members, err := n.members()
	if err == nil && !members.Lone {
		members, err = n.review(ctx, members)
	}
	switch {
	case err != nil:
		return err
	case members.Left != "":
		err = fmt.Errorf("this node is no longer one of the gateway's: %s\nTo join again, move %s aside, and start with a new --join code", members.Left, n.dir)
		n.leave(err)
		return err
	case members.Lone:
		return n.standAlone(ctx, members)
	}
	return n.enterCluster(ctx, members)
}

// review finds out what has become of the node's cluster, and makes its files ready for that. Its store must be closed.
func (n *node) review(ctx context.Context, known cluster.Members) (cluster.Members, error) {
	if known.Self != n.port.url {
		return known, fmt.Errorf("this node is known to its cluster as %s, and not as %s\nStart it with --url %[1]s", known.Self, n.port.url)
	}
	members := n.front.peers.Consult(ctx, known, known.Others())
	if members.Epoch != known.Epoch { // it was joining, and what it has is from a copy that was given up
		if err := removeStore(n.replicaDir()); err != nil {
			return known, err
		}
	}
	if members.Left != "" || len(members.Nodes) > 1 {
		return members, members.Save(n.replicaDir())
	}
	// Of two nodes, each has had every write that was acknowledged, so nothing is in doubt.
	n.Logger.Info("this is the only node left; requests wait until its data is copied")
	if _, err := n.detach(ctx, members, func(*store) error { return nil }); err != nil {
		return known, err
	}
	return n.members()
}

// standAlone opens the store of a gateway that has one node, and leads. If a cluster was forming, that starts afresh.
func (n *node) standAlone(ctx context.Context, members cluster.Members) (err error) {
	if joining := members.Others(); len(joining) > 0 {
		if err := members.Alone().With(joining...).Save(n.replicaDir()); err != nil {
			return err
		}
		n.wantGrowth()
	}
	if n.store, err = openStore(ctx, n.dir, nil, n.Logger); err != nil {
		return err
	}
	if members.Epoch > 0 { // it has had other nodes, which its clients must forget
		n.noteNodes([]string{n.port.url})
		if err := removeStore(n.replicaDir()); err != nil {
			return err
		}
	}
	return n.assume(ctx, n.lead)
}

// watchMembership sets outdated, and returns, once a node that is away says that the cluster is not what this one takes it for.
func (n *node) watchMembership(ctx context.Context, c *clustered) {
	for tick := time.Tick(askEvery); ; {
		select {
		case <-ctx.Done():
			return
		case <-tick:
		}
		known := c.Members()
		if latest := n.front.peers.Consult(ctx, known, c.Away()); latest.Left != "" || latest.Epoch != known.Epoch {
			c.outdated.Store(true)
			return
		}
	}
}
