package webpush

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/axcrew/axcrew/crewd/internal/scheduler"
	"github.com/axcrew/axcrew/events"
	"github.com/axcrew/axcrew/events/feed"
	"github.com/axcrew/axcrew/proto"
)

// retryPauses are the waits between tries at one message.
var retryPauses = []time.Duration{time.Second, 10 * time.Second, time.Minute}

// Notify pushes each approval that is asked after the event with the given seq,
// until ctx ends. Approvals that come faster than a subscriber's service takes
// them are announced by the latest, so a slow service delays nobody else.
func (s *Sender) Notify(ctx context.Context, crew *scheduler.Scheduler, after uint64) {
	n := &notifier{sender: s, crew: crew, due: map[proto.TokenID]proto.RequestID{}}
	defer s.client.CloseIdleConnections()
	defer n.couriers.Wait()
	filter := feed.Filter{After: after, Kinds: []string{string(events.PermissionRequested{}.Kind())}}
	crew.Feed.Each(ctx, filter, func(e events.Event) { n.announce(ctx, e.Payload.(events.PermissionRequested).RequestID) })
}

type notifier struct {
	sender   *Sender
	crew     *scheduler.Scheduler
	couriers sync.WaitGroup

	mu sync.Mutex
	// due has a key for each subscriber that has a courier, and the approval to send next, if any.
	due map[proto.TokenID]proto.RequestID
}

func (n *notifier) announce(ctx context.Context, id proto.RequestID) {
	n.mu.Lock()
	defer n.mu.Unlock()
	for token := range n.crew.Access.Subscriptions(time.Now()) {
		if _, busy := n.due[token]; !busy {
			n.couriers.Go(func() {
				for id := n.take(token); id != ""; id = n.take(token) {
					n.deliver(ctx, token, id)
				}
			})
		}
		n.due[token] = id
	}
}

// take returns the approval that is due. If there is none, the courier must end.
func (n *notifier) take(token proto.TokenID) proto.RequestID {
	n.mu.Lock()
	defer n.mu.Unlock()
	id := n.due[token]
	if n.due[token] = ""; id == "" {
		delete(n.due, token)
	}
	return id
}

func (n *notifier) deliver(ctx context.Context, token proto.TokenID, id proto.RequestID) {
	for try := 0; ctx.Err() == nil; try++ {
		to, subscribed := n.crew.Access.Subscription(token)
		approval, err := n.crew.Approval(id)
		if err != nil || !subscribed || approval.Status != proto.ApprovalPending {
			return
		}
		title, body := approval.Announcement()
		err = n.sender.send(ctx, to, proto.PushMessage{RequestID: id, Title: title, Body: body})
		switch {
		case err == nil:
			return
		case errors.Is(err, errGone):
			_ = n.crew.UnsubscribePush(ctx, token, to.Endpoint) // or else the next message finds it gone too
			return
		case errors.Is(err, errRefused) || try == len(retryPauses):
			n.crew.Logger.Warn("cannot push an approval", "token", token, "service", originOf(to.Endpoint), "error", err)
			return
		}
		sleep(ctx, retryPauses[try])
	}
}

func sleep(ctx context.Context, d time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
}
