package app

import (
	"context"
	"sync"
	"time"

	"github.com/axcrew/axcrew/crewd/client"
	"github.com/axcrew/axcrew/events"
	"github.com/axcrew/axcrew/proto"
	"github.com/axcrew/axcrew/proto/sleep"
)

const (
	// rescan is how often the app looks for gateways that have come or gone.
	rescan = 2 * time.Second
	// quietTime follows each notification, so that a hundred gates at once raise one.
	quietTime = time.Second
)

// Notification says that an approval is waiting. Its text is plain.
type Notification struct {
	// Gateway is the URL of the one that asks.
	Gateway     string
	Request     proto.RequestID
	Title, Body string
}

// Watch raises notifications for the approvals of every known gateway, until ctx ends.
func (a *App) Watch(ctx context.Context) {
	var watchers sync.WaitGroup
	defer watchers.Wait()
	watched := map[client.Credentials]context.CancelFunc{}
	for {
		all, _ := a.gateways.all()
		kept := map[client.Credentials]context.CancelFunc{}
		for _, g := range all {
			if kept[g.Credentials] = watched[g.Credentials]; kept[g.Credentials] == nil {
				ctx, cancel := context.WithCancel(ctx)
				kept[g.Credentials] = cancel
				watchers.Go(func() { a.watch(ctx, g.Credentials) })
			}
			delete(watched, g.Credentials)
		}
		for _, cancel := range watched {
			cancel()
		}
		if watched = kept; !sleep.For(ctx, rescan) {
			return
		}
	}
}

// watch announces what is pending whenever it makes contact, and then each new request.
func (a *App) watch(ctx context.Context, creds client.Credentials) {
	c, err := client.New(creds)
	if err != nil {
		return
	}
	defer c.Close()
	var (
		latest  proto.RequestID
		quietTo time.Time
	)
	announce := func(approval proto.Approval) {
		if approval.Status == proto.ApprovalPending && approval.RequestID != latest {
			title, body := approval.Announcement()
			a.native.Notify(Notification{creds.URL, approval.RequestID, title, body})
			latest, quietTo = approval.RequestID, approval.RequestedAt.Add(quietTime)
		}
	}
	for again := true; again; again = sleep.For(ctx, 5*rescan) {
		status, err := c.Status(ctx)
		if err != nil {
			continue
		}
		var newest proto.Approval
		for approval, err := range c.Approvals(ctx, client.ApprovalFilter{}) {
			if err == nil {
				newest = approval
			}
		}
		announce(newest)
		for e, err := range c.Subscribe(ctx, client.Filter{After: status.Seq, Kinds: []string{"permission.requested"}}) {
			if asked, ok := e.Payload.(events.PermissionRequested); err == nil && ok && !e.Time.Before(quietTo) {
				approval, _ := c.Approval(ctx, asked.RequestID)
				announce(approval)
			}
		}
	}
}
