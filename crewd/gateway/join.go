package gateway

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/axcrew/axcrew/crewd/internal/cluster"
	"github.com/axcrew/axcrew/pairing"
	"github.com/axcrew/axcrew/proto"
	"github.com/axcrew/axcrew/proto/sleep"
)

// newcomer is the node that was last admitted.
type newcomer struct {
	url string
	at  time.Time
}

// Admit implements [api.Cluster].
func (n *node) Admit(address string, redeem func() error) (*proto.NodeAdmission, error) {
	n.changing.Lock()
	defer n.changing.Unlock()
	members, err := n.members()
	if err != nil {
		return nil, err
	}
	if err := n.checkNewcomer(members, address); err != nil {
		return nil, err
	}
	if err := redeem(); err != nil {
		return nil, err
	}
	keys, err := readKeys(n.dir)
	if err != nil {
		return nil, err
	}
	if members.Lone {
		members = members.Alone().With(address)
		if err := members.Save(n.replicaDir()); err != nil {
			return nil, err
		}
		n.wantGrowth()
	}
	n.newcomer = newcomer{address, time.Now()}
	keys[cluster.MembersFile] = members.ForNewNode(address).Encode()
	return &proto.NodeAdmission{Keys: keys}, nil
}

func (n *node) checkNewcomer(members cluster.Members, address string) error {
	switch err := pairing.CheckURL(address); {
	case err != nil:
		return proto.Errorf(proto.CodeInvalid, "%v", err)
	case address == n.port.url:
		return proto.Errorf(proto.CodeInvalid, "%s is the address of the node that leads", address).WithHint("Give each node its own --url.")
	case pairing.OnLoopback(address) != pairing.OnLoopback(n.port.url):
		return proto.Errorf(proto.CodeInvalid, "%s and %s cannot reach each other", address, n.port.url).
			WithHint("Start every node with a --url that the others can reach.")
	case len(members.Nodes) >= cluster.MaxNodes && !slices.Contains(members.Nodes, address):
		return proto.Errorf(proto.CodeConflict, "a gateway can have at most %d nodes", cluster.MaxNodes).
			WithHint("Take one out first, with `axcrew delete node`.")
	case members.Lone && len(members.Nodes) > 1, n.newcomer.url != address && n.awaitsNewcomer():
		// Nodes that have no data must never be enough to elect one of themselves.
		return proto.Errorf(proto.CodeUnavailable, "another node is joining").WithHint("Nodes join one at a time.")
	}
	return nil
}

func (n *node) awaitsNewcomer() bool {
	if n.cluster.Load() == nil || time.Since(n.newcomer.at) > formingTimeout {
		return false
	}
	return !slices.ContainsFunc(n.Nodes(context.Background()), func(node proto.Node) bool { return node.URL == n.newcomer.url && node.Current })
}

func (n *node) wantGrowth() {
	select {
	case n.admitted <- struct{}{}:
	default:
	}
}

// join redeems an invitation for the keys that all nodes share, unless this node has joined already.
func (n *node) join(ctx context.Context) error {
	members, notMember := cluster.Load(n.replicaDir())
	if n.Join == "" || notMember == nil && !members.Forming {
		return nil
	}
	for _, dir := range []string{n.dir, n.replicaDir()} {
		if _, err := os.Stat(filepath.Join(dir, streamsDir)); err == nil && notMember != nil {
			return fmt.Errorf("%s has a gateway of its own, whose data would be lost\nSet AXCREW_HOME to an empty folder for this node", n.dir)
		}
	}
	code, err := pairing.ParseCode(n.Join)
	if err != nil {
		return proto.Errorf(proto.CodeInvalid, "--join: %v", err)
	}
	admission, err := n.redeem(ctx, code, notMember != nil || members.Left != "")
	if err != nil && notMember == nil {
		return nil // it has used this code before, and its cluster may still form
	}
	if err != nil {
		return err
	}
	if members, err = cluster.Decode(admission.Node.Keys[cluster.MembersFile]); err != nil {
		return fmt.Errorf("%w\nRun the same version of axcrew on every node", err)
	}
	if err := errors.Join(removeStore(n.replicaDir()), writeKeys(n.dir, admission.Node.Keys)); err != nil {
		return err
	}
	return members.Save(n.replicaDir())
}

// redeem uses an invitation. If patient, it waits for a gateway that has no leader, or is taking in another node.
func (n *node) redeem(ctx context.Context, code pairing.Code, patient bool) (proto.Admission, error) {
	for first := true; ; first = false {
		admission, err := pairing.Redeem(ctx, code, proto.Redemption{Name: "node", NodeURL: n.port.url})
		if !patient || proto.CodeOf(err) != proto.CodeUnavailable {
			return admission, err
		}
		if first {
			n.Logger.Info("waiting to join", "why", err)
		}
		if !sleep.For(ctx, 2*cluster.Beat) {
			return admission, err
		}
	}
}
