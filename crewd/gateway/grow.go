package gateway

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/axcrew/axcrew/crewd/internal/cluster"
	"github.com/axcrew/axcrew/pairing"
	"github.com/axcrew/axcrew/proto"
)

// formingPatience is how long a lone node waits for the second, before it goes on alone.
const formingPatience = time.Minute

// Admit implements [api.Cluster].
func (n *node) Admit(address string, redeem func() error) (*proto.NodeAdmission, error) {
	n.admitting.Lock()
	defer n.admitting.Unlock()
	nodes := []string{n.port.url}
	if c := n.cluster.Load(); c != nil {
		nodes = c.Members().Nodes
	}
	onLoopback := func(address string) bool {
		u, _ := url.Parse(address)
		return pairing.IsLoopback(u.Hostname())
	}
	switch err := pairing.CheckURL(address); {
	case err != nil:
		return nil, proto.Errorf(proto.CodeInvalid, "%v", err)
	case address == n.port.url:
		return nil, proto.Errorf(proto.CodeInvalid, "%s is the address of the node that leads", address).WithHint("Give each node its own --url.")
	case onLoopback(address) != onLoopback(n.port.url):
		return nil, proto.Errorf(proto.CodeInvalid, "%s and %s cannot reach each other", address, n.port.url).
			WithHint("Start every node with a --url that the others can reach.")
	case len(nodes) >= cluster.MaxNodes && !slices.Contains(nodes, address):
		return nil, proto.Errorf(proto.CodeConflict, "a gateway can have at most %d nodes", cluster.MaxNodes).
			WithHint("To replace one, give the new node its --url.")
	}
	if err := redeem(); err != nil {
		return nil, err
	}
	if _, _, err := pairing.Certificate(n.dir); err != nil { // one on loopback has had no use for it
		return nil, err
	}
	keys, err := readKeys(n.dir)
	if err == nil && n.cluster.Load() == nil {
		select {
		case n.invitedNode <- address:
		default: // it finds the cluster that another is about to form
		}
	}
	return &proto.NodeAdmission{Nodes: nodes, Keys: keys}, err
}

// join redeems an invitation for the keys that all nodes share, unless this node has joined already.
func (n *node) join(ctx context.Context) error {
	dir := filepath.Join(n.dir, clusterDir)
	members, notMember := cluster.Load(dir)
	if n.Join == "" || notMember == nil && !members.Forming {
		return nil
	}
	if _, err := os.Stat(filepath.Join(n.dir, streamsDir)); err == nil {
		return fmt.Errorf("%s has a gateway of its own, whose data would be lost\nSet AXCREW_HOME to an empty folder for this node", n.dir)
	}
	code, err := pairing.ParseCode(n.Join)
	if err != nil {
		return proto.Errorf(proto.CodeInvalid, "--join: %v", err)
	}
	admission, err := n.redeem(ctx, code, notMember != nil)
	if err != nil && notMember == nil {
		return nil // it has used this code before, and its cluster may still form
	}
	if err != nil {
		return err
	}
	members = cluster.Members{Self: n.port.url, Nodes: append(admission.Node.Nodes, n.port.url), Forming: true}
	if err := errors.Join(os.RemoveAll(dir), writeKeys(n.dir, admission.Node.Keys)); err != nil {
		return err
	}
	return members.Save(dir)
}

// redeem uses an invitation. If patient, it waits for a gateway that has no leader, as while that copies its data for another new node.
func (n *node) redeem(ctx context.Context, code pairing.Code, patient bool) (proto.Admission, error) {
	for first := true; ; first = false {
		admission, err := pairing.Redeem(ctx, code, proto.Redemption{Name: "node", NodeURL: n.port.url})
		if !patient || proto.CodeOf(err) != proto.CodeUnavailable {
			return admission, err
		}
		if first {
			n.Logger.Info("waiting to join", "why", err)
		}
		select {
		case <-ctx.Done():
			return admission, err
		case <-time.After(time.Second):
		}
	}
}

// grow turns a lone node into the first of a cluster. NATS would delete a store
// that was started with other options, so the data is copied into a fresh one.
// Until that is complete, the old store is whole, and is what a restart opens.
func (n *node) grow(ctx context.Context, second string) {
	if n.store == nil || n.cluster.Load() != nil {
		return
	}
	n.Logger.Info("forming a cluster; requests wait until the data is copied", "with", second)
	n.admitting.Lock()
	_ = n.role.end()
	n.admitting.Unlock()
	lone := n.store
	err := n.formCluster(ctx, lone, cluster.Members{Self: n.port.url, Nodes: []string{n.port.url, second}})
	if err == nil || ctx.Err() != nil {
		return
	}
	n.Logger.Error("no cluster has formed, so this node goes on alone. Check that the nodes reach each other's route ports, then join with a new code",
		"error", err, "route", cluster.RouteAddress(n.port.url))
	_ = n.closeStore() // the old one is opened again in a moment
}

func (n *node) formCluster(ctx context.Context, lone *store, members cluster.Members) error {
	dir := filepath.Join(n.dir, clusterDir)
	err := os.RemoveAll(dir)
	if err == nil {
		err = n.openReplica(ctx, members)
	}
	if err == nil {
		err = n.copyFrom(ctx, lone)
	}
	if err = errors.Join(err, lone.end()); err == nil {
		err = members.Save(dir)
	}
	if err != nil {
		return err
	}
	return n.callRoll(members)
}

func (n *node) copyFrom(ctx context.Context, lone *store) error {
	for began := time.Now(); ; time.Sleep(cluster.Beat) {
		try, cancel := context.WithTimeout(ctx, time.Second)
		err := n.store.broker.Create(try, streams()...)
		if cancel(); err == nil {
			break
		}
		if ctx.Err() != nil || time.Since(began) > formingPatience {
			return err
		}
	}
	from, fromErr := lone.contents(ctx)
	to, err := n.store.contents(ctx)
	if err = errors.Join(fromErr, err); err != nil {
		return err
	}
	r, w := io.Pipe()
	var copying errgroup.Group
	copying.Go(func() error { return w.CloseWithError(from.Write(ctx, w)) })
	err = to.Load(ctx, r)
	return errors.Join(err, r.Close(), copying.Wait())
}

// removeLoneStore keeps a stale copy of the data from ever being served.
func (n *node) removeLoneStore() error {
	return errors.Join(os.RemoveAll(filepath.Join(n.dir, streamsDir)), os.RemoveAll(filepath.Join(n.dir, indexFile)))
}
