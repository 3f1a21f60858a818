package webpush

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"github.com/axcrew/axcrew/crewd/internal/access"
	"github.com/axcrew/axcrew/crewd/internal/readmodel"
	"github.com/axcrew/axcrew/events"
	"github.com/axcrew/axcrew/events/feed"
	"github.com/axcrew/axcrew/proto"
	"github.com/axcrew/axcrew/proto/sleep"
)

// retryPauses are the waits between tries at one message.
var retryPauses = []time.Duration{time.Second, 10 * time.Second, time.Minute}

// Parts are what approvals are pushed with.
type Parts struct {
	Access *access.Authority
	Feed   *feed.Feed
	Index  *readmodel.Store
	Logger *slog.Logger
}

// Notify pushes each approval that is asked after the event with the given seq,
// until ctx ends. Approvals that come faster than a subscriber's service takes
// them are announced by the latest, so a slow service delays nobody else.
func (s *Sender) Notify(ctx context.Context, parts Parts, after uint64) {
	n := &notifier{sender: s, Parts: parts, due: map[proto.TokenID]proto.RequestID{}}
	defer s.client.CloseIdleConnections()
	defer n.workers.Wait()
	filter := feed.Filter{After: after, Kinds: []string{string(events.PermissionRequested{}.Kind())}}
	parts.Feed.Each(ctx, filter, func(e events.Event) { n.announce(ctx, e.Payload.(events.PermissionRequested).RequestID) })
}

type notifier struct {
	sender *Sender
	Parts
	workers sync.WaitGroup

	mu sync.Mutex
	// due has a key for each subscriber that has a worker, and the approval to send next, if any.
	due map[proto.TokenID]proto.RequestID
}

func (n *notifier) announce(ctx context.Context, id proto.RequestID) {
	n.mu.Lock()
	defer n.mu.Unlock()
	for token := range n.Access.Subscriptions(time.Now()) {
		if _, busy := n.due[token]; !busy {
			n.workers.Go(func() {
				for id := n.take(token); id != ""; id = n.take(token) {
					n.deliver(ctx, token, id)
				}
			})
		}
		n.due[token] = id
	}
}

// take returns the approval that is due. If there is none, the worker must end.
func (n *notifier) take(token proto.TokenID) proto.RequestID {
	n.mu.Lock()
	defer n.mu.Unlock()
	id := n.due[token]
	n.due[token] = ""
	if id == "" {
		delete(n.due, token)
	}
	return id
}

func (n *notifier) deliver(ctx context.Context, token proto.TokenID, id proto.RequestID) {
	for try := 0; ctx.Err() == nil; try++ {
		to, subscribed := n.Access.Subscription(token)
		approval, err := n.Index.Approval(id)
		if err != nil || !subscribed || approval.Status != proto.ApprovalPending {
			return
		}
		title, body := approval.Announcement()
		err = n.sender.send(ctx, to, proto.PushMessage{RequestID: id, Title: title, Body: body})
		switch {
		case err == nil:
			return
		case errors.Is(err, errGone):
			_ = n.Access.UnsubscribePush(ctx, token, to.Endpoint) // or else the next message finds it gone too
			return
		case errors.Is(err, errRefused) || try == len(retryPauses):
			n.Logger.Warn("cannot push an approval", "token", token, "service", originOf(to.Endpoint), "error", err)
			return
		}
		sleep.For(ctx, retryPauses[try])
	}
}
