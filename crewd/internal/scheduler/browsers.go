package scheduler

import (
	"context"

	"github.com/axcrew/axcrew/events"
	"github.com/axcrew/axcrew/pairing"
	"github.com/axcrew/axcrew/proto"
)

// SignIn uses up a ticket, and records a token that has its parent's name and role, and does not outlive it.
func (s *Scheduler) SignIn(ctx context.Context, ticket pairing.Ticket) (proto.Token, error) {
	return change(ctx, s, func() (proto.Token, error) {
		parent, known := s.Access.Token(ticket.Parent)
		if _, used := s.Access.Token(ticket.Token); used || !known || !parent.Works(s.now) || !s.now.Before(ticket.ExpiresAt) {
			return proto.Token{}, proto.Errorf(proto.CodeUnauthorized, "this link has expired, or has been used").
				WithHint("Get a new one with: axcrew dashboard")
		}
		token := proto.Token{
			ID: ticket.Token, Name: parent.Name, Role: parent.Role, Parent: parent.ID,
			CreatedAt: s.now, ExpiresAt: s.now.Add(defaultTokenTTL),
		}
		if !parent.Works(token.ExpiresAt) {
			token.ExpiresAt = parent.ExpiresAt
		}
		s.emit(events.TokenCreated{Token: token})
		return token, nil
	})
}

// SignOut revokes the actor's own token, and leaves alone those that it signed in.
func (s *Scheduler) SignOut(ctx context.Context, who proto.Actor) error {
	_, err := change(ctx, s, func() (proto.Actor, error) {
		s.emit(events.TokenRevoked{ID: who.Token, By: who})
		s.stopActingForWithdrawn() // a browser that came by invitation was its person's only way in
		return who, nil
	})
	return err
}

// revokeDescendants revokes the tokens that were signed in by a token's links, and so on down.
func (s *Scheduler) revokeDescendants(id proto.TokenID, by proto.Actor) {
	children := map[proto.TokenID][]proto.Token{}
	for _, token := range s.Access.Tokens() {
		children[token.Parent] = append(children[token.Parent], token)
	}
	for next := children[id]; len(next) > 0; next = append(next[1:], children[next[0].ID]...) {
		if !next[0].Revoked {
			s.emit(events.TokenRevoked{ID: next[0].ID, By: by})
		}
	}
}

// SubscribePush records where the holder of a token is told of approvals.
func (s *Scheduler) SubscribePush(ctx context.Context, id proto.TokenID, subscription proto.PushSubscription) error {
	return s.record(ctx, events.PushSubscribed{Token: id, PushSubscription: subscription})
}

// UnsubscribePush ends a token's subscription, unless that has moved on from endpoint.
func (s *Scheduler) UnsubscribePush(ctx context.Context, id proto.TokenID, endpoint string) error {
	_, err := change(ctx, s, func() (proto.TokenID, error) {
		if current, found := s.Access.Subscription(id); found && current.Endpoint == endpoint {
			s.emit(events.PushUnsubscribed{Token: id})
		}
		return id, nil
	})
	return err
}

// record commits an event that needs no decision.
func (s *Scheduler) record(ctx context.Context, p events.Payload) error {
	_, err := change(ctx, s, func() (events.Payload, error) {
		s.emit(p)
		return p, nil
	})
	return err
}
