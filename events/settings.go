package events

import "github.com/axcrew/axcrew/proto"

// SubagentsLimited says that a project's limits on subagents have changed or, with no project, the global ones.
type SubagentsLimited struct {
	Project string          `json:"project,omitempty"`
	Limits  proto.Subagents `json:"limits"`
	By      proto.Actor     `json:"by"`
}

// PushSubscribed records where the holder of a token is told of approvals. It replaces any earlier place.
type PushSubscribed struct {
	Token proto.TokenID `json:"token_id"`
	proto.PushSubscription
}

// PushUnsubscribed records that the holder of a token is no longer told of approvals.
type PushUnsubscribed struct {
	Token proto.TokenID `json:"token_id"`
}

func (SubagentsLimited) Kind() Kind { return "settings.subagents_limited" }
func (PushSubscribed) Kind() Kind   { return "private.push_subscribed" }
func (PushUnsubscribed) Kind() Kind { return "private.push_unsubscribed" }
