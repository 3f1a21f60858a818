package gateway

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"time"

	"github.com/axcrew/axcrew/crewd/internal/broker"
	"github.com/axcrew/axcrew/crewd/internal/cluster"
	"github.com/axcrew/axcrew/crewd/internal/quota"
	"github.com/axcrew/axcrew/events/eventlog"
	"github.com/axcrew/axcrew/proto"
)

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
	if err := n.checkRoomToDetach(); err != nil {
		return Recovery{}, err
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

// checkRoomToDetach refuses if [node.detach] would fill the disk.
func (n *node) checkRoomToDetach() error {
	needed := int64(quota.MinFreeForRuns)
	_ = filepath.WalkDir(n.replicaDir(), func(path string, _ fs.DirEntry, _ error) error {
		if info, err := os.Stat(path); err == nil { // a running store deletes files
			needed += info.Size()
		}
		return nil
	})
	if free := n.freeDisk(); free < needed {
		return proto.Errorf(proto.CodeConflict, "to go on alone, the node needs %d MiB for a copy of its data in %s, and has %d MiB", needed>>20, n.dir, free>>20).
			WithHint("Free some space there.")
	}
	return nil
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
