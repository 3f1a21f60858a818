package api

import (
	"context"

	"github.com/axcrew/axcrew/crewd/internal/access"
	"github.com/axcrew/axcrew/proto"
)

func (s *server) routePush() {
	handle(s, route{pattern: "GET /api/push", id: "getPush", summary: "Get the Web Push key, and the caller's subscription", right: access.Approve},
		func(ctx context.Context, _ *none) (*body[proto.PushStatus], error) {
			subscription, _ := s.Access.Subscription(actor(ctx).Token)
			return reply(proto.PushStatus{Key: s.Push.PublicKey(), Endpoint: subscription.Endpoint}, nil)
		})

	handle(s, route{pattern: "PUT /api/push", id: "subscribePush", summary: "Have approvals pushed to the caller's browser", right: access.Approve},
		func(ctx context.Context, in *body[proto.PushSubscription]) (*none, error) {
			if err := s.Push.Check(in.Body); err != nil {
				return nil, err
			}
			return nil, s.Access.SubscribePush(ctx, actor(ctx).Token, in.Body)
		})

	handle(s, route{pattern: "DELETE /api/push", id: "unsubscribePush", summary: "Stop pushing approvals to the caller's browser", right: access.Approve},
		func(ctx context.Context, _ *none) (*none, error) {
			subscription, _ := s.Access.Subscription(actor(ctx).Token)
			return nil, s.Access.UnsubscribePush(ctx, actor(ctx).Token, subscription.Endpoint)
		})
}
