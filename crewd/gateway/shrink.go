package gateway

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/axcrew/axcrew/crewd/internal/broker"
	"github.com/axcrew/axcrew/crewd/internal/cluster"
	"github.com/axcrew/axcrew/events/eventlog"
	"github.com/axcrew/axcrew/proto"
)

// shrinkPatience is how long a request to delete a node waits for JetStream, which goes on regardless.
const shrinkPatience = 20 * time.Second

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
	nodes := n.Nodes(ctx)
	var behind []string
	for _, other := range nodes {
		if other.URL != node && !other.Current {
			behind = append(behind, other.URL)
		}
	}
	// The node stops at once, so the rest must be a majority even while it still counts. One that is left alone needs none.
	if sound, needed := len(nodes)-1-len(behind), min(len(nodes)/2+1, len(nodes)-1); sound < needed {
		return proto.Errorf(proto.CodeConflict, "without %s, too few nodes would be up and have all the data. Away or behind: %s", node, strings.Join(behind, ", ")).
			WithHint("Wait until `axcrew status` shows those as up to date, or delete them first.")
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

func (c *clustered) awaitConformity(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, shrinkPatience)
	defer cancel()
	for c.conform(ctx) != nil {
		select {
		case <-ctx.Done():
			return proto.Errorf(proto.CodeUnavailable, "the node is being deleted, but the others have yet to agree on that").WithHint("Try again.")
		case <-time.After(cluster.Beat):
		}
	}
	return nil
}

// Recovery says what [Recover] has kept.
type Recovery struct {
	// Others are the nodes that are no longer the gateway's.
	Others []string
	// LastWrite is when the latest message that the node has was written.
	LastWrite time.Time
	// Remains, if set, is a folder with the node's old files, not all of which could be used.
	Remains string
}

// Recover makes a gateway of one node from the data of any one stopped node of a cluster.
// The node may have been behind, so the gateway is then like one that was restored from a backup.
func Recover(ctx context.Context, home string, logger *slog.Logger) (_ Recovery, err error) {
	n := &node{Config: Config{Home: home, Logger: logger}, dir: filepath.Join(home, gatewayDir)}
	members, err := cluster.Load(n.replicaDir())
	switch {
	case errors.Is(err, fs.ErrNotExist), err == nil && members.Lone:
		return Recovery{}, proto.Errorf(proto.CodeInvalid, "%s is not one of several nodes, so there is nothing to recover", n.dir).WithHint("Start it with: axcrew up")
	case err != nil:
		return Recovery{}, err
	case members.Forming:
		return Recovery{}, errors.New("this node had not finished joining, and never had the gateway's data\nUse another node")
	}
	defer func() { err = errors.Join(err, n.end()) }()
	if err := n.lock(); err != nil {
		return Recovery{}, err
	}
	peers, err := n.peers()
	if err != nil {
		return Recovery{}, err
	}
	for _, other := range peers.Ask(ctx, members.Others()) {
		if !other.Forming {
			return Recovery{}, fmt.Errorf("%s is running, and two gateways must not go on from the same data\n"+
				"If most nodes are up, use `axcrew delete node`. Otherwise stop them all first", other.Self)
		}
	}
	recovery := Recovery{Others: members.Others()}
	recovery.Remains, err = n.detach(ctx, members, func(s *store) (err error) {
		recovery.LastWrite, err = s.broker.LastWrite(ctx, eventlog.StreamName)
		if err == nil && recovery.LastWrite.IsZero() {
			err = errors.New("this node has none of the gateway's data\nUse another node")
		}
		if err != nil {
			return err
		}
		return s.doubt(ctx)
	})
	return recovery, err
}

// detach moves the data of the node's closed replica into a lone store, which finish may amend.
// Until it has succeeded, the replica is untouched, and is what a restart opens.
func (n *node) detach(ctx context.Context, members cluster.Members, finish func(*store) error) (remains string, err error) {
	if err := removeStore(n.dir); err != nil {
		return "", err
	}
	whole, err := broker.Detach(ctx, n.replicaDir(), n.dir, n.Logger)
	var s *store
	if err == nil {
		s, err = openStore(ctx, n.dir, nil, n.Logger)
	}
	if err == nil {
		err = errors.Join(finish(s), s.end())
	}
	if err != nil {
		return "", errors.Join(err, removeStore(n.dir))
	}
	members = members.Alone()
	if err := members.Save(n.replicaDir()); err != nil || whole {
		return "", err
	}
	remains = filepath.Join(n.dir, fmt.Sprint("replica-", members.Epoch))
	return remains, os.Rename(filepath.Join(n.replicaDir(), streamsDir), remains)
}
