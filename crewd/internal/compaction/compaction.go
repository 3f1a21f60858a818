// Package compaction works out which of the events about devices, tokens, settings and saved resources still have an effect.
package compaction

import (
	"slices"
	"time"

	"github.com/axcrew/axcrew/crewd/internal/access"
	"github.com/axcrew/axcrew/crewd/internal/catalog"
	"github.com/axcrew/axcrew/events"
	"github.com/axcrew/axcrew/proto"
)

// tokenMemory is the least time that a dead token is remembered for. It outlasts a sign-in link, which could otherwise be used again.
const tokenMemory = time.Hour

// Keep returns events that leave the same state as log, but for the tokens that
// were dead before a time. A kind that it does not know of is kept.
func Keep(log []events.Event, before, now time.Time) []events.Event {
	s := state{registry: access.NewRegistry(), saved: catalog.New(), now: now}
	latest := map[slot]int{}
	for i, e := range log {
		s.registry.Apply(e)
		s.saved.Apply(e)
		latest[slotOf(e)] = i
	}
	if recent := now.Add(-tokenMemory); recent.Before(before) {
		before = recent
	}
	s.tokens = s.tokensToKeep(log, before)
	var kept []events.Event
	for i, e := range log {
		if at := slotOf(e); (at == slot{} || latest[at] == i) && s.needs(e) {
			kept = append(kept, e)
		}
	}
	return kept
}

// slot is a piece of state that each event about it sets whole, so that only the last counts.
type slot struct {
	what, name string
	resource   proto.Ref
}

// slotOf returns the zero slot for an event that no later one replaces.
func slotOf(e events.Event) slot {
	switch p := e.Payload.(type) {
	case events.ResourceSaved:
		return slot{what: "manifest", resource: p.Resource.Ref()}
	case events.ResourceApplied:
		return slot{what: "author", resource: p.Resource.Ref}
	case events.ScheduleSwitched:
		if !p.Paused {
			return slot{what: "author", resource: p.Schedule}
		}
	case events.TriggerLoggedIn:
		return slot{what: "login", resource: p.Trigger}
	case events.NotifierSaved:
		return slot{what: "notifier", name: p.Name}
	case events.PushSubscribed:
		return slot{what: "push", name: string(p.Token)}
	case events.SubagentsLimited:
		return slot{what: "subagents", name: p.Project}
	case events.DeviceDescribed:
		return slot{what: "description", name: string(e.Device)}
	case events.DeviceDraining, events.DeviceUndrained:
		return slot{what: "drain", name: string(e.Device)}
	case events.GatewayRestored:
		return slot{what: "restore"}
	}
	return slot{}
}

// state is what the whole log leaves.
type state struct {
	registry *access.Registry
	saved    *catalog.Catalog
	tokens   map[proto.TokenID]bool
	now      time.Time
}

// needs reports whether what an event is about is still there.
func (s state) needs(e events.Event) bool {
	exists := func(ref proto.Ref) bool {
		_, found := s.saved.Source(ref)
		return found
	}
	switch p := e.Payload.(type) {
	case events.ResourceSaved:
		return exists(p.Resource.Ref())
	case events.ResourceApplied:
		return exists(p.Resource.Ref)
	case events.ScheduleSwitched:
		return !p.Paused && exists(p.Schedule)
	case events.TriggerLoggedIn:
		return s.saved.Trigger(p.Trigger).Login != nil
	case events.NotifierSaved:
		_, err := s.saved.Notifier(p.Name)
		return err == nil
	case events.PushSubscribed:
		_, subscribed := s.registry.Subscription(p.Token)
		return subscribed && s.tokens[p.Token]
	case events.TokenCreated:
		return s.tokens[p.ID]
	case events.TokenRevoked:
		return s.tokens[p.ID]
	case events.InvitationCreated:
		return s.now.Before(p.ExpiresAt) && slices.ContainsFunc(s.registry.Invitations(s.now), func(open proto.Invitation) bool { return open.ID == p.ID })
	case events.ResourceDeleted, events.TriggerConnected, events.NotifierChanged, events.PushUnsubscribed, events.InvitationClosed, events.CrewCompacted:
		return false
	}
	return true
}

// tokensToKeep returns those that worked at a time or later, the authors of Schedules and Triggers, and all that signed any of them in.
func (s state) tokensToKeep(log []events.Event, since time.Time) map[proto.TokenID]bool {
	kept := map[proto.TokenID]bool{}
	keep := func(id proto.TokenID) {
		for id != "" && !kept[id] {
			token, _ := s.registry.Token(id)
			kept[id], id = true, token.Parent
		}
	}
	for _, token := range s.registry.Tokens() {
		if token.Works(since) {
			keep(token.ID)
		}
	}
	for _, e := range log {
		if revoked, ok := e.Payload.(events.TokenRevoked); ok && !e.Time.Before(since) {
			keep(revoked.ID)
		}
	}
	for _, saved := range slices.Concat(s.saved.List(proto.KindSchedule, ""), s.saved.List(proto.KindTrigger, "")) {
		keep(s.saved.Author(saved.Resource.Ref()).Token)
	}
	return kept
}
