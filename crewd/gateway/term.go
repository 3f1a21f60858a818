package gateway

import (
	"context"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"time"

	"github.com/axcrew/axcrew/crewd/internal/access"
	"github.com/axcrew/axcrew/crewd/internal/api"
	"github.com/axcrew/axcrew/crewd/internal/backup"
	"github.com/axcrew/axcrew/crewd/internal/cluster"
	"github.com/axcrew/axcrew/crewd/internal/devicelink"
	"github.com/axcrew/axcrew/crewd/internal/notify"
	"github.com/axcrew/axcrew/crewd/internal/resources"
	"github.com/axcrew/axcrew/crewd/internal/retention"
	"github.com/axcrew/axcrew/crewd/internal/scheduler"
	"github.com/axcrew/axcrew/crewd/internal/triggers"
	"github.com/axcrew/axcrew/crewd/internal/webpush"
	"github.com/axcrew/axcrew/events/feed"
	"github.com/axcrew/axcrew/proto"
	"github.com/axcrew/axcrew/proto/privatefile"
)

// state is all that a node reads from its store.
type state struct {
	stores    backup.Stores
	feed      *feed.Feed
	scheduler *scheduler.Scheduler
	access    *access.Authority
	resources *resources.Store
}

// openScheduler reads the state from the store, and brings the index up to date.
func (n *node) openScheduler(ctx context.Context) (*state, error) {
	stores, err := n.store.contents(ctx)
	if err != nil {
		return nil, err
	}
	s := &state{stores: stores, feed: feed.New(stores.Log)}
	s.scheduler = scheduler.New(scheduler.Parts{
		Log: stores.Log, Feed: s.feed, Index: n.store.index, Devices: n.deviceLink(), URL: n.port.url, Clock: n.Clock, Logger: n.Logger,
		Subagents: func(workflow string) proto.Subagents { return s.resources.Catalog().AgentSettings().For(workflow) },
		Failed:    func() { n.storeFailed.Store(true) },
	})
	s.access = access.NewAuthority(n.store.access, s.scheduler)
	s.resources = resources.New(resources.Parts{Scheduler: s.scheduler, Access: n.store.access, Room: n.room, Clock: n.Clock, Logger: n.Logger})
	return s, s.scheduler.Open(ctx, s.access, s.resources)
}

// openUpgraded is openScheduler for the node that writes. The log's format is raised only once this program has read it.
func (n *node) openUpgraded(ctx context.Context) (*state, error) {
	s, err := n.openScheduler(ctx)
	if err != nil {
		return nil, err
	}
	moved, err := s.stores.Log.Upgrade(ctx)
	if err != nil || !moved {
		return s, err
	}
	return n.openScheduler(ctx)
}

func (n *node) deviceLink() devicelink.Server {
	return devicelink.Server{Broker: n.store.broker, Signer: n.signer, Nodes: n.front.nodeList}
}

// lead starts all that only one node of a gateway does, for as long as its role lasts.
func (n *node) lead(ctx context.Context) (http.Handler, error) {
	s, err := n.openUpgraded(ctx)
	if err != nil {
		return nil, err
	}
	link := n.deviceLink()
	if err := link.Serve(n.role.spawn(s.scheduler.Run), s.scheduler); err != nil {
		return nil, err
	}
	if roll := n.cluster.Load(); roll != nil {
		n.lease = cluster.NewLease(roll.Unrivalled(time.Now()))
	}
	n.term, err = s.scheduler.Fence(ctx)
	if err != nil {
		return nil, err
	}
	if err := n.ensureOwnerToken(ctx, s.access); err != nil {
		return nil, err
	}
	push, err := webpush.NewSender(filepath.Join(n.dir, pushKeyFile), n.port.url, n.PushServices)
	if err != nil {
		return nil, err
	}
	index, restored := n.store.index, s.feed.Head().Seq
	keeper := retention.New(retention.Parts{
		Scheduler: s.scheduler, Log: s.stores.Log, Feed: s.feed, Index: index, Objects: s.stores.Objects,
		Access: n.store.access, Resources: s.resources, FreeDisk: n.freeDisk, Clock: n.Clock, Logger: n.Logger,
	}, retention.Limits{Age: n.KeepFor, Bytes: n.KeepBytes})
	n.role.spawn(keeper.Run)
	n.role.spawn(s.resources.FireSchedules)
	n.role.spawn(func(ctx context.Context) {
		push.Notify(ctx, webpush.Parts{Access: s.access, Feed: s.feed, Index: index, Logger: n.Logger}, restored)
	})
	n.role.spawn(func(ctx context.Context) {
		notify.Run(ctx, notify.Parts{Scheduler: s.scheduler, Resources: s.resources, Feed: s.feed, Index: index, GatewayURL: n.port.url, Logger: n.Logger})
	})
	forges := triggers.New(triggers.Parts{Scheduler: s.scheduler, Resources: s.resources, Feed: s.feed, Room: n.room, GatewayURL: n.port.url, Logger: n.Logger})
	n.role.spawn(forges.Run)
	sockets := link.Sockets(n.role.spawn(func(context.Context) {})) // started last, so closed first
	return api.New(api.Gateway{
		Scheduler: s.scheduler, Access: s.access, Resources: s.resources, Triggers: forges, Feed: s.feed, Index: index, Objects: s.stores.Objects, Keeper: keeper,
		Push: push, Signer: n.signer, Link: link, LinkSockets: sockets, URL: n.port.url, Pin: n.port.pin, Cluster: n, Room: n.room, Logger: n.Logger,
		Backup: func(ctx context.Context, w io.Writer) error {
			keys, err := readKeys(n.dir)
			if err != nil {
				return err
			}
			return keeper.Undisturbed(func() error {
				return backup.Stores{Keys: keys, Log: s.stores.Log, Objects: s.stores.Objects}.Write(ctx, w)
			})
		},
	}), nil
}

// ensureOwnerToken saves a new token for whoever can read the gateway's files, unless the saved one still works.
func (n *node) ensureOwnerToken(ctx context.Context, authority *access.Authority) error {
	path := filepath.Join(n.dir, ownerTokenFile)
	saved, _ := os.ReadFile(path)
	if id, valid := n.signer.Verify(string(saved)); valid {
		if token, known := authority.Token(id); known && !token.Revoked {
			authority.SetOwner(id)
			return nil
		}
	}
	token, err := authority.CreateOwnerToken(ctx)
	if err != nil {
		return err
	}
	authority.SetOwner(token.ID)
	secret, err := n.signer.Sign(token)
	if err != nil {
		return err
	}
	return privatefile.Write(path, []byte(secret))
}
