// Package access knows who may do what: tokens, invitations, device keys and roles.
package access

import (
	"cmp"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/axcrew/axcrew/events"
	"github.com/axcrew/axcrew/pairing"
	"github.com/axcrew/axcrew/proto"
)

// Registry is built from the log's events, and is safe for concurrent use.
type Registry struct {
	mu sync.RWMutex
	records
	// revocations has a channel for each watched token, closed when it is revoked.
	revocations map[proto.TokenID]chan struct{}
	owner       proto.TokenID
}

type records struct {
	tokens        map[proto.TokenID]proto.Token
	invitations   map[proto.InvitationID]events.InvitationCreated
	devices       map[string]proto.DeviceID // by public key
	keys          map[proto.DeviceID]string
	subscriptions map[proto.TokenID]proto.PushSubscription
	// signedOut has the browsers' tokens that were revoked only by their holders.
	signedOut map[proto.TokenID]bool
}

// NewRegistry returns a registry that admits nobody.
func NewRegistry() *Registry {
	return &Registry{revocations: map[proto.TokenID]chan struct{}{}, records: records{
		tokens:        map[proto.TokenID]proto.Token{},
		invitations:   map[proto.InvitationID]events.InvitationCreated{},
		devices:       map[string]proto.DeviceID{},
		keys:          map[proto.DeviceID]string{},
		subscriptions: map[proto.TokenID]proto.PushSubscription{},
		signedOut:     map[proto.TokenID]bool{},
	}}
}

// Restore replaces all that the registry knows with what follows from log.
func (r *Registry) Restore(log []events.Event) {
	fresh := NewRegistry()
	for _, e := range log {
		fresh.Apply(e)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.records = fresh.records
}

// Apply takes an event into account. Most kinds mean nothing to it.
func (r *Registry) Apply(e events.Event) {
	r.mu.Lock()
	defer r.mu.Unlock()
	switch p := e.Payload.(type) {
	case events.TokenCreated:
		r.tokens[p.ID] = p.Token
	case events.TokenRevoked:
		token := r.tokens[p.ID]
		r.signedOut[p.ID] = !token.Revoked && token.Parent != "" && p.By.Token == p.ID
		token.Revoked = true
		r.tokens[p.ID] = token
		delete(r.subscriptions, p.ID)
		if revoked, watched := r.revocations[p.ID]; watched {
			close(revoked)
			delete(r.revocations, p.ID)
		}
	case events.InvitationCreated:
		maps.DeleteFunc(r.invitations, func(_ proto.InvitationID, old events.InvitationCreated) bool {
			return !e.Time.Before(old.ExpiresAt)
		})
		r.invitations[p.ID] = p
	case events.InvitationClosed:
		delete(r.invitations, p.ID)
	case events.PushSubscribed:
		// A browser that signs in again has a new token, and must not be told twice.
		maps.DeleteFunc(r.subscriptions, func(_ proto.TokenID, old proto.PushSubscription) bool { return old == p.PushSubscription })
		r.subscriptions[p.Token] = p.PushSubscription
	case events.PushUnsubscribed:
		delete(r.subscriptions, p.Token)
	case events.DevicePaired:
		r.devices[p.PublicKey], r.keys[e.Device] = e.Device, p.PublicKey
	case events.DeviceRevoked:
		delete(r.devices, r.keys[e.Device])
		delete(r.keys, e.Device)
	}
}

// Device returns the device that has a public key, unless it is revoked.
func (r *Registry) Device(publicKey string) (proto.DeviceID, bool) {
	r.mu.RLock()
	defer r.mu.RUnlock()
	id, ok := r.devices[publicKey]
	return id, ok
}

// Paired reports whether a device is paired and not revoked.
func (r *Registry) Paired(id proto.DeviceID) bool {
	r.mu.RLock()
	defer r.mu.RUnlock()
	return r.keys[id] != ""
}

// Token returns a token, revoked or not.
func (r *Registry) Token(id proto.TokenID) (proto.Token, bool) {
	r.mu.RLock()
	defer r.mu.RUnlock()
	token, ok := r.tokens[id]
	token.Owner = ok && id == r.owner
	return token, ok
}

// SetOwner says which token is the gateway's own. The gateway's files decide that, and not the log.
func (r *Registry) SetOwner(id proto.TokenID) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.owner = id
}

// Holder returns the token that a browser's comes from, through any number of sign-in links. Any other is its own holder.
func (r *Registry) Holder(id proto.TokenID) proto.TokenID {
	r.mu.RLock()
	defer r.mu.RUnlock()
	for r.tokens[id].Parent != "" {
		id = r.tokens[id].Parent
	}
	return id
}

// Withdrawn reports whether access was taken from a token's holder. It was not if the token has only expired, or its browser signed out.
func (r *Registry) Withdrawn(id proto.TokenID) bool {
	r.mu.RLock()
	defer r.mu.RUnlock()
	return r.withdrawn(id)
}

func (r *records) withdrawn(id proto.TokenID) bool {
	for r.signedOut[id] {
		id = r.tokens[id].Parent
	}
	return r.tokens[id].Revoked
}

// Revoked returns a channel that is closed once the token is revoked.
func (r *Registry) Revoked(id proto.TokenID) <-chan struct{} {
	r.mu.Lock()
	defer r.mu.Unlock()
	revoked, watched := r.revocations[id]
	if !watched {
		revoked = make(chan struct{})
		if r.tokens[id].Revoked {
			close(revoked)
		} else {
			r.revocations[id] = revoked
		}
	}
	return revoked
}

// Tokens returns all tokens, oldest first.
func (r *Registry) Tokens() []proto.Token {
	r.mu.RLock()
	defer r.mu.RUnlock()
	tokens := slices.SortedFunc(maps.Values(r.tokens), func(a, b proto.Token) int {
		return cmp.Or(a.CreatedAt.Compare(b.CreatedAt), cmp.Compare(a.ID, b.ID))
	})
	for i := range tokens {
		tokens[i].Owner = tokens[i].ID == r.owner
	}
	return tokens
}

// Invitation returns the invitation that has a secret, if it can still be redeemed.
func (r *Registry) Invitation(secret string, now time.Time) (proto.Invitation, bool) {
	hash := pairing.HashSecret(secret)
	r.mu.RLock()
	defer r.mu.RUnlock()
	for _, invitation := range r.invitations {
		if invitation.Hash == hash && now.Before(invitation.ExpiresAt) {
			return invitation.Invitation, true
		}
	}
	return proto.Invitation{}, false
}

// withdrawnInvitations returns the unused invitations whose makers are [Registry.Withdrawn].
func (r *Registry) withdrawnInvitations() (ids []proto.InvitationID) {
	r.mu.RLock()
	defer r.mu.RUnlock()
	for id, invitation := range r.invitations {
		if r.withdrawn(invitation.By) {
			ids = append(ids, id)
		}
	}
	return ids
}

// Invitations returns those that can still be redeemed, the next to expire first.
func (r *Registry) Invitations(now time.Time) []proto.Invitation {
	r.mu.RLock()
	defer r.mu.RUnlock()
	var open []proto.Invitation
	for _, invitation := range r.invitations {
		if now.Before(invitation.ExpiresAt) {
			open = append(open, invitation.Invitation)
		}
	}
	slices.SortFunc(open, func(a, b proto.Invitation) int {
		return cmp.Or(a.ExpiresAt.Compare(b.ExpiresAt), cmp.Compare(a.ID, b.ID))
	})
	return open
}
