package access

import (
	"maps"
	"time"

	"github.com/axcrew/axcrew/proto"
)

// Subscription returns where the holder of a token is told of approvals.
func (r *Registry) Subscription(id proto.TokenID) (proto.PushSubscription, bool) {
	r.mu.RLock()
	defer r.mu.RUnlock()
	subscription, ok := r.subscriptions[id]
	return subscription, ok
}

// Subscriptions returns the push subscriptions of the tokens that still work.
func (r *Registry) Subscriptions(now time.Time) map[proto.TokenID]proto.PushSubscription {
	r.mu.RLock()
	defer r.mu.RUnlock()
	live := maps.Clone(r.subscriptions)
	maps.DeleteFunc(live, func(id proto.TokenID, _ proto.PushSubscription) bool { return !r.tokens[id].Works(now) })
	return live
}
