package gateway

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/axcrew/axcrew/crewd/internal/cluster"
)

// formingTimeout is how long a lone node waits for the second, before it gives up on it.
const formingTimeout = time.Minute

// grow turns a lone node into the first of a cluster, if another has been admitted.
//
// JetStream can lose what is written while a stream goes from one replica to two. So the streams are made
// anew with two, and all the data goes into them through Raft. Until both nodes have flushed all of it, the
// lone store is whole and is what a restart opens, and the other node neither leads nor serves.
// Later nodes are added by Raft's own change of members.
func (n *node) grow(ctx context.Context) {
	members, err := n.members()
	if err != nil || !members.Lone || len(members.Nodes) == 1 || n.store == nil {
		return
	}
	n.Logger.Info("forming a cluster", "with", members.Others()[0])
	err = n.formCluster(ctx, members)
	if err == nil || ctx.Err() != nil {
		return
	}
	n.Logger.Error("no cluster has formed, so this node goes on alone. Check that the nodes reach each other's route ports, then join with a new code",
		"error", err, "route", cluster.RouteAddress(n.port.url))
	if members, err = n.members(); err == nil && members.Lone {
		err = errors.Join(members.Alone().Save(n.replicaDir()), removeStore(n.replicaDir()))
	}
	if err != nil {
		n.Logger.Error("cannot give up the cluster", "error", err)
	}
}

func (n *node) formCluster(ctx context.Context, members cluster.Members) error {
	if err := removeStore(n.replicaDir()); err != nil {
		return err
	}
	replica, err := n.openReplica(ctx, members)
	if err != nil {
		return err
	}
	if err := createReplicated(ctx, replica); err != nil {
		return errors.Join(err, replica.end())
	}

	n.Logger.Info("copying the data to the cluster; requests wait until that is done")
	_ = n.role.end()
	err = errors.Join(copyStore(ctx, n.store, replica), n.closeStore())
	if err == nil {
		n.Logger.Info("both nodes have the data")
		members.Lone = false
		err = members.Save(n.replicaDir())
	}
	if err != nil {
		return errors.Join(err, replica.end()) // the lone store is opened again in a moment
	}
	n.store = replica
	if err := n.callRoll(members); err != nil {
		return errors.Join(err, n.closeStore())
	}
	return nil
}

// createReplicated waits for the second node, and makes the streams on both.
func createReplicated(ctx context.Context, replica *store) error {
	for began := time.Now(); ; time.Sleep(cluster.Beat) {
		try, cancel := context.WithTimeout(ctx, time.Second)
		err := replica.broker.Create(try, 2, streams()...)
		cancel()
		if err == nil || ctx.Err() != nil || time.Since(began) > formingTimeout {
			return err
		}
	}
}

func copyStore(ctx context.Context, source, target *store) error {
	from, fromErr := source.contents(ctx)
	to, err := target.contents(ctx)
	if err = errors.Join(fromErr, err); err != nil {
		return err
	}
	r, w := io.Pipe()
	var copying errgroup.Group
	copying.Go(func() error { return w.CloseWithError(from.Write(ctx, w)) })
	err = to.Load(ctx, r)
	return errors.Join(err, r.Close(), copying.Wait())
}

// removeStore deletes the store in a folder, if there is one, so that a stale copy of the data is never served.
func removeStore(dir string) error {
	return errors.Join(os.RemoveAll(filepath.Join(dir, streamsDir)), os.RemoveAll(filepath.Join(dir, indexFile)))
}
