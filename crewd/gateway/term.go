package gateway

import (
	"context"
	"io"
	"net/http"
	"os"
	"path/filepath"

	"github.com/axcrew/axcrew/crewd/internal/api"
	"github.com/axcrew/axcrew/crewd/internal/link"
	"github.com/axcrew/axcrew/crewd/internal/notify"
	"github.com/axcrew/axcrew/crewd/internal/retention"
	"github.com/axcrew/axcrew/crewd/internal/scheduler"
	"github.com/axcrew/axcrew/crewd/internal/webpush"
	"github.com/axcrew/axcrew/events/feed"
	"github.com/axcrew/axcrew/pairing"
)

// openScheduler reads the state from the store, and brings the index up to date.
func (n *node) openScheduler(ctx context.Context) (*scheduler.Scheduler, error) {
	contents, err := n.store.contents(ctx)
	if err != nil {
		return nil, err
	}
	return scheduler.Open(ctx, scheduler.Parts{
		Log: contents.Log, Objects: contents.Objects, Feed: feed.New(contents.Log), Index: n.store.index, Access: n.store.access,
		Devices: n.link(), Failed: func() { n.storeFailed.Store(true) }, Room: n.room, Clock: n.Clock, Logger: n.Logger,
	})
}

func (n *node) link() link.Link {
	return link.Link{Broker: n.store.broker, Signer: n.signer, Nodes: n.front.nodeList}
}

// lead starts all that only one node of a gateway does, for as long as its role lasts.
func (n *node) lead(ctx context.Context) (http.Handler, error) {
	s, err := n.openScheduler(ctx)
	if err != nil {
		return nil, err
	}
	if err := n.link().Serve(n.role.spawn(s.Run), s); err != nil {
		return nil, err
	}
	if n.term, err = s.Claim(ctx); err != nil {
		return nil, err
	}
	if err := n.ensureOwnerToken(ctx, s); err != nil {
		return nil, err
	}
	push, err := webpush.NewSender(filepath.Join(n.dir, pushKeyFile), n.port.url, n.PushServices)
	if err != nil {
		return nil, err
	}
	restored := s.Feed.Head().Seq
	n.role.spawn(func(ctx context.Context) { push.Notify(ctx, s, restored) })
	n.role.spawn(func(ctx context.Context) { notify.Run(ctx, s, n.port.url) })
	keeper := retention.New(s, retention.Limits{Age: n.KeepFor, Bytes: n.KeepBytes}, n.freeDisk)
	n.role.spawn(keeper.Run)
	return api.New(api.Gateway{
		Scheduler: s, Objects: s.Objects, Keeper: keeper, Push: push, Signer: n.signer, Link: n.link(), URL: n.port.url, Pin: n.port.pin, Cluster: n, Room: n.room, Logger: n.Logger,
		Backup: func(ctx context.Context, w io.Writer) error { return n.backup(ctx, s, w) },
	}), nil
}

// ensureOwnerToken saves a new token for whoever can read the gateway's files, unless the saved one still works.
func (n *node) ensureOwnerToken(ctx context.Context, s *scheduler.Scheduler) error {
	path := filepath.Join(n.dir, ownerTokenFile)
	saved, _ := os.ReadFile(path)
	if id, err := n.signer.Verify(string(saved)); err == nil {
		if token, known := s.Access.Token(id); known && !token.Revoked {
			s.Access.SetOwner(id)
			return nil
		}
	}
	token, err := s.CreateOwnerToken(ctx)
	if err != nil {
		return err
	}
	s.Access.SetOwner(token.ID)
	secret, err := n.signer.Sign(token)
	if err != nil {
		return err
	}
	return pairing.WritePrivate(path, []byte(secret))
}
