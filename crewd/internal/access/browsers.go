package access

import (
	"context"

	"github.com/axcrew/axcrew/crewd/internal/scheduler"
	"github.com/axcrew/axcrew/events"
	"github.com/axcrew/axcrew/pairing"
	"github.com/axcrew/axcrew/proto"
)

// SignIn uses up a ticket, and records a token that has its parent's name and role, and does not outlive it.
func (a *Authority) SignIn(ctx context.Context, ticket pairing.Ticket) (proto.Token, error) {
	return scheduler.Do(ctx, a.scheduler, func(tx *scheduler.Tx) (proto.Token, error) {
		parent, known := a.Token(ticket.Parent)
		if _, used := a.Token(ticket.Token); used || !known || !parent.Works(tx.Now) || !tx.Now.Before(ticket.ExpiresAt) {
			return proto.Token{}, proto.Errorf(proto.CodeUnauthorized, "this link has expired, or has been used").
				WithHint("Get a new one with: axcrew dashboard")
		}
		token := proto.Token{
			ID: ticket.Token, Name: parent.Name, Role: parent.Role, Parent: parent.ID,
			CreatedAt: tx.Now, ExpiresAt: tx.Now.Add(defaultTokenTTL),
		}
		if !parent.Works(token.ExpiresAt) {
			token.ExpiresAt = parent.ExpiresAt
		}
		tx.Emit(events.TokenCreated{Token: token})
		return token, nil
	})
}

// SignOut revokes the actor's own token, and leaves alone those that it signed in.
func (a *Authority) SignOut(ctx context.Context, who proto.Actor) error {
	return a.scheduler.Do(ctx, func(tx *scheduler.Tx) error {
		tx.Emit(events.TokenRevoked{ID: who.Token, By: who})
		return nil
	})
}

// revokeDescendants revokes the tokens that were signed in by a token's links, and so on down.
func (a *Authority) revokeDescendants(tx *scheduler.Tx, id proto.TokenID, by proto.Actor) {
	children := map[proto.TokenID][]proto.Token{}
	for _, token := range a.Tokens() {
		children[token.Parent] = append(children[token.Parent], token)
	}
	for next := children[id]; len(next) > 0; next = append(next[1:], children[next[0].ID]...) {
		if !next[0].Revoked {
			tx.Emit(events.TokenRevoked{ID: next[0].ID, By: by})
		}
	}
}

// SubscribePush records where the holder of a token is told of approvals.
func (a *Authority) SubscribePush(ctx context.Context, id proto.TokenID, subscription proto.PushSubscription) error {
	return a.scheduler.Record(ctx, events.PushSubscribed{Token: id, PushSubscription: subscription})
}

// UnsubscribePush ends a token's subscription, unless that has moved on from endpoint.
func (a *Authority) UnsubscribePush(ctx context.Context, id proto.TokenID, endpoint string) error {
	return a.scheduler.Do(ctx, func(tx *scheduler.Tx) error {
		if current, found := a.Subscription(id); found && current.Endpoint == endpoint {
			tx.Emit(events.PushUnsubscribed{Token: id})
		}
		return nil
	})
}
